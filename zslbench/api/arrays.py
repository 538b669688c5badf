"""Array types and the few array helpers that the harness and plugins share."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]

CHUNK_ROWS = 4096
_CHUNK_SCORES = 2**25


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written through."""
    view = array.view()
    view.flags.writeable = False
    return view


def unit_rows(matrix: Floats) -> Floats:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", matrix, matrix))
    return matrix / np.maximum(lengths, 1e-12)[..., None]


def chunks(count: int, size: int = CHUNK_ROWS) -> Iterator[slice]:
    """Slices that cover `count` rows, so that temporaries stay small."""
    return (slice(start, start + size) for start in range(0, count, size))


def score_rows(classes: int) -> int:
    """The number of rows to score at once, chosen so that the score matrix stays small."""
    return min(2 * CHUNK_ROWS, _CHUNK_SCORES // classes)


def is_thin(rows: int, width: int) -> bool:
    """Whether the rows are so few that decomposing them costs less than a width × width matrix does."""
    return 2 * rows < width


def class_sums(blocks: Iterable[Floats], labels: Ints, classes: int, width: int) -> Floats:
    """YᵀX in float64, the sum of each class's rows, from X in consecutive blocks."""
    from scipy.sparse import csr_array

    sums, start = np.zeros((classes, width)), 0
    for block in blocks:
        present, places = np.unique(labels[start : (start := start + len(block))], return_inverse=True)
        sums[present] += csr_array((np.ones(len(block)), (places, np.arange(len(block))))) @ block
    return sums


def digest(*parts: NDArray[Any] | str | int | None) -> str:
    """A short hash of arrays, text and whole numbers that is the same in every process."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            hasher.update(ascii(part).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:20]


def named_rng(*names: str | int) -> np.random.Generator:
    """A random generator that is seeded from the names, so that earlier draws do not affect it."""
    return np.random.default_rng(int(digest(*names), 16))
