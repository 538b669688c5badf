"""The tables, texts and templates that a model keeps, to describe a new class as it did the others."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from zslbench.api.arrays import Floats
from zslbench.api.auxiliary import ClassInformation, ClassVectors
from zslbench.api.dataset import Dataset
from zslbench.api.decoding import read_text
from zslbench.catalog.catalog import Catalog

TEXT_AUX = re.compile(r"(similarity:)?text(:|$)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class CutVectors(ClassVectors):
    """Class vectors with a fixed binary threshold, so that adding a class changes no other's bits."""

    threshold: float = 0.0

    @property
    def binary(self) -> Floats:
        return (self.values > self.threshold).astype(np.float64)


class HeldTable(BaseModel, frozen=True):
    """A class table that the auxiliary read."""

    name: str
    columns: list[str]
    values: list[list[float]]  # empty if the table is the class information itself
    threshold: float
    joint: bool = False
    has_unknowns: bool = False  # whether -1 in its file stood for an unknown value, and was read as 0

    def with_rows(self, rows: Floats) -> "HeldTable":
        return self.model_copy(update={"values": [*self.values, *rows.tolist()]})

    def vectors(self) -> CutVectors:
        return CutVectors(np.array(self.values), self.columns, joint=self.joint, threshold=self.threshold)


class Route(BaseModel, frozen=True):
    """The inputs of the auxiliary that made a model's class information."""

    tables: list[HeldTable] = []
    phrases: list[list[str]] = []  # each class's descriptions, if the dataset had any
    added: list[str] = []  # the text that stood for each added class's name
    templates: dict[str, str] = {}  # the content of each template file, by its part of `--aux`
    folders: dict[str, str] = {}  # the absolute path of each model folder, likewise
    takes_bits_only: bool = False  # whether the table was made binary at a threshold that is not known

    @classmethod
    def direct(cls, known: ClassVectors, takes_bits_only: bool = False) -> "Route":
        """For class vectors that are taken as they are given, with no auxiliary in between."""
        table = HeldTable(name="attributes", columns=list(known.columns), values=[], threshold=0)
        return cls(tables=[table], takes_bits_only=takes_bits_only)

    def source(self, known: ClassInformation) -> ClassVectors | None:
        """The table whose columns describe a new class: the tables that the auxiliary read, side by side."""
        if self.tables and not self.is_direct:
            columns = [column for table in self.tables for column in table.columns]
            return ClassVectors(np.hstack([table.values for table in self.tables]), columns)
        return known if isinstance(known, ClassVectors) else None

    def restored(self, aux: str, folder: Path) -> str:
        """`--aux` with the stored templates, which are written to `folder`, and with absolute model paths."""
        start, parts = _text_parts(aux)
        files = {part: folder / f"{n}.txt" for n, part in enumerate(self.templates)}
        for part, file in files.items():
            file.write_text(self.templates[part], "utf-8")
        moved = {part: path for part, path in self.folders.items() if Path(path).is_dir()}
        return start + "|".join(str(files.get(part) or moved.get(part, part)) for part in parts)

    def with_texts(self, phrases: list[list[str]]) -> "Route":
        described = [*self.phrases, *phrases] if self.phrases else []
        added = [*self.added, *map(", ".join, phrases)]
        return self.model_copy(update={"phrases": described, "added": added})

    @property
    def is_direct(self) -> bool:
        return bool(self.tables) and not self.tables[0].values


def traced(dataset: Dataset, aux: str, catalog: Catalog) -> tuple[ClassInformation, Route]:
    """The dataset's class information, and a record of what the auxiliary read to make it."""
    read: dict[str, ClassVectors] = {}

    def noted(name: str) -> ClassVectors:
        return read.setdefault(name, dataset.table(name))

    watched = replace(dataset, tables={name: partial(noted, name) for name in dataset.tables})
    information = catalog.information(watched, aux)
    direct = {name: table for name, table in read.items() if table is information}
    tables = [
        HeldTable(
            name=name,
            columns=list(table.columns),
            values=[] if direct else table.values.tolist(),
            threshold=table.values.mean(),
            joint=table.joint,
            has_unknowns=table.missing > 0,
        )
        for name, table in (direct or read).items()
    ]
    paths = {part: Path(part).expanduser() for part in _text_parts(aux)[1] if len(part.encode()) < 256}
    return information, Route(
        tables=tables,
        phrases=[] if direct else [list(own) for own in dataset.phrases],
        templates={part: read_text(path) for part, path in paths.items() if _is_templates(path)},
        folders={part: str(path.resolve()) for part, path in paths.items() if _is_model(path)},
    )


def _text_parts(aux: str) -> tuple[str, list[str]]:
    """`text:` and the parts between the bars that follow it. Any other auxiliary has no parts."""
    if not (start := TEXT_AUX.match(aux)):
        return aux, []
    return start[0], [part for part in map(str.strip, aux[start.end() :].split("|")) if part]


def _is_templates(path: Path) -> bool:
    return path.suffix.casefold() == ".txt" and path.is_file()


def _is_model(path: Path) -> bool:
    return any((path / name).is_file() for name in ("config.json", "modules.json"))
