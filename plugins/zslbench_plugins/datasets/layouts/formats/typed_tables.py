"""Workbooks, Parquet files and JSON Lines, whose cells have types."""

import json
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api import InputError, check_size
from zslbench_plugins.datasets.layouts.files import reading
from zslbench_plugins.datasets.layouts.formats.cells import is_label_heading

Row: TypeAlias = tuple[int, list[str]]  # a line number and its cells
Column: TypeAlias = tuple[str, NDArray[Any]]  # a heading and its values

HEADER_WITHIN = 50  # rows
MAX_WORKBOOK_BYTES = 2**30  # unpacked
_JSON_FORM = 'Write an object on each line, as in {"text": "play some jazz", "class": "music"}.'


@dataclass(frozen=True, eq=False)
class Sheet:
    where: str
    name: str
    cells: Sequence[Row]
    delimiter = ""
    unit = "row"

    def __len__(self) -> int:
        return len(self.cells)

    def first_rows(self) -> list[Row]:
        return list(self.cells[:HEADER_WITHIN])

    def rows(self, skip: int, strict: bool = False) -> Iterator[Row]:
        return (row for row in self.cells if row[0] > skip)

    def above(self, line: int) -> "Sheet":
        return replace(self, cells=[row for row in self.cells if row[0] < line])


@dataclass(frozen=True, eq=False)
class Columns:
    """A table held as typed columns, which are converted to text only when read as rows."""

    where: str
    columns: Sequence[Column]
    name = delimiter = ""
    unit = "row"

    def __len__(self) -> int:
        return len(self.columns[0][1]) if self.columns else 0

    def first_rows(self) -> list[Row]:
        return [(0, [name for name, _ in self.columns])] if self.columns else []

    def rows(self, skip: int, strict: bool = False) -> Iterator[Row]:
        return ((row + 1, [_cell(values[row]) for _, values in self.columns]) for row in range(len(self)))

    def above(self, line: int) -> "Columns":
        return Columns(self.where, [(heading, values[: line - 1]) for heading, values in self.columns])

    def only(self, positions: Sequence[int]) -> "Columns":
        return Columns(self.where, [self.columns[n] for n in positions])


def as_text(value: Any) -> str:
    """Write a value as a CSV file would hold it. 7.0 becomes 7, as in a spreadsheet."""
    if isinstance(value, (float, np.floating)):
        return str(int(value)) if float(value).is_integer() else repr(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    return "" if value is None else str(value).strip()


def sheet_names(path: Path) -> list[str]:
    with _visible_sheets(path) as sheets:
        return [sheet.title for sheet in sheets]


def read_sheets(path: Path) -> list[Sheet]:
    """The sheets that hold anything. A formula counts as the value that was saved with it."""
    found = []
    with _visible_sheets(path) as sheets:
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            rows = ([*map(_cell, values)] for values in sheet.iter_rows(values_only=True))
            if filled := [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]:
                width = max(len(cells) for _, cells in filled)
                check_size(str(path), len(filled), width, 8)
                padded = [(line, cells + [""] * (width - len(cells))) for line, cells in filled]
                found.append(Sheet(f"{path}, sheet {sheet.title}", sheet.title, padded))
    return found


def _cell(value: Any) -> str:
    """Like `as_text`, but −0 keeps its sign, since the dataset's fingerprint depends on it."""
    return "-0" if isinstance(value, (float, np.floating)) and str(value) == "-0.0" else as_text(value)


@contextmanager
def _visible_sheets(path: Path) -> Iterator[list[Any]]:
    from openpyxl import load_workbook

    with reading(path, "a workbook"), warnings.catch_warnings(action="ignore"):  # of styles that it skips
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of 1 GiB. Save it as Parquet.")
        with closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
            yield [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def read_json_lines(where: str, text: str) -> Columns:
    """Read an object on each line, or one list of objects. A missing key is an empty cell."""
    is_list = text.lstrip().startswith("[") and "\n[" not in text.strip()
    records: list[dict[str, Any]] = []
    for number, line in enumerate([text] if is_list else text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            place, cause = number + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
            raise InputError(f"{where}, line {place} is not valid JSON: {cause}. {_JSON_FORM}") from error
        found = value if is_list else [value]
        if not all(isinstance(record, dict) for record in found):
            raise InputError(f"{where}, line {number} holds no JSON object. {_JSON_FORM}")
        records += found
    keys = dict.fromkeys(key for record in records for key in record)
    check_size(where, len(records), len(keys), 16)
    columns = (_columns(where, key.strip(), [record.get(key) for record in records]) for key in keys)
    return Columns(where, [column for each in columns for column in each])


def read_parquet(path: Path) -> Columns:
    """Read a Parquet file. A pandas index gets no heading, and a ClassLabel `x` adds a column `x_text`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    columns: list[Column] = []
    with reading(path, "a Parquet file"), ParquetFile(path) as file:
        size = file.metadata
        groups = map(size.row_group, range(size.num_row_groups))
        cells = sum(group.column(n).num_values for group in groups for n in range(size.num_columns))
        check_size(str(path), size.num_rows, cells // max(size.num_rows, 1), 20)
        table = file.read()
        for name, column in zip(table.column_names, table.columns, strict=True):
            is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            if is_numeric and not column.null_count:
                own = [(name.strip(), column.to_numpy())]
            else:
                is_list = pa.types.is_nested(column.type) and hasattr(column.type, "value_type")
                own = _columns(str(path), name.strip(), column.to_numpy() if is_list else column.to_pylist())
            columns = [("", own[0][1]), *columns] if name.startswith("__index_level_") else columns + own
        by_heading = dict(columns)
        for name, names in _class_labels(table.schema.metadata).items():
            if name in by_heading and f"{name}_text" not in by_heading:
                texts = [names.get(number, number) for number in map(as_text, by_heading[name])]
                columns.append((f"{name}_text", np.array(texts, object)))
    return Columns(str(path), columns)


def _class_labels(metadata: Any) -> dict[str, dict[str, str]]:
    """For each ClassLabel column of a file that Hugging Face's `datasets` wrote, its names by number."""
    found = {}
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            if isinstance(feature, dict) and (names := feature.get("feature", feature).get("names")):
                found[column] = {str(number): as_text(name) for number, name in enumerate(names)}
    return found


def _columns(where: str, heading: str, values: Any) -> list[Column]:
    """Expand a column of vectors into a column per dimension. Any other list becomes one JSON cell."""
    lists = [value for value in values if isinstance(value, (list, np.ndarray))]
    first = next((each[0] for each in lists if len(each)), None)
    if isinstance(first, (int, float, np.number, np.bool_)) and not is_label_heading(heading):
        if len(lists) == len(values) and len(set(map(len, lists))) == 1:
            with reading(where, f"a table with vectors in column {heading}"):
                return [(f"{heading}_{n}", each) for n, each in enumerate(np.stack(lists).T)]
        if isinstance(first, (float, np.floating)):
            raise InputError(f"The vectors in column {heading} of {where} must all have one length.")
    return [(heading, np.array([*map(_list_cell if lists else _cell, values)], object))]


def _list_cell(value: Any) -> str:
    if not isinstance(value, (list, np.ndarray)):
        return _cell(value)
    return as_text(value[0]) if len(value) == 1 else json.dumps([*map(as_text, value)], ensure_ascii=False)
