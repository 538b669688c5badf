"""t-SNE views of two groups of feature rows, side by side in one embedding."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zslbench.api import Finding, Floats, Ints, unit_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_CLASSES, _PER_CLASS = 10, 50


def side_by_side(title: str, groups: Mapping[str, tuple[Floats, Ints]], names: Sequence[str]) -> Finding:
    """Each group is feature rows and, for each row, its class as a position in `names`."""
    import pandas as pd
    from sklearn.manifold import TSNE

    rng, points, described = np.random.default_rng(0), [], []
    for label in np.sort(rng.permutation(len(names))[:_CLASSES]):
        for group, (rows, labels) in groups.items():
            chosen = rng.permutation(np.flatnonzero(labels == label))[:_PER_CLASS]
            points.append(rows[chosen])
            described += [(group, names[label])] * len(chosen)
    embedding = TSNE(perplexity=min(30, len(described) / 4), init="random", random_state=0)
    table = pd.DataFrame(described, columns=["rows", "class"])
    table[["x", "y"]] = embedding.fit_transform(unit_rows(np.vstack(points)))
    note = f"One t-SNE of unit-length rows: up to {_PER_CLASS} of each kind, for up to {_CLASSES} classes."
    return Finding(title, table, note, partial(_draw, table))


def _draw(table: "DataFrame", figure: "Figure") -> None:
    groups, names = table.groupby("rows", sort=False), list(table["class"].unique())
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (group, rows) in zip(panels, groups, strict=True):
        dots = [
            axes.scatter("x", "y", data=rows[rows["class"] == name], s=7, color=f"C{index}")
            for index, name in enumerate(names)
        ]
        axes.set(title=group, xticks=[], yticks=[])
    figure.legend(dots, names, loc="outside lower center", ncols=3, fontsize=7, markerscale=2)
