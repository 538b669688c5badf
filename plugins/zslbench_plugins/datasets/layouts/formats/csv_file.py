"""Delimited text, as people and spreadsheets save it."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from zslbench.api import InputError, clean_name
from zslbench_plugins.datasets.layouts.formats.typed_tables import HEADER_WITHIN, Row

DELIMITERS = "\t;|,"  # the comma comes last, since it also occurs inside numbers
_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True, eq=False)
class Delimited:
    """Lines that are cut into cells only while they are read, so a large file stays small in memory."""

    where: str
    lines: Sequence[str]
    delimiter: str
    name = ""
    unit = "line"

    def __len__(self) -> int:
        return len(self.lines)

    def first_rows(self) -> list[Row]:
        """Parse the first rows line by line, so that a stray quote in a title cannot join them."""
        filled = ((n, line) for n, line in enumerate(self.lines, 1) if line.strip(DELIMITERS + " "))
        rows = []
        for n, line in islice(filled, HEADER_WITHIN):
            try:
                cells = next(csv.reader([line.strip(" ")], delimiter=self.delimiter, skipinitialspace=True))
            except csv.Error:  # a long line, cut at a delimiter that is not its own
                continue
            rows.append((n, [cell.strip() for cell in cells]))
        return rows

    def rows(self, skip: int, strict: bool = False) -> Iterator[Row]:
        source = (line.strip(" ") + "\n" for line in islice(self.lines, skip, None))
        reader = csv.reader(source, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        line = skip + 1
        try:
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    yield line, cells
                line = skip + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.where}, line {line}: {error}. Is a closing quote missing?") from error

    def above(self, line: int) -> "Delimited":
        return replace(self, lines=self.lines[: line - 1])


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(map(_as_cell, row) for row in (header, *rows))


def _as_cell(text: str) -> str:
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA) else text


def as_name(cell: str) -> str:
    return clean_name(cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA) else cell)
