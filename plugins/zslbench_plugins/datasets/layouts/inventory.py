"""A dataset folder's files, and the account of what each was taken for."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from zslbench.api import Dataset, InputError, clean_name, read_text
from zslbench_plugins.datasets.layouts.files import ARRAYS, TABLES, TEXTS, entries, reading, some
from zslbench_plugins.datasets.layouts.formats.typed_tables import sheet_names
from zslbench_plugins.datasets.layouts.formats.yaml_file import as_facts, parse_yaml, yaml_file
from zslbench_plugins.datasets.layouts.settings import READING, Settings, is_setting

T = TypeVar("T")
ROLES = ("samples", "attributes", "splits", "split", "descriptions", "features")  # names of files or sheets
STREAMED_BYTES = 2**24  # a larger .txt file is never held whole
_SUFFIXES = (*TABLES, ".json", *ARRAYS, *TEXTS)
_PROSE = re.compile(
    r"(readme|licen[cs]e|copying|citation)[\w-]*(\.(txt|md|rst|cff))?|thumbs\.db|desktop\.ini", re.IGNORECASE
)
_ASSUMED = "Windows-1252"


@dataclass(frozen=True)
class Source:
    """A file, or a sheet that stands for one."""

    path: Path
    inventory: "Inventory" = field(compare=False, repr=False)
    sheet: str = ""

    @classmethod
    def alone(cls, path: Path) -> "Source":
        """A file outside any dataset folder, to which no dataset.yaml applies."""
        return cls(path, Inventory(path.parent, is_dataset=False))

    def __str__(self) -> str:
        return f"{self.path}{self._sheet}"

    @property
    def name(self) -> str:
        return (self.sheet.strip() or self.path.stem).casefold()

    @property
    def suffix(self) -> str:
        return self.path.suffix.casefold()

    @cached_property
    def file(self) -> str:
        """Its path from the dataset folder."""
        return Path(os.path.relpath(self.path, self.inventory.path)).as_posix()

    @property
    def label(self) -> str:
        return self.file + self._sheet

    @property
    def described(self) -> str:
        """Its label, with the reason if it could not be used."""
        reason = self.inventory.reasons.get(self.label)
        return self.label + "/" * self.path.is_dir() + f" ({reason})" * bool(reason)

    @property
    def aliases(self) -> list[str]:
        """The names by which dataset.yaml may refer to it."""
        return [clean_name(name) for name in (self.name, self.file, self.path.name)]

    @property
    def is_prose(self) -> bool:
        return bool(_PROSE.fullmatch(self.path.name))

    @property
    def is_large(self) -> bool:
        with reading(self.path, "a file"):
            return self.path.stat().st_size > STREAMED_BYTES

    @property
    def _sheet(self) -> str:
        return f", sheet {self.sheet}" * bool(self.sheet)

    def setting(self, key: str) -> str:
        return "".join(self.inventory.settings.get(key, *self.aliases))

    def states(self, key: str) -> bool:
        """Whether the setting is given for this very file."""
        return bool(self.inventory.settings.own(key, *self.aliases))

    def example(self, key: str, value: str) -> str:
        """The line of dataset.yaml that sets `key` for this file."""
        return f"`{key}: {{{self.name if self.sheet else self.file}: {value}}}`"

    def advice(self, in_dataset: str, alone: str) -> str:
        """The first names a setting, which cannot reach a file outside a dataset folder."""
        return in_dataset if self.inventory.is_dataset else alone

    def text(self) -> str:
        try:
            text = read_text(self.path, self.setting("encoding"), self._decoded_as)
        except UnicodeError as error:
            raise InputError(f"{str(error).rstrip('.')}{self._or_state_it}.") from error
        return text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")

    def lines(self) -> Iterator[str]:
        """Each line, from a file of any size."""
        if not self.is_large:
            yield from self.text().split("\n")
            return
        encoding = "".join(self.inventory.settings.own("encoding", *self.aliases)) or "utf-8-sig"
        with reading(self.path, "text"), self.path.open(encoding=encoding, errors="replace") as stream:
            yield from stream

    def take(self, role: str) -> None:
        self.inventory.roles[self.label] = role

    def leave(self, reason: str) -> None:
        self.inventory.roles.pop(self.label, None)
        self.inventory.reasons[self.label] = reason.replace(str(self), "it").rstrip(".")

    @property
    def is_free(self) -> bool:
        return self.label not in self.inventory.roles and self.label not in self.inventory.reasons

    @property
    def is_ignored(self) -> bool:
        names = {self.file.casefold(), (self.sheet or self.file).casefold()}
        patterns = [each.casefold().rstrip("/") for each in self.inventory.settings.get("ignore_files")]
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)

    @property
    def _or_state_it(self) -> str:
        return ", or state its encoding in dataset.yaml, as in `encoding: gbk`" * self.inventory.is_dataset

    def _decoded_as(self, encoding: str) -> None:
        if encoding != "UTF-8":
            self.inventory.encodings[self.label] = encoding
        if encoding == _ASSUMED and not self.setting("encoding"):
            self.inventory.warn(
                f"{self.label} is not UTF-8, so it was read as {_ASSUMED}",
                f"If names look wrong, save it as UTF-8{self._or_state_it}",
            )


class Inventory:
    """One reading of a folder. Whatever nothing has taken by the end is named to the user."""

    def __init__(self, path: Path, is_dataset: bool = True) -> None:
        self.path, self.is_dataset = path, is_dataset
        self.settings = Settings()
        self.facts: dict[str, str] = {}  # the rest of dataset.yaml
        self.sources: list[Source] = []
        self.roles: dict[str, str] = {}
        self.reasons: dict[str, str] = {}  # why a file could not be used
        self.encodings: dict[str, str] = {}
        self._warnings: dict[str, bool] = {}  # with whether each belongs in the record
        self._cache: dict[Any, Any] | None = {}
        if is_dataset:
            self._list()

    def named(self, *names: str, suffixes: Sequence[str] = TABLES) -> Source | None:
        """The preferred file of one of these names. Its twins are left unused."""
        found = [each for each in self.sources if each.name in names and each.suffix in suffixes]
        found.sort(key=lambda each: (bool(each.sheet), names.index(each.name)))
        for twin in (each for each in found[1:] if each.is_free):
            twin.leave(f"{found[0].label} is read instead")
        return found[0] if found else None

    def source(self, path: Path) -> Source:
        return Source(path, self)

    def once(self, compute: Callable[[Source], T], source: Source) -> T:
        """Parse a file once while the dataset loads, and hold on to nothing afterwards."""
        if self._cache is None:
            return compute(source)
        if (compute, source) not in self._cache:
            self._cache[compute, source] = compute(source)
        return self._cache[compute, source]

    def warn(self, fact: str, mend: str, for_record: bool = True) -> None:
        if fact not in self._warnings:
            self._warnings[fact] = for_record
            text = f"{self.path.name}: " * self.is_dataset + f"{fact}. {mend}."
            shown = (char if char.isprintable() else ascii(char)[1:-1] for char in text)
            logging.getLogger("zslbench").warning("%s", "".join(shown))

    def note(self, fact: str) -> None:
        """For the record, where the user has been told already."""
        self._warnings[fact] = True

    def close(self, make: Callable[..., Dataset], provenance: dict[str, str]) -> Dataset:
        """The dataset with the account of its files, once the user has been told of those not used."""
        self._cache, files, unused = None, dict(self.roles), []
        for source in self.sources:
            if (label := source.label) not in files:
                reason = self.reasons.get(label, "")
                files[label] = "not used" + f": {reason}" * bool(reason)
                if not source.is_prose:
                    unused.append(source.described)
        if unused:
            mend = "To silence this, list them under `ignore_files` in dataset.yaml"
            self.warn(f"not used: {some(unused, 20)}", mend, for_record=False)
        for label in files.keys() & self.encodings.keys():
            files[label] += f"; read as {self.encodings[label]}"
        notes = "; ".join(fact for fact, for_record in self._warnings.items() if for_record)
        provenance = provenance | ({"reading": notes} if notes else {})
        return make(provenance=provenance, files=dict(sorted(files.items())))

    def _list(self) -> None:
        paths = entries(self.path)
        for folder in [path for path in paths if path.name == "Features" and path.is_dir()]:  # as AwA has it
            if inner := [path for each in entries(folder) if each.is_dir() for path in entries(each)]:
                paths = [path for path in paths if path != folder] + inner
        paths.sort(key=lambda path: (*_SUFFIXES, path.suffix.casefold()).index(path.suffix.casefold()))
        sources = [source for path in paths for source in self._sources_in(path)]
        if path := yaml_file(self.path, "dataset"):
            self._read_settings(path, sources)
        for source in sources:
            if source.is_ignored:
                source.take("not used: it is under ignore_files")
            else:
                self.sources.append(source)

    def _sources_in(self, path: Path) -> list[Source]:
        """A workbook is one table, unless its sheets are named as a folder's files would be."""
        whole = self.source(path)
        try:
            names = sheet_names(path) if whole.suffix == ".xlsx" else []
        except InputError:  # reported if the file is wanted
            names = []
        sheets = [replace(whole, sheet=name) for name in names]
        own = [sheet for sheet in sheets if sheet.name in ROLES]
        if not own or (whole.name in ROLES and len(sheets) == 1):
            return [whole]
        return [whole, *own] if whole.name in set(ROLES) - {sheet.name for sheet in own} else sheets

    def _read_settings(self, path: Path, sources: Sequence[Source]) -> None:
        source, used = self.source(path), list[str]()
        content = parse_yaml(path, partial(read_text, tell=used.append))
        names = {name for each in sources for name in each.aliases}
        self.settings = Settings.of(content, path, names)
        if used != ["UTF-8"]:  # it may be in the encoding that it states
            content = parse_yaml(path, lambda _: source.text())
            self.settings = Settings.of(content, path, names)
        self.facts = as_facts({key: value for key, value in content.items() if not is_setting(key, value)})
        for key in sorted(self.facts.keys() - READING):
            for near in get_close_matches(key, READING, 1, 0.85):
                self.warn(f"{key} in {path.name} is no setting", f"Write {near} if you meant that", False)
        stated = dict.fromkeys(key for key, _ in self.settings.values)
        source.take("provenance and settings" + f": {some(stated, len(READING))}" * bool(stated))
