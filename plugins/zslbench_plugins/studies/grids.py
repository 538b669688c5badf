"""Draws a table of numbers as a heat map."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_NAMES, _MOST_NUMBERS = 40, 200


def draw_grid(table: "DataFrame", unit: str, figure: "Figure") -> None:
    """Names and numbers are left out where there are too many to read."""
    axes, values = figure.subplots(), table.to_numpy(float)
    image = axes.imshow(values, cmap="Blues", aspect="auto", interpolation="nearest", vmin=0)
    axes.set(xlabel=table.columns.name, ylabel=table.index.name)
    if len(table.columns) <= _MOST_NAMES:
        axes.set_xticks(range(len(table.columns)), table.columns, rotation=60, ha="right", fontsize=7)
    if len(table) <= _MOST_NAMES:
        axes.set_yticks(range(len(table)), table.index, fontsize=7)
    if values.size <= _MOST_NUMBERS:
        for row, cells in enumerate(values):
            for column, cell in enumerate(cells):
                colour = "white" if cell > 0.6 * values.max() else "black"
                axes.text(column, row, f"{cell:.0f}", ha="center", va="center", color=colour, fontsize=7)
    if unit:
        figure.colorbar(image, label=unit)
