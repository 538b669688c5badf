"""Plots the table of a sweep."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_LINES = 5


def draw_sweep(table: "DataFrame", figure: "Figure") -> None:
    setting, entries = table.columns[1], table.groupby("entry", sort=False)
    if len(entries) > _MOST_LINES:
        return _draw_by_entry(table, figure)
    axes = figure.subplots()
    for number, (entry, rows) in enumerate(entries):
        for kind, style in (("test", "-o"), ("validation", ":s")):
            spread, label = rows.get(f"{kind} sd"), f"{entry}, {kind}"
            axes.errorbar(
                rows[setting], rows[kind], spread, fmt=style, color=f"C{number}", capsize=3, label=label
            )
    axes.set(xlabel=setting, ylabel="Per-class accuracy, %")
    axes.grid(alpha=0.3)
    axes.legend()


def _draw_by_entry(table: "DataFrame", figure: "Figure") -> None:
    """A row for each entry, where lines could not be told apart."""
    figure.set_figheight(1.5 + table["entry"].nunique() / 4)
    setting, axes = table.columns[1], figure.subplots()
    for value, rows in table.groupby(setting, sort=False):
        axes.errorbar(rows["test"], rows["entry"], xerr=rows.get("test sd"), fmt="o", capsize=2, label=value)
    axes.set_xlabel("Per-class test accuracy, %")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(title=setting, loc="outside right center")
