"""A task's training rows, preprocessed lazily so that sums over them need no full copy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zslbench.api.arrays import Floats, Ints, chunks, digest, read_only
from zslbench.api.limits import check_size
from zslbench.api.memo import Memo
from zslbench.api.preprocessing import Transform


@dataclass(frozen=True, eq=False)
class Rows:
    """Feature rows. A `pending` transform is applied only to the rows that are read."""

    source: Floats
    pending: Transform | None = None
    shifted: bool = False  # whether each row depends on which others there are

    @cached_property
    def whole(self) -> Floats:
        if self.pending is None:
            return self.source
        check_size("A preprocessed copy of the training rows", *self.source.shape)
        return read_only(self.pending(self.source))

    def __getitem__(self, rows: slice) -> Floats:
        if self.pending is None or "whole" in vars(self):
            return self.whole[rows]
        return self.pending(self.source[rows])

    def blocks(self) -> Iterator[Floats]:
        return (self[rows] for rows in chunks(len(self.source)))

    def gram(self, labels: Ints, memo: Memo) -> Floats:
        """XᵀX. The terms of large classes are cached, since other folds and splits share them."""
        width, counts = self.source.shape[1], np.bincount(labels)
        check_size("A Gram matrix of features × features", width, width, 24)
        if self.shifted or self.pending or counts.min() < 2 * width:
            return _gram(self)
        total = np.zeros((width, width))
        for label in range(len(counts)):
            own = Rows(self.source[labels == label])
            total += memo.get(("class gram", digest(own.source)), lambda: _gram(own))  # noqa: B023
        return total


def _gram(rows: Rows) -> Floats:
    total = np.zeros((rows.source.shape[1],) * 2)
    for block in rows.blocks():
        block = block.astype(np.float64)
        total += block.T @ block
    return total
