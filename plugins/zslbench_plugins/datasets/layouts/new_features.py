"""Reads a feature file for prediction, and fits its columns to those that the model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Floats, InputError, is_totals_row, match_columns
from zslbench_plugins.datasets.layouts.columns import as_texts, is_key_heading, is_label_heading, is_whole
from zslbench_plugins.datasets.layouts.formats.cells import (
    as_number,
    heading_key,
    is_number,
    without_thousands,
)
from zslbench_plugins.datasets.layouts.formats.matrix import Matrix, read_matrix
from zslbench_plugins.datasets.layouts.formats.table import Table
from zslbench_plugins.datasets.layouts.formats.typed_tables import Columns, as_text
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.wording import some

_EDGE = 12  # this many columns at each end of a table show whether a row holds totals


def without_totals(table: Table, features: Sequence[str] = ()) -> Table:
    """Drop a table's last rows of sums or means, except any that is named like one of the `features`."""
    lines, columns = _edge_columns(table)
    values, count = np.column_stack([*map(_as_numbers, columns)]), len(lines)
    while count > 1:
        line, cells = lines[count - 1], [as_text(column[count - 1]) for column in columns]
        label = next((cell for cell in cells if cell and not is_number(cell)), "")
        if label in features or not is_totals_row(label, values[count - 1], values[: count - 1]):
            break
        count -= 1
        fact = f"{table.cut.unit} {line} of {table} sums up the others, so it was left out"
        table.source.inventory.warn(fact, "Remove it to silence this")
    return table if count == len(lines) else replace(table, cut=table.cut.above(lines[count]))


def _edge_columns(table: Table) -> tuple[Sequence[int], list[NDArray[Any]]]:
    """Each row's line, and the columns at both ends. Typed numbers stay numbers, which is far quicker."""
    everything = range(len(table.header))
    positions = sorted({*everything[:_EDGE], *everything[-_EDGE:]})
    if isinstance(table.cut, Columns):
        return range(1, len(table.cut) + 1), [column for _, column in table.cut.only(positions).columns]
    rows = list(table.cells(positions))
    columns = np.array([cells for _, cells in rows], object).reshape(len(rows), len(positions)).T
    return [line for line, _ in rows], list(columns)


def _as_numbers(column: NDArray[Any]) -> Floats:
    """Convert a column to floats, with NaN for a cell that is no number."""
    try:
        return column.astype(np.float64)
    except (TypeError, ValueError):
        return np.array([as_number(without_thousands(as_text(cell))) for cell in column])


def read_new_features(path: Path, width: int, names: Sequence[str] = ()) -> tuple[Sequence[str], Floats]:
    """Return the file's row names, if any, and its rows. `names` are the model's feature names."""
    source = Source.alone(path)
    matrix = read_matrix(source, 0, trim=lambda table: without_totals(_under_names(table, names), names))
    matrix = _flat(source, matrix, width)
    matrix = _by_name(source, matrix, names) or _as_rows(source, matrix, width)
    if len(bad := np.argwhere(~np.isfinite(matrix.values))):
        row, column = bad[0] + 1
        raise InputError(f"{path} has a NaN or infinite value in row {row}, feature {column}. Fill it in.")
    return _row_names(matrix), matrix.values


def _under_names(table: Table, names: Sequence[str]) -> Table:
    """Take the row that names the features as the header, even if a row of units lies below it."""
    wanted = set(map(heading_key, names))
    for line, cells in table.cut.first_rows():
        is_header = 2 * len(wanted.intersection(map(heading_key, cells))) > len(wanted)
        if line < table.header_line and is_header and wanted.isdisjoint(map(heading_key, table.header)):
            is_headless = table.header[0] == "#1"
            return replace(table, header=cells, header_line=line if is_headless else table.header_line)
    return table


def _flat(source: Source, matrix: Matrix, width: int) -> Matrix:
    """Drop the axes of length 1 that pooling leaves. A single vector becomes one row."""
    shape = matrix.values.shape
    axes = [length for length in shape if length != 1]
    if not prod(shape):
        raise InputError(f"{source} holds no features.")
    if len(axes) > 2:
        raise InputError(f"{source} has shape {shape}. Save one vector of {width} features for each sample.")
    if len(shape) == 2:
        return matrix
    rows = axes[0] if len(axes) == 2 or (axes and width == 1) else 1
    return replace(matrix, values=matrix.values.reshape(rows, -1))


def _by_name(source: Source, matrix: Matrix, names: Sequence[str]) -> Matrix | None:
    """The model's columns in its order, or None if the file's headings say nothing of them."""
    for column in matrix.beside.values() if names else ():
        if len(column) == len(matrix.values) and set(column) >= set(names):  # each feature is a row
            matrix = replace(matrix.transposed(), headings=column)
    # A feature under a heading such as `id` was set aside by the reader, as was one with text in it.
    aside = [name for name in names if name in matrix.beside and matrix.headings]
    headings = [*matrix.headings, *aside]
    if (positions := match_columns(headings, names, str(source))) is None:
        return None
    if spare := [repr(matrix.headings[n]) for n in sorted(set(range(len(matrix.headings))) - set(positions))]:
        fact = f"column {some(spare)} of {source} was left out, as the model has no such feature"
        source.inventory.warn(fact, "Remove it to silence this")
    values = np.column_stack([matrix.values, *([*map(as_number, matrix.beside[name])] for name in aside)])
    beside = {name: column for name, column in matrix.beside.items() if name not in aside}
    for n, heading in enumerate(matrix.headings):
        if is_key_heading(heading) and n not in positions and is_whole(values[:, n]):
            beside[heading] = as_texts(values[:, n])
    return Matrix(values[:, positions], beside=beside)


def _as_rows(source: Source, matrix: Matrix, width: int) -> Matrix:
    (rows, columns), warn = matrix.values.shape, source.inventory.warn
    doubted = [
        n
        for n, heading in enumerate(matrix.headings)
        if (is_label_heading(heading) or is_key_heading(heading)) and is_whole(matrix.values[:, n])
    ]
    named = f"column {some(repr(matrix.headings[n]) for n in doubted)} of {source}"
    if columns == width:
        if doubted:
            warn(f"{named} may hold labels or ids, but was kept as a feature", "Check that training had it")
        return matrix
    if columns - len(doubted) == width:
        warn(f"{named} was left out, as the model takes {width} features", "Remove it to silence this")
        beside = matrix.beside | {matrix.headings[n]: as_texts(matrix.values[:, n]) for n in doubted}
        return Matrix(np.delete(matrix.values, doubted, axis=1), beside=beside)
    # A file with too few or too many features may have `width` samples by chance.
    if rows == width and not doubted:
        if columns > 1:
            fact = f"{source} has {columns} columns and not {width}, so each column was read as a sample"
            warn(fact, "If each row is one, these are not the model's features")
        return matrix.transposed()
    listed = f" Its columns of numbers are {some(matrix.headings, 12)}." if matrix.headings else ""
    raise InputError(
        f"{source} has shape {(rows, columns)}, but the model takes rows of {width} features.{listed} "
        "Give the features that it was fitted on, and no others."
    )


def _row_names(matrix: Matrix) -> Sequence[str]:
    """The first column that tells the rows apart. Numbers need a heading such as `id`."""
    for heading, names in matrix.beside.items():
        is_distinct = len(set(names) - {""}) == len(names) == len(matrix.values)
        is_name = is_key_heading(heading) or not all(map(is_number, names))
        if is_distinct and is_name and not is_label_heading(heading):
            return names
    return ()
