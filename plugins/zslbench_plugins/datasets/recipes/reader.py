"""Reads the pinned files of a declaration, in the forms that need no code of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from zslbench.api import FetchRequest, InputError, clean_name, match_classes
from zslbench_plugins.datasets.extract.kinds import kind_of
from zslbench_plugins.datasets.layouts.files import ARRAYS
from zslbench_plugins.datasets.layouts.formats.array_files import stored_arrays
from zslbench_plugins.datasets.layouts.formats.name_lists import read_list
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.parts.descriptions import texts_by_class
from zslbench_plugins.datasets.layouts.parts.samples import read_labels
from zslbench_plugins.datasets.recipes.declaration import Declaration, File, Part
from zslbench_plugins.datasets.recipes.selection import Row


@dataclass
class Reader:
    """Tables of texts, ready arrays, and images or sounds in a folder for each class."""

    declaration: Declaration
    request: FetchRequest
    stage: Path  # a temporary folder

    def paths(self, file: File) -> list[Path]:
        """Get and verify a file, or all that match its pattern."""
        contents = {self.stage / name: it for name, it in file.pinned.read_all(self.request).items()}
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return list(contents)

    def source(self, file: File) -> Source:
        path, *others = self.paths(file)
        if others:
            raise InputError(f"{file.path} matches several files, which only images and sounds may do.")
        return Source.alone(path)

    def named_rows(self, part: Part) -> list[Row]:
        """The file's rows under their class names, without those whose name is declared as empty."""
        rows = self.rows(part)
        names = {label: self._name(label) for label in dict.fromkeys(row.label for row in rows)}
        named = (row._replace(label=names[row.label], test=row.test or part.test) for row in rows)
        return [row for row in named if row.label]

    def rows(self, part: Part) -> list[Row]:
        if part.labels:
            return self._features(part, part.labels)
        if kind_of(Path(part.path)):
            return [self.file_row(path, path.parent.name) for path in self.paths(part)]
        source, columns = self.source(part), (self.declaration.text_column, self.declaration.class_column)
        if source.suffix == ".json":
            source = Source.alone(source.path.replace(source.path.with_suffix(".jsonl")))
        table = read_table(source, *columns)
        return [Row(text, label, text) for text, label in zip(*map(table.texts, columns), strict=True)]

    def file_row(self, path: Path, label: str, test: bool = False) -> Row:
        return Row(path.relative_to(self.stage).as_posix(), label, path, test)

    @cached_property
    def listed(self) -> list[str]:
        """The class names in the order of the labels, if those are numbers."""
        if file := self.declaration.names_file:
            return self.read_names(self.source(file))
        return [*map(clean_name, names)] if isinstance(names := self.declaration.names, list) else []

    def read_names(self, source: Source) -> list[str]:
        return read_list(source)

    def read_descriptions(self, file: File, classes: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return texts_by_class(self.source(file), classes)[0]

    def descriptions(self, file: File, classes: Sequence[str]) -> list[tuple[str, Sequence[str]]]:
        """Each class's texts, joined by its name or else by the letters and digits of that."""
        texts = self.read_descriptions(file, classes)
        spelling = {_letters_and_digits(name): name for name in texts}
        wanted = [
            name if name in texts else spelling.get(_letters_and_digits(name), name) for name in classes
        ]
        match_classes(wanted, [*texts], f"{file.path} does not describe these classes")
        return [(name, texts[key]) for name, key in zip(classes, wanted, strict=True)]

    def splits(self, classes: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """The unseen classes of each split. `classes` are in the order of the source."""
        half = classes[(len(classes) + 1) // 2 :]
        return {name: half if isinstance(own, str) else own for name, own in self.declaration.splits.items()}

    def attributes(self, classes: Sequence[str]) -> Path | None:
        return self.source(file).path if (file := self.declaration.attributes) else None

    def out_of_scope(self, file: File, folder: Path) -> None:
        """Put the samples that belong to no class in this folder."""
        for number, path in enumerate(self.paths(file)):
            path.replace(folder / f"{number}{path.suffix}")

    def renamed(self, name: str) -> str:
        return (
            clean_name(names.get(name, name)) if isinstance(names := self.declaration.names, dict) else name
        )

    def _name(self, label: str) -> str:
        label = self.declaration.strip.sub("", label)
        if self.listed:
            if not label.isdecimal() or int(label) >= len(self.listed):
                raise InputError(f"The label {label!r} is no number from 0 to {len(self.listed) - 1}.")
            label = self.listed[int(label)]
        return self.renamed(label)

    def _features(self, part: Part, labelled: File) -> list[Row]:
        source, labels = self.source(part), read_labels(self.source(labelled)).classes
        arrays = stored_arrays(source).values() if source.suffix in ARRAYS else ()
        if len(fitting := [it for it in arrays if len(it.shape) == 2 and len(labels) in it.shape]) != 1:
            raise InputError(f"{part.path} must hold one matrix with a row for each of {len(labels)} labels.")
        matrix = np.asarray(fitting[0].load(), "<f4")
        pairs = enumerate(zip(labels, matrix if len(matrix) == len(labels) else matrix.T, strict=True))
        return [Row(f"{part.path}:{number}", label, row) for number, (label, row) in pairs]


def _letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
