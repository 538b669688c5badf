"""The one reader of delimited text."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslbench.api import Floats, read_text


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]

    def has(self, name: str) -> bool:
        return name in self.header

    def column(self, name: str) -> list[str]:
        position = self.header.index(name)
        return [row[position] for row in self.rows]

    def numbers(self, columns: list[int]) -> Floats:
        return np.array([[row[column] for column in columns] for row in self.rows], np.float64)


def read_table(path: Path, *required: str) -> Table:
    header, *rows = csv.reader(io.StringIO(read_text(path)))
    return Table(path, header, rows)
