"""The STZSL paper's studies that are not sweeps of one setting."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zslbench.api import Classes, Finding, Fitted, Floats, InputError, Lab, Study, Task, hookimpl
from zslbench_plugins.methods.stzsl.classifier import Classifier
from zslbench_plugins.methods.stzsl.method import STZSL, TransductiveSTZSL
from zslbench_plugins.numerics.lazy import pd
from zslbench_plugins.numerics.plots import draw_grid, label_accuracy_plot, side_by_side

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROUNDS, _LENDERS = 6, 3


class _Subject(NamedTuple):
    """A tuned entry, with the task as its method sees it."""

    entry: str
    method: STZSL
    task: Task
    fitted: Fitted
    model: Classifier


def _subjects(lab: Lab, kind: type[STZSL] = STZSL) -> Iterator[_Subject]:
    for entry in lab.entries:
        learner = lab.tuned(entry)
        method, fitted = learner.method, learner.fit(lab.task)
        if not (isinstance(method, kind) and isinstance(fitted.scorer, Classifier)):
            names = "stzsl or stzsl-t" if kind is STZSL else "stzsl-t"
            raise InputError(f"This study needs {names} with no wrapper, not {entry}.")
        task = lab.task.limited_to(method.needs).preprocessed(method.preprocess).in_form(method.attributes)
        yield _Subject(entry, method, task, fitted, fitted.scorer)


def rounds(lab: Lab) -> Iterator[Finding]:
    """Accuracy after each round of refinement (Fig. 11)."""
    rows = []
    for entry, method, task, fitted, final in _subjects(lab, TransductiveSTZSL):
        assert isinstance(method, TransductiveSTZSL)
        for number, model in enumerate(islice(method.refinements(task), _ROUNDS + 1)):
            accuracy = lab.accuracy(Fitted(model, fitted.transform, fitted.form))
            changed = 100 * model.changes[-1] if number else np.nan
            rows.append((entry, number, accuracy, changed, number == len(final.changes)))
    table = pd.DataFrame(rows, columns=["entry", "round", "accuracy", "labels changed, %", "stops here"])
    note = "Round 0 is the inductive start. The method stops by the share of labels changed, not by accuracy."
    yield Finding("Accuracy by round of refinement", table, note, partial(_draw_rounds, table))


def _draw_rounds(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    for entry, rows in table.groupby("entry", sort=False):
        axes.plot("round", "accuracy", data=rows, marker="o", label=entry)
    axes.plot("round", "accuracy", "k*", data=table[table["stops here"]], markersize=13, label="stops here")
    label_accuracy_plot(axes, "Round")


def lenders(lab: Lab) -> Iterator[Finding]:
    """Which seen classes lend their samples to each unseen class (Fig. 3)."""
    for entry, _, task, _, model in _subjects(lab):
        counts = [np.bincount(task.labels[rows], minlength=len(task.seen)) for rows in model.borrowed]
        shares = pd.DataFrame(
            [100 * own / max(own.sum(), 1) for own in counts],
            pd.Index(task.unseen.names, name="unseen class"),
            pd.Index(task.seen.names, name="seen class"),
        )
        leading = {
            name: ", ".join(f"{seen} {share:.0f}%" for seen, share in row[row > 0].nlargest(_LENDERS).items())
            for name, row in shares.iterrows()
        }
        table = pd.DataFrame(leading.items(), columns=["unseen class", "borrows most from"])
        note = f"Shares of each class's {model.diagnostics['m_s']} transferred source samples."
        draw = partial(draw_grid, shares, "% of the transferred samples")
        yield Finding(f"{entry}: which seen classes lend samples", table, note, draw)


def sample_map(lab: Lab) -> Iterator[Finding]:
    """A t-SNE view of the transferred samples beside the test rows (Fig. 4)."""
    for entry, _, task, fitted, model in _subjects(lab):
        borrowers = np.repeat(np.arange(len(task.unseen)), [len(rows) for rows in model.borrowed])
        groups = {
            "transferred samples": (task.features[np.concatenate(model.borrowed)], borrowers),
            "test rows": (fitted.transform(lab.task.unlabelled), lab.test_labels),
        }
        yield side_by_side(f"{entry}: transferred samples and test rows", groups, task.unseen.names)


def one_step_against_two(lab: Lab) -> Iterator[Finding]:
    """The paper's main claim: SVMs on transferred samples beat the projection that chose those samples."""
    rows = [(each.entry, lab.accuracy(_two_step(each)), lab.accuracy(each.fitted)) for each in _subjects(lab)]
    note = "Per-class accuracy. Two-step takes the likeliest class under the entry's Eq. 5 or 7."
    yield Finding("One step against two", pd.DataFrame(rows, columns=["entry", "two-step", "one-step"]), note)


def _two_step(subject: _Subject) -> Fitted:
    entry, method, task, fitted, _ = subject
    if isinstance(method, TransductiveSTZSL):
        raise InputError(f"This study needs stzsl, not {entry}, whose projection changes with each round.")
    measure = method.measure(task)

    def score(features: Floats, classes: Classes) -> Floats:
        return measure.log_probability(features)[classes.ids - len(task.seen)].T

    return Fitted(score, fitted.transform, fitted.form)


def rivals(lab: Lab) -> Iterator[Finding]:
    """The entries' accuracies on one set of features (Tables I and II)."""
    rows = [(entry, lab.accuracy(lab.tuned(entry).fit(lab.task))) for entry in lab.entries]
    note = "Per-class accuracy, with each entry tuned on validation classes."
    yield Finding("One-step and two-step methods", pd.DataFrame(rows, columns=["entry", "accuracy"]), note)


@hookimpl
def zslbench_studies() -> dict[str, Study]:
    return {
        "stzsl-rounds": rounds,
        "stzsl-lenders": lenders,
        "stzsl-map": sample_map,
        "stzsl-steps": one_step_against_two,
        "stzsl-rivals": rivals,
    }
