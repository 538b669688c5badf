"""A table of any format: finding its header, and reading its cells as text, flags or numbers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Floats, InputError, find_name, near_matches
from zslbench_plugins.datasets.layouts.files import JSON_LINES
from zslbench_plugins.datasets.layouts.formats.cells import (
    as_number,
    counts_up,
    heading_key,
    is_counter_heading,
    is_number,
    is_quantity,
    without_thousands,
)
from zslbench_plugins.datasets.layouts.formats.csv_file import DELIMITERS, Delimited, as_name
from zslbench_plugins.datasets.layouts.formats.typed_tables import (
    Columns,
    Row,
    Sheet,
    read_json_lines,
    read_parquet,
    read_sheets,
)
from zslbench_plugins.datasets.layouts.inventory import Roles, Source, cached_while_loading
from zslbench_plugins.wording import some

Cut: TypeAlias = Delimited | Sheet | Columns  # one way to get rows from a file, such as a delimiter

_SEPARATORS = {"space": " ", "tab": "\t", "comma": ",", "semicolon": ";"}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")


class NoHeader(InputError):
    """The file has no table of the kind that was asked for."""


@dataclass(frozen=True, eq=False)
class Table:
    source: Source
    cut: Cut
    header: Sequence[str]
    header_line: int
    strict: bool = False  # refuse a stray quote, which in free text would join rows

    def __str__(self) -> str:
        return self.cut.where

    def rows(self) -> Iterator[Row]:
        """The rows under the header, as wide as it is, without blank rows and repeats of the header."""
        width = len(self.header)
        for line, cells in self.cut.rows(self.header_line, self.strict):
            if any(cells[width:]):
                raise InputError(
                    f"{self}, line {line}: {len(cells)} values under {width} columns. "
                    f"Put quotes around a value that holds {self.cut.delimiter!r}."
                )
            cells = (cells + [""] * width)[:width]
            if cells != self.header or width == 1 or all(map(is_number, cells)):
                yield line, cells

    def cells(self, positions: Sequence[int]) -> Iterator[Row]:
        """The rows, cut down to these columns."""
        if isinstance(self.cut, Columns):
            return self.cut.only(positions).rows(0)
        return ((line, [cells[n] for n in positions]) for line, cells in self.rows())

    def first_row(self) -> list[str]:
        return next((cells for _, cells in self.rows()), [])

    def find(self, name: str) -> int | None:
        """The position of a column, whatever its letter case and spacing."""
        found = [n for n, cell in enumerate(self.header) if heading_key(cell) == heading_key(name)]
        if len(found) > 1:
            raise InputError(f"{self} has {len(found)} columns named {name}. Keep one.")
        return found[0] if found else None

    def position(self, name: str) -> int:
        position = self.find(name)
        assert position is not None, f"read_table was not asked for the column {name}"
        return position

    def texts(self, column: str | int) -> list[str]:
        """Read a column as text, and refuse an empty cell. `007` and `NA` stay text."""
        position = self.position(column) if isinstance(column, str) else column
        values = []
        for line, (cell,) in self.cells([position]):
            if not cell:
                raise InputError(f"{self._where(line, position)} is empty. Fill it in, or remove the row.")
            values.append(as_name(cell))
        return values

    def columns(self, positions: Iterable[int]) -> dict[int, list[str]]:
        """These columns as text, in one pass. A cell may be empty."""
        columns: dict[int, list[str]] = {position: [] for position in positions}
        for _, cells in self.cells([*columns]) if columns else ():
            for values, cell in zip(columns.values(), cells, strict=True):
                values.append(as_name(cell))
        return columns

    def column(self, position: int) -> list[str]:
        return self.columns([position])[position]

    @cached_property
    def headings(self) -> list[str]:
        """The header as names. A column without one is called by its number, as in `#3`."""
        return [as_name(cell) or f"#{n}" for n, cell in enumerate(self.header, 1)]

    def stated(self, setting: str) -> int | None:
        """The position of the column that a setting names. A folder-wide name may be absent here."""
        if not (name := self.source.setting(setting)):
            return None
        if self.source.stated(setting) and self.find(name) is None:
            return self.headings.index(find_name(f"{setting} of {self}:", name, self.headings))
        return self.find(name)

    def used_as(self, role: str) -> Roles:
        """The role of the table's file. It warns of a workbook's other sheets."""
        self.name_other_sheets()
        is_one_sheet = self.cut.name and not self.source.sheet
        return {self.source: f"{role}; from sheet {self.cut.name}" if is_one_sheet else role}

    def name_other_sheets(self) -> None:
        source = self.source
        if not self.cut.name or source.sheet or source.setting("xlsx_sheet"):
            return
        if others := some(cut.name for cut in cuts(source) if cut.name != self.cut.name):
            mend = f"To silence this, write {source.example('xlsx_sheet', self.cut.name)} in dataset.yaml"
            mend = source.advice(mend, f"Only {self.cut.name} was read")
            source.inventory.warn(f"sheets of {source.label} not used: {others}", mend, for_record=False)

    def doubt_of_class(self, positions: Sequence[int]) -> InputError:
        headings = [self.headings[n] for n in positions]
        return InputError(
            f"The class in {self} may be in column {' or '.join(headings)}. Choose one in dataset.yaml, "
            f"as in {self.source.example('class_column', headings[0])}."
        )

    def flags(self, name: str) -> NDArray[np.bool_] | None:
        """An optional column of 1 and 0, TRUE and FALSE or yes and no. An empty cell is 0."""
        if (column := self.find(name)) is None:
            if near := near_matches(name, self.header):
                raise InputError(f"{self} has a column {near[0]!r}. Name it {name}, or something unlike it.")
            return None
        values = []
        for line, (cell,) in self.cells([column]):
            if (value := as_number(cell or "0")) not in (0, 1):
                raise InputError(f"{self._where(line, column)} is {cell!r}; it must be 1 or 0.")
            values.append(value == 1)
        return np.array(values)

    def numbers(self, rows: Iterable[Row], columns: Sequence[int]) -> Floats:
        """These cells as finite numbers, with one decimal mark throughout."""
        matrix, examples = [], dict[str, str]()  # the first cell with each mark
        decimal = set[str]()  # the marks that some cell shows to be no thousands separator
        for line, cells in rows:
            chosen = [cells[column] for column in columns]
            try:
                values = np.array([float(cell.replace(",", ".").replace("_", "?")) for cell in chosen])
            except ValueError:
                chosen = [without_thousands(cell) for cell in chosen]
                values = np.array([as_number(cell) for cell in chosen])
            for mark in {".", ","} - decimal:
                if mark in "".join(chosen):
                    marked = [cell for cell in chosen if mark in cell]
                    examples.setdefault(mark, f"{marked[0]!r} on line {line}")
                    if not all(map(_GROUPED.fullmatch, marked)):
                        decimal.add(mark)
            if len(bad := np.flatnonzero(~np.isfinite(values))):
                found = repr(chosen[bad[0]][:40]) if chosen[bad[0]] else "empty"
                drop = "list the column under `drop_columns` in dataset.yaml"
                raise InputError(
                    f"{self._where(line, columns[bad[0]])} is {found}. Every value must be a plain finite "
                    f"number: fill it in, or {self.source.advice(drop, 'drop its row')}."
                )
            matrix.append(values)
        self._check_marks(examples, decimal)
        return np.reshape(matrix, (len(matrix), len(columns)))

    def value_columns(self) -> list[int]:
        """All columns but the empty ones and those of row numbers, which pandas and R write unasked."""
        unnamed = {n for n, cell in enumerate(self.header) if is_counter_heading(cell)}
        empty, counters = set(unnamed), {n for n in unnamed if n == 0 or self.header[n]}
        for _, found in self.cells(sorted(unnamed)) if unnamed else ():
            cells = dict(zip(sorted(unnamed), found, strict=True))
            empty = {n for n in empty if not cells[n]}
            counters = {n for n in counters if cells[n].isdigit()}
        return [n for n in range(len(self.header)) if n not in empty | counters]

    def _where(self, line: int, column: int) -> str:
        return f"{self}, {self.cut.unit} {line}, column {self.header[column] or column + 1}"

    def _check_marks(self, examples: dict[str, str], decimal: set[str]) -> None:
        """Refuse a table in which a point or a comma may separate thousands."""
        fix = "Save numbers with one decimal mark and no thousands separator."
        if len(examples) == 2:
            raise InputError(f"{self} has both {examples['.']} and {examples[',']}. {fix}")
        unusual = "." if self.cut.delimiter == ";" else ","
        if unusual in examples.keys() - decimal:
            raise InputError(f"{self}: {examples[unusual]} may be thousands or decimals. {fix}")


def read_table(source: Source, *required: str, or_header: Callable[[list[str]], bool] | None = None) -> Table:
    """Read the table under the row that has the `required` headings, or else that `or_header` accepts."""
    starts = [(cut, line, cells) for cut in cuts(source) for line, cells in cut.first_rows()]
    keys = set(map(heading_key, required))
    headers = [start for start in starts if keys <= set(map(heading_key, start[2]))]
    headers = headers or [start for start in starts if or_header and or_header(start[2])]
    if not headers:
        hint = _header_hint(source, required, [cells for _, _, cells in starts])
        raise NoHeader(f"{source} needs a header row with the column {' and '.join(required)}. {hint}")
    _refuse_several_sheets(source, [cut for cut, _, cells in headers if sum(map(bool, cells)) > 1])
    # A title may hold the same word, but the header is wider.
    cut, line, header = max(headers, key=lambda start: (sum(map(bool, start[2])), -start[1]))
    table = Table(source, cut, header, line)
    if not table.first_row():
        raise InputError(f"{source} has a header but no rows.")
    return table


def read_grid(source: Source, expected_rows: int) -> Table:
    """Read a table of numbers whose header is optional, skipping any titles above it."""
    cut = _cut_of_numbers(source)
    first = cut.first_rows()
    if isinstance(cut, Columns):
        return Table(source, cut, [name for name, _ in cut.columns], 0)
    width = max((sum(map(is_number, cells)) for _, cells in first), default=0)
    if not width:
        raise NoHeader(f"{source} holds no row of numbers near its top.")
    start = next(n for n, (_, cells) in enumerate(first) if 2 * sum(map(is_number, cells)) > width)
    while start > 1 and 2 * sum(is_number(cell) or is_quantity(cell) for cell in first[start - 1][1]) > width:
        start -= 1  # a row of faulty numbers is no header
    line, cells = first[start]
    numbered = [cell for cell in cells if is_number(cell)]
    is_numbering = bool(numbered) and counts_up(numbered)
    if start and not expected_rows and sum(map(bool, first[start - 1][1])) >= len(cells):
        is_numbering = False  # no count of rows can tell, but the header above does
    if is_numbering and sum(1 for _ in cut.rows(line)) != expected_rows - 1:
        return Table(source, cut, cells, line)
    if start and len(first[start - 1][1]) >= len(cells):
        return Table(source, cut, first[start - 1][1], first[start - 1][0])
    return Table(source, cut, [f"#{n + 1}" for n in range(len(cells))], line - 1)


def widest_tables(source: Source) -> list[Table]:
    """Guess each sheet's table where no heading is known, taking its widest early row as the header."""

    def width(cells: Sequence[str]) -> int:
        return max((n + 1 for n, cell in enumerate(cells) if cell), default=0)

    starts = [
        (cut, *max(rows, key=lambda row: (width(row[1]), sum(map(bool, row[1][1:])))))
        for cut in cuts(source)
        if (rows := cut.first_rows())
    ]
    starts.sort(key=lambda start: (-width(start[2]), start[1]))
    tables = [Table(source, cut, header, line) for cut, line, header in starts]
    return tables if source.suffix == ".xlsx" else tables[:1]


