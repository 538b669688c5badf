"""Draws the plots with matplotlib, whatever the user's own style and back end."""

import io
import warnings
from collections.abc import Callable
from itertools import groupby, product
from typing import TypeAlias

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from zslbench.board.pages.plots import Plot

Point: TypeAlias = tuple[float, float]

_WIDTH = 8.5  # inches
_STYLE = {
    "text.parse_math": False,  # a name with $ signs stays text
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
_BLUE, _ORANGE = _COLOURS[:2]
_MOST_CLASS_NAMES = 72


def png(plot: Plot, stamp: dict[str, str]) -> bytes:
    """Draw the plot as a PNG, with `stamp` as its text fields. A palette keeps the file small."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables still spell such a name
        figure = Figure(dpi=110, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        _DRAW[plot.kind](figure, **plot.data)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    fields, out = PngInfo(), io.BytesIO()
    for name, value in stamp.items():
        fields.add_text(name, value)
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        out, "PNG", pnginfo=fields
    )
    return out.getvalue()


def _marker(colour: str, marker: str = "o") -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="")


def _overview(
    figure: Figure,
    columns: list[tuple[str, str]],
    rows: list[tuple[str, str]],
    values: list[list[float | None]],
    best: list[float],
    anchor: str,
) -> None:
    """A panel for each group of rows and of columns. A row or column is its name and its group."""
    figure.set_size_inches(max(5.5, 2.4 + 0.41 * len(columns)), 2.1 + 0.21 * len(rows))
    down, across = (
        [(g, [*own]) for g, own in groupby(range(len(s)), [g for _, g in s].__getitem__)]
        for s in (rows, columns)
    )
    ratios = {"height_ratios": [len(own) for _, own in down], "width_ratios": [len(own) for _, own in across]}
    grid = figure.subplots(len(down), len(across), squeeze=False, gridspec_kw=ratios)
    figures = np.array(values, dtype=float)
    for (y, (group, lines)), (x, (role, places)) in product(enumerate(down), enumerate(across)):
        axes, own = grid[y, x], figures[np.ix_(lines, places)]
        gaps = own - np.array(best)[places]
        image = axes.imshow(gaps, cmap="RdBu", vmin=-25, vmax=25, aspect="auto")
        for (line, place), gap in np.ndenumerate(gaps):
            text = "–" if np.isnan(gap) else f"{own[line, place]:.0f}"
            style = {"color": "white" if abs(gap) > 14 else "black", "weight": "bold" if gap == 0 else None}
            axes.text(place, line, text, ha="center", va="center", fontsize=8, **style)
        names = [columns[place][0] for place in places] if y == 0 else []
        axes.set_xticks(range(len(names)), names, rotation=45, ha="left", rotation_mode="anchor")
        axes.set_yticks(range(len(lines) * (x == 0)), [rows[line][0] for line in lines if x == 0])
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.set_xlabel(role.capitalize() if y == len(down) - 1 else "", weight="bold")
        if x == len(across) - 1 and len(down) > 1:
            axes.text(1.02, 0.5, group.replace(" ", "\n"), transform=axes.transAxes, va="center", fontsize=8)
    label = f"Figures: accuracy, %. Bold: the best {anchor} entry\nColour: points from that entry"
    figure.colorbar(
        image, ax=grid, location="bottom", label=label, shrink=0.6, aspect=40, pad=0.01, extend="both"
    )


def _time(figure: Figure, points: list[tuple[str, float, float, bool]], note: str) -> None:
    figure.set_size_inches(_WIDTH, 4.8 if len(points) > 10 else 3.2)
    axes = figure.subplots()
    for _, seconds, accuracy, transductive in points:
        axes.plot(
            seconds, accuracy, "^" if transductive else "o", color=_ORANGE if transductive else _BLUE, ms=5
        )
    times = [seconds for _, seconds, _, _ in points]
    axes.set(xscale="log", xlabel="Seconds to fit and score, without tuning", ylabel="Accuracy, %")
    axes.set_xlim(min(times) / 4, max(times) * 4)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.08)
    axes.grid()
    axes.set_title(note, loc="left")
    if any(transductive for *_, transductive in points):
        keys = [_marker(_BLUE), _marker(_ORANGE, "^")]
        figure.legend(keys, ["inductive", "transductive"], loc="outside upper right", ncols=2)
    _name_points(figure, axes, [(name, (seconds, accuracy)) for name, seconds, accuracy, _ in points])


def _name_points(figure: Figure, axes: Axes, points: list[tuple[str, Point]]) -> None:
    """Put each name at the nearest free place, with a line to its point if that is not beside it."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    spots = [axes.transData.transform(point) for _, point in points]
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in spots]
    for (name, point), (x, y) in zip(points, spots, strict=True):
        label = axes.text(0, 0, name, fontsize=8, va="center", transform=None)
        width, height = label.get_window_extent().size
        places = [
            Bbox.from_bounds(x + gap if right else x - gap - width, y + (lines - 0.5) * height, width, height)
            for lines, right in product([0, 0.7, -0.7, 1.5, -1.5, 2.5, -2.5, 3.5, -3.5], [True, False])
            for gap in [6 if abs(lines) < 1 else 14]
        ]
        inside = [box for box in places if axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1)]
        box = min(
            inside or places, key=lambda box: box.count_overlaps(taken) + (not axes.bbox.containsy(box.y0))
        )
        taken.append(box)
        label.set_position((box.x0, box.y0 + height / 2))
        if abs(box.y0 + height / 2 - y) > height:
            end = axes.transData.inverted().transform((box.x0 if box.x0 > x else box.x1, box.y0 + height / 2))
            axes.plot(
                *zip(point, end, strict=True), color="0.6", lw=0.6, scalex=False, scaley=False, zorder=1
            )


