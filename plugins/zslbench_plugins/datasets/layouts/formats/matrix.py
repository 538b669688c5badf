"""Reads the matrix of numbers in a file of any format, with the names and labels stored beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api import InputError, check_size, clean_name, find_name
from zslbench_plugins.datasets.layouts.columns import Choice, is_key_heading, is_label_heading
from zslbench_plugins.datasets.layouts.files import ARRAYS, TEXTS, multi_label, reading
from zslbench_plugins.datasets.layouts.formats.array_files import Shape, Stored, stored_arrays
from zslbench_plugins.datasets.layouts.formats.cells import heading_key, is_number
from zslbench_plugins.datasets.layouts.formats.table import Table, read_grid
from zslbench_plugins.datasets.layouts.formats.typed_tables import HEADER_WITHIN, Columns, as_text
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.wording import some

NEVER_VALUES = ("class", "image", "heldout", "label", "target")
NO_KEY = "none"
ARRAY_NAMES = "the arrays' names"


@dataclass(frozen=True, eq=False)
class Matrix:
    values: NDArray[Any]
    headings: Sequence[str] = ()  # of a table's columns of values
    beside: dict[str, list[str]] = field(default_factory=dict)  # the other columns, or vectors
    trusted: frozenset[str] = frozenset()  # the headings that dataset.yaml says to use
    unwanted: frozenset[str] = frozenset()  # those that it leaves out
    array: str = ""  # its name in the file

    def transposed(self) -> "Matrix":
        """Swap rows and columns. A table's headings become the names of the rows."""
        if not self.headings:
            return replace(self, values=self.values.T)
        return Matrix(self.values.T, beside={"#header": list(self.headings)})


def shape_of(source: Source, expected_rows: int) -> Shape:
    """The shape of a file's matrix without its axes of length 1, found without parsing the numbers."""
    if source.suffix in ARRAYS:
        return _main_array(source)[1].axes
    if width := _streamed_width(source):
        shape = sum(1 for line in source.lines() if line.strip()), width
    else:
        table = read_grid(source, expected_rows)
        shape = sum(1 for _ in table.cells([0])), sum(map(is_number, table.first_row()))
    return tuple(length for length in shape if length != 1)


def read_matrix(
    source: Source, expected_rows: int, with_names: bool = True, trim: Callable[[Table], Table] | None = None
) -> Matrix:
    """Read a file's matrix. Without `with_names`, only labels are read beside it. `trim` drops rows."""
    if source.suffix in ARRAYS:
        return _from_arrays(source, expected_rows, with_names)
    if width := _streamed_width(source):
        check_size(str(source), expected_rows, width, 8)
        with reading(source.path, "numbers between spaces"):
            return Matrix(np.loadtxt(source.lines(), np.float32, ndmin=2))
    table = read_grid(source, expected_rows)
    table.name_other_sheets()
    return _from_table(trim(table) if trim else table)


def read_vector(source: Source) -> list[str]:
    """Read the main array of a file as a list of labels."""
    return _as_labels(source, _main_array(source)[1])


def label_matrices(source: Source) -> dict[str, list[str]]:
    """The labels that a feature file has as a matrix with a row for each sample."""
    name, main = _main_array(source)
    return {
        other: _as_labels(source, stored)
        for other, stored in stored_arrays(source).items()
        if other != name and is_label_heading(other)
        if len(stored.axes) == 2 and stored.axes[0] in main.shape
    }


def _as_labels(source: Source, stored: Stored) -> list[str]:
    """Read a vector of labels or a one-hot matrix, in which a row of zeros is unlabelled."""
    if len(stored.axes) == 1:
        return _as_names(source, stored)
    check_size(str(source), prod(stored.shape), 1, stored.dtype.itemsize + 2)
    if len(stored.axes) != 2 or not np.isin(hot := stored.load().reshape(stored.axes), (0, 1)).all():
        fact = f"{source} must hold one label for each sample, not an array of shape {stored.shape}"
        raise multi_label(fact)
    if len(several := np.flatnonzero(np.count_nonzero(hot, axis=1) > 1)):
        raise multi_label(f"{source} marks several labels in row {several[0] + 1}")
    return [*map(str, np.where(hot.any(axis=1), hot.argmax(axis=1), -1).tolist())]


def has_numbers_alone(source: Source, expected_rows: int) -> bool:
    """Whether a table holds only numbers, with no column that could name its rows."""
    table = read_grid(source, expected_rows)
    is_naming = any(is_label_heading(name) or is_key_heading(name) for name in table.header)
    cells = [(name, cell) for name, cell in zip(table.header, table.first_row(), strict=False) if cell]
    return not is_naming and all(name and is_number(cell) for name, cell in cells)