@cached_while_loading
def cuts(source: Source) -> Sequence[Cut]:
    """The candidate ways to split a file into rows: one for each sheet, or for each possible delimiter."""
    if source.suffix == ".parquet":
        return [read_parquet(source.path)]
    if source.suffix == ".xlsx":
        sheets = {sheet.name: sheet for sheet in read_sheets(source.path)}
        if stated := source.sheet or source.setting("xlsx_sheet"):
            return [sheets[find_name(f"sheet with content in {source.path}:", stated, sheets)]]
        apart = {other.sheet for other in source.inventory.sources if other.path == source.path}
        if own := [sheet for name, sheet in sheets.items() if name not in apart]:
            return own
    elif re.search(r"\w", text := source.text()):
        if source.suffix in (*JSON_LINES, ".json"):
            return [read_json_lines(str(source), text)]
        stated, lines = source.setting("csv_separator"), text.split("\n")
        if len(separator := _SEPARATORS.get(stated.casefold(), stated)) > 1:
            raise InputError(f"csv_separator for {source} must be one character, or {some(_SEPARATORS)}.")
        return [Delimited(str(source), lines, delimiter) for delimiter in separator or DELIMITERS]
    raise InputError(f"{source} is empty.")


def _cut_of_numbers(source: Source) -> Cut:
    first, *others = options = cuts(source)
    if not others:
        return first
    if isinstance(first, Delimited):
        last = next(line for line in reversed(first.lines) if re.search(r"\w", line))
        spaced = Delimited(first.where, first.lines, " ")
        return next((cut for cut in options if cut.delimiter in last), spaced)
    numeric = [cut for cut in options if sum(any(map(is_number, row)) for _, row in cut.first_rows()) > 2]
    _refuse_several_sheets(source, numeric)
    return numeric[0] if numeric else first


def _refuse_several_sheets(source: Source, fitting: Sequence[Cut]) -> None:
    if len(names := list(dict.fromkeys(cut.name for cut in fitting))) > 1:
        mend = f"Choose one in dataset.yaml, as in {source.example('xlsx_sheet', names[0])}"
        mend = source.advice(mend, "Save one of them as a file of its own")
        raise InputError(f"{source} has such a table in several sheets: {some(names)}. {mend}.")


def _header_hint(source: Source, required: Sequence[str], rows: Sequence[list[str]]) -> str:
    uncut = [cells[0].casefold().split() for cells in rows if len(cells) == 1]
    if any(len(words) > 1 and set(required) <= set(words) for words in uncut):
        setting = source.example("csv_separator", "space")
        mend = source.advice(f"write {setting} in dataset.yaml", "save it with commas or tabs")
        return f"If spaces separate its columns, {mend}."
    cells = [cell for row in rows for cell in row]
    near = [match for name in required for match in near_matches(name, cells)[:1] if match != name]
    start = ",".join(rows[0])[:60] if rows else ""
    return f"Is it {near[0]!r}?" if near else f"It begins with {start!r}."
