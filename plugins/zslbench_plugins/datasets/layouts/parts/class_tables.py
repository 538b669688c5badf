"""Class tables, joined to the classes by name: a table of any format, a bare matrix, or word vectors."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from zslbench.api import ClassVectors, Floats, InputError, Ints, find_name, match_classes
from zslbench_plugins.datasets.layouts.columns import Choice, Doubt, attribute_doubt, text_doubt
from zslbench_plugins.datasets.layouts.formats.array_files import shape_text
from zslbench_plugins.datasets.layouts.formats.cells import is_number
from zslbench_plugins.datasets.layouts.formats.csv_file import as_name
from zslbench_plugins.datasets.layouts.formats.matrix import read_matrix
from zslbench_plugins.datasets.layouts.formats.name_lists import lists_classes
from zslbench_plugins.datasets.layouts.formats.table import NoHeader, Table, read_grid, read_table
from zslbench_plugins.datasets.layouts.formats.word_vectors import WordVectors
from zslbench_plugins.datasets.layouts.inventory import Roles, Source
from zslbench_plugins.wording import some

Reader = Callable[[], ClassVectors]


@dataclass(frozen=True)
class NamedTable:
    """A class table that names its classes, in one column or else in its header."""

    source: Source

    def listed(self, classes: Sequence[str]) -> list[str]:
        table, key, is_transposed = self.open(classes)
        if is_transposed:
            return [as_name(table.header[column]) for column in table.value_columns() if column != key]
        return [as_name(cells[key]) for _, cells in table.rows() if any(cells[:key] + cells[key + 1 :])]

    def read(self, classes: Sequence[str]) -> ClassVectors:
        table, key, is_transposed = self.open(classes)
        names, rows = table.texts(key), list(table.rows())
        if is_transposed:
            order = _order(self.source, classes, [as_name(cell) for cell in table.header])
            choice = Choice.of(self.source, names)
            kept = [n for n in range(len(names)) if n not in choice.dropped]
            values = table.numbers((rows[n] for n in kept), order.tolist()).T
            headings, trusted = [names[n] for n in kept], [n in choice.used for n in kept]
            return _vetted(self.source, values, headings, trusted, order, classes, "a column for each class")

        order = _order(self.source, classes, names)
        rows = [rows[row] for row in order]
        choice = Choice.of(self.source, table.headings)
        kept = [n for n in table.value_columns() if n != key and n not in choice.dropped]
        found = {n: text_doubt(table.headings[n], [cells[n] for _, cells in rows]) for n in kept}
        remarks = {n: doubt for n, doubt in found.items() if doubt and n not in choice.used}
        remarks = remarks if 2 * len(remarks) <= len(kept) else {}  # or else the attributes are in words
        kept = [n for n in kept if n not in remarks]
        headings = [as_name(table.header[column]) or f"#{n + 1}" for n, column in enumerate(kept)]
        others = [n for n, cell in enumerate(table.header) if n != key and n not in kept and (cell or not n)]
        origin = f"column {table.headings[key]} is the class"
        origin += f"; left out: {some(table.headings[n] for n in others)}" if others else ""
        values, trusted = table.numbers(rows, kept), [n in choice.used for n in kept]
        return _vetted(self.source, values, headings, trusted, order, classes, origin, [*remarks.values()])

    def open(self, classes: Sequence[str]) -> tuple[Table, int, bool]:
        """The table, its column of row names, and whether the classes are its columns."""
        if stated := self.source.setting("class_column"):
            try:
                table = read_table(self.source, stated)
                return table, table.position(stated), False
            except NoHeader:
                if self.source.stated("class_column"):
                    raise
        try:
            table, key, is_transposed = self.open_plain(classes)
        except NoHeader:
            if found := self._by_values(classes):
                return found
            raise
        is_sure = is_transposed or table.find("class") is not None
        if is_sure or lists_classes(table.column(key), classes):
            return table, key, is_transposed
        return self._by_values(classes) or (table, key, False)

    def open_plain(self, classes: Sequence[str]) -> tuple[Table, int, bool]:
        """Like `open`, by the header alone: it has `class`, an unnamed first column, or the classes."""

        def has_classes(cells: Sequence[str]) -> bool:
            return lists_classes([*map(as_name, cells)], classes)

        def is_header(cells: Sequence[str]) -> bool:
            return has_classes(cells) or (not cells[0] and all(cells[1:]))

        table = read_table(self.source, "class", or_header=is_header)
        key = table.find("class") or 0
        return table, key, has_classes(table.header) and not has_classes(table.texts(key))

    def _by_values(self, classes: Sequence[str]) -> tuple[Table, int, bool] | None:
        """The column that lists the classes, under any heading or none."""
        try:
            table = read_grid(self.source, len(classes))
        except NoHeader:
            return None
        first, are_numbers = table.first_row(), any(map(is_number, classes))
        may_be_names = (not is_number(cell) or (are_numbers and cell.isdecimal()) for cell in first)
        columns = table.columns(compress(range(len(first)), may_be_names))
        fitting = [n for n, names in columns.items() if lists_classes(names, classes)]
        if are_numbers:  # a column of values may hold some of these numbers by chance
            fitting = [n for n in fitting if len(set(columns[n])) == len(columns[n])]
        above = [cells for line, cells in table.cut.first_rows() if line <= table.header_line]
        if fitting and table.header[0] == "#1" and above and len(above[-1]) > 1:
            raise InputError(
                f"{table}: the header has {len(above[-1])} columns, and the rows have {len(first)}. Give "
                "each column a heading, and put quotes around a value that holds the separator."
            )
        if any(columns[n] != columns[fitting[0]] for n in fitting):
            raise table.doubt_of_class(fitting)
        return (table, fitting[0], False) if fitting else None

    def check(self, classes: Sequence[str]) -> Roles:
        """The file's role, if its names and first rows look like a class table. Else raise InputError."""
        table, key, is_transposed = self.open(classes)
        if not lists_classes(self.listed(classes), classes):
            raise InputError(f"{self.source} lists few or none of the classes")
        cells = [cell for _, row in islice(table.rows(), 5) for n, cell in enumerate(row) if n != key]
        if not any(map(is_number, cells)):
            raise InputError(f"{self.source} has no numbers beside the classes")
        role = "a class table, with a column for each class" if is_transposed else "a class table"
        return table.used_as(role)