def vectors_beside(source: Source, with_names: bool = True) -> dict[str, list[str]]:
    """The arrays that have an entry for each row, or for each column, of the file's matrix."""
    name, main = _main_array(source)
    if name == ARRAY_NAMES:
        return {name: [*map(clean_name, stored_arrays(source))]}
    found = {}
    for other, stored in stored_arrays(source).items():
        fits = other != name and len(stored.axes) == 1 and stored.axes[0] in main.shape
        try:
            if fits and (with_names or is_label_heading(other)):
                found[other] = _as_names(source, stored)
        except InputError:
            fact = f"array {other} of {source.label} cannot be read, so it was not compared with the samples"
            source.inventory.warn(fact, "Save it as plain text or numbers, as with `.astype(str)`")
    return found


def _as_names(source: Source, stored: Stored) -> list[str]:
    check_size(str(source), prod(stored.shape), 1, stored.dtype.itemsize + 64)
    distinct, positions = np.unique(stored.load(), return_inverse=True)
    names = [clean_name(as_text(value)) for value in distinct.tolist()]
    return [names[position] for position in positions.ravel().tolist()]


def _main_array(source: Source) -> tuple[str, Stored]:
    """The array that `use_array` names, or `features`, or the only matrix, or all vectors stacked."""
    arrays = stored_arrays(source)
    if (stated := source.setting("use_array")) and "" not in arrays:
        name = find_name(f"array in {source}:", stated, arrays)
        return name, arrays[name]
    matrices = [name for name, stored in arrays.items() if len(stored.axes) > 1] or [*arrays]
    matrices = [name for name in matrices if not is_label_heading(name)] or matrices
    if "features" in arrays or len(matrices) == 1:
        name = "features" if "features" in arrays else matrices[0]
        return name, arrays[name]
    axes, *other_axes = {each.axes for each in arrays.values()} or [()]
    if len(arrays) > 3 and len(axes) == 1 and not other_axes:

        def stack() -> NDArray[Any]:
            return np.stack([stored.load().ravel() for stored in arrays.values()])

        return ARRAY_NAMES, Stored((len(arrays), *axes), np.dtype(np.float64), stack)
    mend = f" Choose one in dataset.yaml, as in {source.example('use_array', matrices[0])}." if arrays else ""
    mend = source.advice(mend, " Save the matrix under that name.")
    raise InputError(f"{source} has no array named features; it has {some(arrays) or 'none'}.{mend}")


def _from_arrays(source: Source, expected_rows: int, with_names: bool) -> Matrix:
    name, stored = _main_array(source)
    is_transposed = stored.shape[1:] == (expected_rows,)
    rows, *rest = (stored.shape[::-1] if is_transposed else stored.shape) or (1,)
    if source.suffix != ".mat":  # whose reader checks for itself
        is_ready = stored.dtype == np.float32 and not is_transposed
        check_size(str(source), rows, prod(rest), stored.dtype.itemsize + (0 if is_ready else 4))
    values = stored.load()
    if values.dtype.kind not in "biuf":
        raise InputError(f"The values in {source} must be real numbers, not {values.dtype}.")
    return Matrix(values, beside=vectors_beside(source, with_names), array=name)


def _streamed_width(source: Source) -> int:
    """The number of columns in a large text file of numbers between spaces, or 0 for any other file."""
    if source.suffix not in TEXTS or not source.is_large:
        return 0
    first = next(filter(str.strip, source.lines()), "")
    return len(first.split()) if "," not in first and all(map(is_number, first.split())) else 0


def _from_table(table: Table) -> Matrix:
    """Split a table into its columns of values and the others, judging by its first rows."""
    source, headings = table.source, table.headings
    head, choice = [cells for _, cells in islice(table.rows(), HEADER_WITHIN)], Choice.of(source, headings)
    settings = [key for key in ("key_column", "class_column") if source.setting(key).casefold() != NO_KEY]
    stated = set(map(table.stated, settings))

    def holds_values(n: int) -> bool:
        cells = [row[n] for row in head]
        if n in choice.dropped or n in stated or heading_key(headings[n]) in NEVER_VALUES:
            return False
        if 2 * sum(bool(cell) and not is_number(cell) for cell in cells) > sum(map(bool, cells)):
            return False
        is_id = is_key_heading(headings[n]) and len(set(filter(str.isdecimal, cells))) == len(cells)
        return n in choice.used or not is_id

    chosen = list(filter(holds_values, table.value_columns()))
    rest = [n for n in sorted(set(range(len(headings))).difference(chosen)) if any(row[n] for row in head)]
    return Matrix(
        _numbers(table, chosen),
        [headings[n] for n in chosen],
        {headings[n]: values for n, values in table.columns(rest).items()},
        frozenset(headings[n] for n in choice.used),
        frozenset(headings[n] for n in choice.dropped),
    )


def _numbers(table: Table, positions: Sequence[int]) -> NDArray[Any]:
    """These columns as numbers. Typed columns are stacked, which is far quicker than parsing cells."""
    if isinstance(table.cut, Columns):
        columns = [values for _, values in table.cut.only(positions).columns]
        if columns and not any(values.dtype == object for values in columns):
            return np.column_stack(columns)
    check_size(str(table), len(table.cut), len(positions), 16)
    return table.numbers(table.rows(), positions)
