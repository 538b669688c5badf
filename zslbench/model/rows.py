"""Leaves the training rows out of a scorer that is being saved, and finds those that remain in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, chunks, unit_rows
from zslbench.api.preprocessing import Transform
from zslbench.api.rows import Rows
from zslbench.api.task import Task
from zslbench.api.whitening import ThinWhitener

_IGNORED_BITS = 12  # of a float32's 23, so that rounding does not hide a row


def without_rows(value: Any) -> Any:
    """What is stored in place of `value`. A built-in's class that holds rows has `_without_rows`."""
    match value:
        case Task():
            return replace(value, _rows=Rows(value._rows[:0]), _unlabelled=None)
        case ThinWhitener():
            return _rotated(value)
    return value._without_rows() if hasattr(type(value), "_without_rows") else value


def _rotated(whitener: ThinWhitener) -> ThinWhitener:
    """The same whitening, from the residuals' principal components, which their scatter determines."""
    whole = np.hstack(whitener.residuals).astype(np.float64)
    energies, axes = np.linalg.eigh(whole @ whole.T)
    rotation = axes.T[energies > 1e-10 * energies[-1]]
    residuals, gains = (
        [(rotation @ block).astype(np.float32) for block in blocks]
        for blocks in (whitener.residuals, whitener.gains)
    )
    return replace(whitener, residuals=residuals, gains=gains)


def found_in(arrays: Iterable[NDArray[Any]], rows: Floats, transforms: Sequence[Transform]) -> NDArray[Any]:
    """Whether each row is in one of the arrays: as it is or transformed, and perhaps scaled to length 1."""
    stored = {mark for table in _tables(arrays, rows.shape[1]) for mark in _marks(table)} - {None}
    found = np.zeros(len(rows), bool)
    for part in chunks(len(rows)):
        for transform in (Transform(), *transforms):
            block = transform(rows[part])
            for form in (block, unit_rows(block)):
                found[part] |= [mark in stored for mark in _marks(form)]
    return found


def are_means(rows: Floats, means: Floats, positions: NDArray[Any]) -> NDArray[Any]:
    """Whether each row equals the mean of its class, as a class's only row does."""
    same = (np.isclose(rows[part], means[positions[part]], 1e-3, 0).all(axis=1) for part in chunks(len(rows)))
    return np.concatenate([np.zeros(0, bool), *same])


def _tables(arrays: Iterable[NDArray[Any]], width: int) -> Iterator[NDArray[Any]]:
    for array in arrays:
        if array.dtype.kind in "fiu":
            for axis in np.flatnonzero(np.equal(array.shape, width)):
                yield np.moveaxis(array, int(axis), -1).reshape(-1, width)


def _marks(table: NDArray[Any]) -> Iterator[int | None]:
    """A hash of each row. None for one of two values at most, since masks and identities have those too."""
    for part in chunks(len(table)):
        with np.errstate(over="ignore"):
            bits = np.ascontiguousarray(table[part], np.float32).view(np.uint32) >> _IGNORED_BITS
        is_between = (bits > bits.min(axis=1, keepdims=True)) & (bits < bits.max(axis=1, keepdims=True))
        for row, is_telling in zip(bits, is_between.any(axis=1), strict=True):
            yield hash(row.tobytes()) if is_telling else None