@dataclass(frozen=True)
class BareMatrix:
    """A class table of numbers alone, whose classes a separate list names in order."""

    source: Source
    names: Sequence[str]  # empty if nothing says
    named_by: str
    headings: Sequence[str] = ()

    def listed(self, classes: Sequence[str]) -> list[str]:
        return list(self.names)

    def read(self, classes: Sequence[str]) -> ClassVectors:
        source, count = self.source, len(self.names)
        if not count:
            raise InputError(
                f"{source} names no class, so its rows cannot be joined to them. {self.named_by}."
            )
        order, matrix = _order(source, classes, self.names, self.named_by), read_matrix(source, count)
        values = np.atleast_2d(np.squeeze(matrix.values))
        if values.ndim > 2 or count not in values.shape:
            raise InputError(
                f"{source} is {shape_text(values.shape)}, but {self.named_by} has {count} classes. "
                "Give both an entry for each class."
            )
        if len(values) != count or (values.shape[1] == count and self._has_a_class_per_column(values)):
            values, matrix = values.T, replace(matrix, headings=())
        own = self.headings if len(self.headings) == values.shape[1] else matrix.headings
        headings = list(own) or [f"#{n + 1}" for n in range(values.shape[1])]
        choice = Choice() if own and own is matrix.headings else Choice.of(source, headings)
        kept = [n for n in range(len(headings)) if n not in choice.dropped]
        trusted = [n in choice.used or headings[n] in matrix.trusted for n in kept]
        origin, headings = f"classes in the order of {self.named_by}", [headings[n] for n in kept]
        return _vetted(source, values[order][:, kept], headings, trusted, order, classes, origin)

    def _has_a_class_per_column(self, square: Floats) -> bool:
        if stated := self.source.setting("class_per"):
            return find_name("value of class_per", stated, ["row", "column"]) == "column"
        if not np.array_equal(square, square.T):
            raise InputError(
                f"{self.source} is square, so a class may be a row or a column. Say which in dataset.yaml, "
                f"as in {self.source.example('class_per', 'row')}."
            )
        return False


ClassTable = NamedTable | BareMatrix | WordVectors


def read_table_of(table: ClassTable, classes: Sequence[str], zero_missing: bool) -> ClassVectors:
    vectors = table.read(classes)
    return missing_as_zero(vectors) if zero_missing else vectors


def missing_as_zero(table: ClassVectors, scaled: bool = False) -> ClassVectors:
    """Replace −1 by 0 where it marks an unknown value, as in AwA. Signed vectors and codes are kept.

    In a table that may have been `scaled`, the mark may also lie between −1 and 0, if it is rarer still.
    """
    values, negative = table.values, table.values[table.values < 0]
    if len(np.unique(negative)) != 1:
        return table
    is_mark = negative[0] == -1 and len(negative) <= values.size / 10 and len(np.unique(values)) > 7
    if not is_mark and not (scaled and negative[0] > -1 and len(negative) <= values.size / 100):
        return table
    note = "; ".join(filter(None, [table.note, f"{len(negative)} values marked as unknown read as 0"]))
    return replace(table, values=np.maximum(values, 0), missing=len(negative), note=note)


def _order(source: Source, classes: Collection[str], listed: Sequence[str], named_by: str = "") -> Ints:
    where = f"{source}, going by {named_by}," if named_by else source
    return match_classes(classes, listed, f"{where} needs one entry for each of these classes")


def _vetted(
    source: Source,
    values: Floats,
    headings: Sequence[str],
    trusted: Sequence[bool],
    rows: Ints,
    classes: Sequence[str],
    origin: str,
    remarks: Sequence[Doubt] = (),
) -> ClassVectors:
    """Build the class vectors, and warn of or drop each column that may only number the classes."""
    found = (attribute_doubt(heading, values[:, n], rows, classes) for n, heading in enumerate(headings))
    doubts = {n: doubt for n, doubt in enumerate(found) if doubt and not trusted[n]}
    if len(doubts) > max(2, len(headings) // 2):  # a table of ranks
        doubts = {n: doubt for n, doubt in doubts.items() if doubt.is_left_out}
    if not (kept := [n for n in range(len(headings)) if not (n in doubts and doubts[n].is_left_out)]):
        raise InputError(f"{source} has no column of values beside class. Add a column for each attribute.")
    columns = [headings[n] for n in kept]
    origin += "".join(f"; column {doubt.heading} {doubt.reason}" for doubt in doubts.values())
    return ClassVectors(
        values[:, kept],
        columns,
        note="; ".join(doubt.tell(source, "an attribute") for doubt in (*remarks, *doubts.values())),
        origin=f"{source.label}: {origin}; values: {some(columns)}",
    )
