"""Non-negative least squares with a graph penalty, and the nearest-neighbour graphs for it."""

from typing import Any, TypeAlias

import numpy as np
import scipy

from zslbench.api import Floats, chunks, unit_rows

Sparse: TypeAlias = Any  # a scipy.sparse array; scipy has no types

_TINY = 1e-12  # keeps factors out of the denormal range, where products are many times slower


def nearest_rows(rows: Floats, among: Floats, count: int) -> Sparse:
    """Rows × `among`: for the `count` nearest by cosine, how much nearer they are than the next one.

    A weight thus fades to 0 as a neighbour drops out, and ties need no rule.
    """
    among, count = unit_rows(among), min(count, len(among) - 1)
    blocks = []
    for block in chunks(len(rows), 1024):
        cosines = unit_rows(rows[block]) @ among.T
        cosines -= np.partition(cosines, -count - 1, axis=1)[:, -count - 1, None]
        blocks.append(scipy.sparse.csr_array(np.maximum(cosines, 0, out=cosines)))
    return scipy.sparse.vstack(blocks, format="csr")


def neighbour_graph(rows: Floats, count: int) -> Sparse:
    """Joins two rows if either is among the other's `count` nearest. The mean degree is 1."""
    nearest = nearest_rows(rows, rows, count + 1)
    nearest = nearest - scipy.sparse.diags_array(nearest.diagonal())
    edges = (nearest + nearest.T > 0).astype(np.float32)
    return edges * np.float32(len(rows) / max(edges.nnz, 1))


def smooth_factor(products: Floats, gram: Floats, graph: Sparse, rounds: int) -> Floats:
    """Minimise ‖T − FB‖² + tr(FᵀLF) over F ≥ 0, given `products` TBᵀ, `gram` BBᵀ and L's `graph`.

    The multiplicative updates put each term's positive and negative part on opposite sides of the ratio, so
    T and B may be signed. None of them raises the objective.
    """
    scale = float(np.abs(products).max()) or 1.0
    size = float(np.abs(gram).sum(axis=0).max()) or 1.0
    (pull, push), (overlap, opposition) = signed_parts(products / scale), signed_parts(gram / size)
    graph = (graph / size).astype(np.float32)
    degrees = graph.sum(axis=1)[:, None]
    factor = pull + pull.mean() * (gram.diagonal() > 0).astype(np.float32)
    for _ in range(rounds):
        up, down = pull + graph @ factor, push + factor @ overlap + degrees * factor
        if opposition.any():
            up += factor @ opposition
        factor = np.maximum(factor * np.sqrt(up / (down + _TINY)), _TINY)
    return np.where(factor > _TINY, factor * (scale / size), 0)


def signed_parts(values: Floats) -> tuple[Floats, Floats]:
    """The two non-negative float32 arrays whose difference is `values`."""
    values = np.asarray(values, np.float32)
    return np.maximum(values, 0), np.maximum(-values, 0)
