"""The plots that both papers' studies draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zslbench.api import Finding, Floats, Ints, unit_rows
from zslbench_plugins.numerics.lazy import pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CLASSES, _PER_CLASS = 10, 50  # in a t-SNE view
_MOST_NAMES, _MOST_NUMBERS = 40, 200  # on a heat map


def side_by_side(title: str, groups: Mapping[str, tuple[Floats, Ints]], names: Sequence[str]) -> Finding:
    """A t-SNE view of groups of feature rows. Each row comes with its class, as a position in `names`."""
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
    return Finding(title, table, note, partial(_draw_groups, table))


def _draw_groups(table: pd.DataFrame, figure: Figure) -> None:
    groups, names = table.groupby("rows", sort=False), list(table["class"].unique())
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (group, rows) in zip(panels, groups, strict=True):
        dots = [
            axes.scatter("x", "y", data=rows[rows["class"] == name], s=7, color=f"C{index}")
            for index, name in enumerate(names)
        ]
        axes.set(title=group, xticks=[], yticks=[])
    figure.legend(dots, names, loc="outside lower center", ncols=3, fontsize=7, markerscale=2)


def draw_grid(table: pd.DataFrame, unit: str, figure: Figure) -> None:
    """A heat map. Names and numbers are left out where there are too many to read."""
    axes, values = figure.subplots(), table.to_numpy(float)
    image = axes.imshow(values, cmap="Blues", aspect="auto", interpolation="nearest", vmin=0)
    axes.set(xlabel=table.columns.name, ylabel=table.index.name)
    if len(table.columns) <= _MOST_NAMES:
        axes.set_xticks(range(len(table.columns)), table.columns, rotation=60, ha="right", fontsize=7)
    if len(table) <= _MOST_NAMES:
        axes.set_yticks(range(len(table)), table.index, fontsize=7)
    if values.size <= _MOST_NUMBERS:
        for (row, column), cell in np.ndenumerate(values):
            colour = "white" if cell > 0.6 * values.max() else "black"
            axes.text(column, row, f"{cell:.0f}", ha="center", va="center", color=colour, fontsize=7)
    if unit:
        figure.colorbar(image, label=unit)


def label_accuracy_plot(axes: Axes, xlabel: str) -> None:
    axes.set(xlabel=xlabel, ylabel="Per-class accuracy, %")
    axes.grid(alpha=0.3)
    axes.legend()