def _curves(figure: Figure, lines: list[tuple[str, list[Point], Point | None, bool]], note: str) -> None:
    figure.set_size_inches(7, 4.2)
    axes = figure.subplots()
    keys, names = [], []
    for (name, curve, chosen, transductive), colour in zip(lines, _COLOURS, strict=False):
        unseen, seen = [u for u, _ in curve], [s for _, s in curve]
        keys += axes.plot(unseen, seen, "--" if transductive else "-", color=colour, linewidth=1.3)
        names.append(f"{name} (transductive)" if transductive else name)
        if chosen:
            axes.plot(*chosen, "o", color=colour, markersize=5)
    axes.set(
        xlabel="Unseen-class accuracy U, %", ylabel="Seen-class accuracy S, %", xlim=(0, None), ylim=(0, None)
    )
    axes.set_title(note, loc="left")
    axes.grid()
    figure.legend(
        [*keys, _marker("0.45")], [*names, "calibrated on validation data"], loc="outside right center"
    )


def _classes(
    figure: Figure, entries: list[str], names: list[str], values: list[list[float]], inductive: int
) -> None:
    named = len(names) <= _MOST_CLASS_NAMES
    below = 0.055 * max(map(len, names)) if named else 0
    figure.set_size_inches(min(_WIDTH + 1, 3.5 + 0.4 * len(names)), 1.0 + below + 0.16 * len(entries))
    axes = figure.subplots()
    image = axes.imshow(values, cmap="viridis", vmin=0, vmax=100, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(entries)), entries, fontsize=8)
    axes.set_xticks(range(len(names)) if named else [], names if named else [], rotation=90, fontsize=7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    title = f"{len(names)} classes, hardest first"
    if 0 < inductive < len(entries):
        axes.axhline(inductive - 0.5, color="white", linewidth=3)
        title += "; those that saw more rows below the gap"
    axes.set_title(title, loc="left")
    figure.colorbar(image, label="Accuracy, %", aspect=10 + len(entries) / 2, pad=0.02)


_DRAW: dict[str, Callable[..., None]] = {
    "overview": _overview,
    "time": _time,
    "curves": _curves,
    "classes": _classes,
}
