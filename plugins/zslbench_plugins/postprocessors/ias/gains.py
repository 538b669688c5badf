"""The study `ias-gains`: where the gain of a wrapped base comes from, and how large it could be."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from zslbench.api import Finding, Floats, Ints, Lab, Learner, NotApplicable, Scorer, Task, unit_rows
from zslbench_plugins.numerics.attribute_subsets import SHARES, SubsetScorer, kept_count
from zslbench_plugins.numerics.lazy import pd
from zslbench_plugins.postprocessors.ias.masks import masked_order
from zslbench_plugins.postprocessors.ias.soft import SoftIAS, adapted, generated_rows

_NOTE = (
    "Per-class accuracy of each base, and then gains over it. Selection is +ias as validation tunes it. "
    "Weights, offsets and both are +ias-soft held to that choice, so they need not add up. The generator's "
    "classifier takes the nearest mean of the generated rows after whitening, and uses no base. For the "
    "ceilings, half of the labelled test rows replace the generated ones and the other half is scored, "
    "both ways round. A gap means that the base does not allow that change."
)


def gains(lab: Lab) -> Iterator[Finding]:
    """Divides each base's gain into selection, weights and offsets."""
    rows = {entry: _gains_of(lab, entry) for entry in lab.entries}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("base")
    yield Finding("Where the gain comes from", table, _NOTE)


def _gains_of(lab: Lab, entry: str) -> dict[str, float]:
    base, selecting = lab.tuned(entry), lab.tuned(f"{entry}+ias")

    def with_soft(wrapper: SoftIAS) -> float:
        return lab.accuracy(replace(base, wrappers=(*base.wrappers, wrapper)).fit(lab.task))

    def softened(rows: Floats, labels: Ints) -> Scorer:
        return adapted(base.fit(lab.task), rows, labels, lab.task.unseen, "both", lab.task.device)

    measures: dict[str, Callable[[], float]] = {
        "selection": lambda: lab.accuracy(selecting.fit(lab.task)),
        "weights": partial(with_soft, SoftIAS(adapt="weights")),
        "offsets": partial(with_soft, SoftIAS(adapt="offsets")),
        "both": partial(with_soft, SoftIAS(adapt="both")),
        "generator's classifier": lambda: lab.accuracy(_nearest_generated_mean(lab.task, base.seed)),
        "ceiling, selection": partial(_ceiling, lab, partial(_selected, base, lab.task)),
        "ceiling, both": partial(_ceiling, lab, softened),
    }
    found = {"alone": lab.accuracy(base.fit(lab.task))}
    for name, measure in measures.items():
        try:
            found[name] = measure() - found["alone"]
        except NotApplicable:
            found[name] = np.nan
    return found


def _nearest_generated_mean(task: Task, seed: int) -> Scorer:
    (rows, labels), whiten = generated_rows(task, seed), task.transform("whiten")
    means = unit_rows(np.eye(len(task.unseen))[labels].T @ whiten(rows))
    return lambda features, classes: whiten(features) @ means[classes.ids - len(task.seen)].T


def _ceiling(lab: Lab, learn: Callable[[Floats, Ints], Scorer]) -> float:
    rows, labels = lab.task.unlabelled, lab.test_labels
    by_class, predicted = np.argsort(labels, kind="stable"), np.empty_like(labels)
    for known, scored in ((by_class[::2], by_class[1::2]), (by_class[1::2], by_class[::2])):
        predicted[scored] = learn(rows[known], labels[known])(rows[scored], lab.task.unseen).argmax(axis=1)
    return _per_class(predicted, labels)


def _selected(base: Learner, task: Task, rows: Floats, labels: Ints) -> Scorer:
    """The order comes from these rows, and so does the share to keep."""
    found = masked_order(base.fit(task), rows, labels, task.unseen, "relative", task.device)
    if found is None:
        raise NotApplicable("the base does not follow masks")
    order = found[0]
    scorers = (SubsetScorer(base, task, order, kept_count(share, len(order)), False) for share in SHARES)
    return max(scorers, key=lambda scorer: _per_class(scorer(rows, task.unseen).argmax(axis=1), labels))


def _per_class(predicted: Ints, labels: Ints) -> float:
    return float(100 * np.mean([np.mean(predicted[labels == label] == label) for label in np.unique(labels)]))
