"""What a recipe declares. docs/open-data.md explains each key."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from zslbench.api import InputError, find_name
from zslbench_plugins.datasets.extract.kinds import kind_of
from zslbench_plugins.datasets.recipes.pinned import Pinned


class _Keys(BaseModel):
    """A mapping whose keys ignore letter case. An empty value is one that was not given."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {find_name("key", key, cls.model_fields): it for key, it in data.items() if it != ""}


class File(_Keys):
    repository: Annotated[str, Field(pattern=r"^\w[\w-]*/[\w.-]+@[0-9a-f]{40}$")]  # OWNER/REPO@COMMIT
    path: Annotated[str, Field(pattern=r"^[^/.][^/]*(/[^/.][^/]*)*$")]
    size: PositiveInt
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]

    @property
    def pinned(self) -> Pinned:
        repository, commit = self.repository.split("@")
        return Pinned(repository, commit, self.path, self.sha256.lower(), self.size)


class Part(File):
    """A file of rows, or a pattern of images or sounds."""

    labels: File | None = None  # if the rows are ready features
    test: bool = False  # whether its rows are held out while their class is seen
    cap: PositiveInt | None = None  # the most rows that it gives a class


class Declaration(_Keys):
    citation: str
    terms: str
    copy_of: str  # whose copy the files are
    rows: Annotated[list[Part], Field(min_length=1)]
    reader: str = "plain"
    text_column: str = "text"
    class_column: str = "class"
    strip: re.Pattern[str] = re.compile("")  # what to remove from each label
    names: list[str] | dict[str, str] = []
    names_file: File | None = None
    names_section: str = ""
    descriptions: File | None = None
    attributes: File | None = None
    out_of_scope: File | None = None
    default_aux: str = "text"
    backbone: str = "minilm"
    keep_copies: bool = False
    fewest: PositiveInt = 1
    seed: int = 0
    held_out: Annotated[float, Field(ge=0, lt=1)] = 0.2
    splits: dict[str, list[str] | Literal["second half"]] = {}
    sketch: tuple[float, ...] = ()  # of every hundredth row of the features, as `Recipe.of` gives it
    megabytes: float = 0  # to download, if that is a whole repository
    notes: dict[str, str] = {}  # further provenance

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = {"ready feature" if part.labels else kind_of(Path(part.path)) or "text" for part in self.rows}
        if len(kinds) > 1:
            raise ValueError(f"`rows` mixes {'s and '.join(sorted(kinds))}s")
        if kinds != {"text"} and "backbone" not in self.model_fields_set:
            raise ValueError(f"name the `backbone` of these {kinds.pop()}s")
        return self

    @property
    def is_ready(self) -> bool:
        """Whether its rows are features already."""
        return self.rows[0].labels is not None

    @property
    def facts(self) -> dict[str, str]:
        source = "; ".join(dict.fromkeys(part.pinned.origin for part in self.rows))
        credit = {"citation": self.citation, "terms": self.terms, "source": source, "copy_of": self.copy_of}
        return {**credit, **self.notes, "default_aux": self.default_aux}


def declaration_of(name: str, content: Any, where: str) -> Declaration:
    try:
        return Declaration.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place, reason = (
            " > ".join(map(str, (name, *fault["loc"]))),
            fault["msg"].removeprefix("Value error, "),
        )
        raise InputError(f"{where}, at recipes > {place}: {reason}") from error
