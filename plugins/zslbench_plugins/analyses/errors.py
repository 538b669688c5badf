"""Studies of errors: an entry's confusion matrix, and the classes on which two entries differ."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zslbench.api import Finding, Floats, InputError, Ints, Lab, Study, hookimpl
from zslbench_plugins.numerics.lazy import pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAIRS, _CLASSES, _LABELLED = 15, 20, 60


def confusion(lab: Lab) -> Iterator[Finding]:
    """Each entry's confusion matrix on the unseen classes, and its most confused pairs."""
    names = np.array(lab.task.unseen.names)
    for entry in lab.entries:
        counts = _counts(lab, entry)
        shares = _percent_of_rows(counts)
        matrix = pd.DataFrame(counts, pd.Index(names, name="true class"), names)
        note = "Test rows, by true class (rows) and predicted class (columns)."
        yield Finding(f"Confusion of {entry}", matrix, note, partial(_draw_matrix, shares, names.tolist()))

        true, taken = np.nonzero(counts * (1 - np.eye(len(names), dtype=int)))
        worst = np.argsort(-shares[true, taken], kind="stable")[:_PAIRS]
        true, taken = true[worst], taken[worst]
        pairs = {"true class": names[true], "taken for": names[taken], "rows": counts[true, taken]}
        pairs |= {"% of the class": shares[true, taken], "% the other way": shares[taken, true]}
        yield Finding(f"The most confused pairs of {entry}", pd.DataFrame(pairs))


def differences(lab: Lab) -> Iterator[Finding]:
    """The classes on which the first entry differs most from each of the others."""
    first, *others = lab.entries
    if not others:
        raise InputError("This study compares entries, so give --method at least twice.")
    accuracies = pd.DataFrame(
        {entry: _percent_of_rows(_counts(lab, entry)).diagonal() for entry in lab.entries},
        pd.Index(lab.task.unseen.names, name="class"),
    ).iloc[np.unique(lab.test_labels)]
    for other in others:
        table = accuracies[[first, other]].assign(difference=accuracies[first] - accuracies[other])
        table = table.sort_values("difference", key=abs, ascending=False, kind="stable")
        lead = table["difference"]
        note = (
            f"Accuracy in percent. {first} is ahead on {(lead > 0).sum()} classes, and behind on "
            f"{(lead < 0).sum()} of the {len(lead)}."
        )
        draw = partial(_draw_leads, lead[:_CLASSES].sort_values(), f"{first} minus {other}, in points")
        yield Finding(f"{first} against {other}", table[:_CLASSES], note, draw)


def _counts(lab: Lab, entry: str) -> Ints:
    predicted, size = lab.scores(lab.tuned(entry).fit(lab.task)).argmax(axis=1), len(lab.task.unseen)
    return np.bincount(lab.test_labels * size + predicted, minlength=size**2).reshape(size, size)


def _percent_of_rows(counts: Ints) -> Floats:
    return 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _draw_matrix(shares: Floats, names: list[str], figure: Figure) -> None:
    side = float(np.clip(3.5 + len(names) / 8, 6, 10))
    figure.set_size_inches(side + 1, side)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(image, label="% of the true class", shrink=0.7)
    if len(names) <= _LABELLED:
        labels, size = [name[:28] for name in names], 9 if len(names) <= 20 else 6
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=size)
        axes.set_yticks(range(len(names)), labels, fontsize=size)
    axes.set(xlabel="Predicted class", ylabel="True class")


def _draw_leads(leads: pd.Series, label: str, figure: Figure) -> None:
    axes = figure.subplots()
    colours = ["tab:blue" if lead > 0 else "tab:orange" for lead in leads]
    axes.barh(range(len(leads)), leads, color=colours, tick_label=[name[:40] for name in leads.index])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xlabel(label)


@hookimpl
def zslbench_studies() -> dict[str, Study]:
    return {"confusion": confusion, "differences": differences}
