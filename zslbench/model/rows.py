"""Leaves the training rows out of a scorer that is being saved, and finds those that remain in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, Ints, chunks, class_sums, unit_rows
from zslbench.api.errors import InputError, log
from zslbench.api.names import some
from zslbench.api.preprocessing import Transform
from zslbench.api.rows import Rows
from zslbench.api.task import Task
from zslbench.api.whitening import ThinWhitener
from zslbench.model.file import Header
from zslbench.model.training import Training

_IGNORED_BITS = 12  # of a float32's 23, so that rounding does not hide a row


def without_rows(value: Any) -> Any:
    """What is stored in place of `value`. A built-in's class that holds rows has `_without_rows`."""
    match value:
        case Task():
            return replace(value, _rows=Rows(value._rows[:0]), _unlabelled=None, _sample_tables=None)
        case ThinWhitener():
            return _rotated(value)
    return value._without_rows() if hasattr(type(value), "_without_rows") else value


def _rotated(whitener: ThinWhitener) -> ThinWhitener:
    """An equivalent whitener that holds the residuals' principal components in place of the residuals."""
    whole = np.hstack(whitener.residuals).astype(np.float64)
    energies, axes = np.linalg.eigh(whole @ whole.T)
    rotation = axes.T[energies > 1e-10 * energies[-1]]
    residuals, gains = (
        [(rotation @ block).astype(np.float32) for block in blocks]
        for blocks in (whitener.residuals, whitener.gains)
    )
    return replace(whitener, residuals=residuals, gains=gains)


def check_no_rows(
    header: Header, training: Training, arrays: list[NDArray[Any]], transforms: list[Transform]
) -> None:
    """Refuse a scorer whose arrays still hold training rows, and warn of what else they may reveal."""
    entry, (rows, labels) = header.origin.entry, training.rows_and_labels()
    held, alone = _found_in(arrays, rows, transforms), class_means(rows, labels)[2]
    if count := _count_unlike(rows[held & ~alone], training.problem.information.values):
        raise InputError(
            f"The scorer of {entry} holds {count} of the training rows, so it can only be saved with them."
        )
    if alone.any():
        log.warning("The file may hold class means, and %d training rows equal their class's.", alone.sum())
    if training.unlabelled is not None and _found_in(arrays, training.unlabelled, transforms).any():
        log.warning("The scorer of %s needs the unlabelled samples, so the file holds them.", entry)
    if lone := [name for name, count in header.examples.items() if count == 1]:
        log.warning("The file holds the features of the only example of %s.", some(lone))
    per_row = [array.shape for array in arrays if array.ndim > 1 and len(labels) in array.shape]
    if per_row and not all(part.is_built_in for part in header.parts):
        log.warning(
            "The scorer of %s holds an array of shape %s, which may be made of the %d training rows.",
            *(entry, per_row[0], len(labels)),
        )


def _count_unlike(rows: Floats, vectors: Floats) -> int:
    """How many rows are no class vector. In a joint space, a text that is its class's name is one."""
    if rows.shape[1] != vectors.shape[1]:
        return len(rows)
    return int(np.sum((unit_rows(rows) @ unit_rows(vectors).T).max(axis=1) < 1 - 1e-5))


def _found_in(arrays: Iterable[NDArray[Any]], rows: Floats, transforms: Sequence[Transform]) -> NDArray[Any]:
    """Whether each row is in one of the arrays: as it is or transformed, and perhaps scaled to length 1."""
    stored = {mark for table in _tables(arrays, rows.shape[1]) for mark in _marks(table)} - {None}
    found = np.zeros(len(rows), bool)
    for part in chunks(len(rows)):
        for transform in (Transform(), *transforms):
            block = transform(rows[part])
            for form in (block, unit_rows(block)):
                found[part] |= [mark in stored for mark in _marks(form)]
    return found


def class_means(rows: Floats, labels: Ints) -> tuple[Floats, Ints, NDArray[Any]]:
    """The class means, each row's position among them, and whether each row equals its class's mean."""
    _, positions, counts = np.unique(labels[: len(rows)], return_inverse=True, return_counts=True)
    means = class_sums([rows] if len(rows) else [], positions, len(counts), rows.shape[1]) / counts[:, None]
    same = (np.isclose(rows[part], means[positions[part]], 1e-3, 0).all(axis=1) for part in chunks(len(rows)))
    return means, positions, np.concatenate([np.zeros(0, bool), *same])


def _tables(arrays: Iterable[NDArray[Any]], width: int) -> Iterator[NDArray[Any]]:
    for array in arrays:
        if array.dtype.kind in "fiu":
            for axis in np.flatnonzero(np.equal(array.shape, width)):
                yield np.moveaxis(array, int(axis), -1).reshape(-1, width)


def _marks(table: NDArray[Any]) -> Iterator[int | None]:
    """A hash of each row, or None for a row with at most two distinct values, which a mask may have too."""
    for part in chunks(len(table)):
        with np.errstate(over="ignore"):
            bits = np.ascontiguousarray(table[part], np.float32).view(np.uint32) >> _IGNORED_BITS
        is_between = (bits > bits.min(axis=1, keepdims=True)) & (bits < bits.max(axis=1, keepdims=True))
        for row, is_telling in zip(bits, is_between.any(axis=1), strict=True):
            yield hash(row.tobytes()) if is_telling else None
