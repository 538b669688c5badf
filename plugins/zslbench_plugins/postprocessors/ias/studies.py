"""The IAS paper's studies: first those of the selected attributes, then those of the generated rows.

The former serve any wrapper that reports an `order`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Finding, Floats, InputError, Ints, Lab, Learner, Needs, Scorer, Study, hookimpl
from zslbench_plugins.numerics.attribute_subsets import SHARES, SubsetScorer, attribute_predictor, kept_count
from zslbench_plugins.numerics.lazy import pd
from zslbench_plugins.numerics.neural.coordinates import principal_projection
from zslbench_plugins.numerics.plots import draw_grid, label_accuracy_plot, side_by_side
from zslbench_plugins.postprocessors.ias.gains import gains
from zslbench_plugins.postprocessors.ias.wrapper import IAS, IASScorer, out_of_the_box

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVE_SHARES = sorted({0.05, 0.1, 0.15, 0.25, 0.6, 0.7, 0.9, *SHARES})
_RANDOM_ORDERS = 3
_COMPONENTS = 32
_SHOWN_CLASSES, _SHOWN_ROWS, _SHOWN_ATTRIBUTES = 2, 3, 10


class _Selection(NamedTuple):
    entry: str
    base: Learner
    order: Ints
    size: int
    refit: bool

    @property
    def kept(self) -> Ints:
        return self.order[: self.size]

    def on(self, lab: Lab, columns: Ints) -> Scorer:
        """The base on these attributes, masked or refitted as the entry does it."""
        rest = np.setdiff1d(self.order, columns)
        return SubsetScorer(self.base, lab.task, np.concatenate([columns, rest]), len(columns), self.refit)


def _selections(lab: Lab) -> Iterator[_Selection]:
    for entry in lab.entries:
        learner = lab.tuned(entry)
        found = learner.fit(lab.task).diagnostics
        if not (learner.wrappers and {"order", "kept"} <= found.keys()):
            raise InputError(
                f"This study needs an entry that selects attributes, such as dap+ias, not {entry}."
            )
        order, refit = np.array(found["order"]), found.get("refit", True)
        yield _Selection(entry, learner.base, order, len(found["kept"]), refit)


def curve(lab: Lab) -> Iterator[Finding]:
    """Accuracy against the number of attributes, for the selected and for random orders (Fig. 6)."""
    summary = []
    for selection in _selections(lab):
        total, rng = len(selection.order), np.random.default_rng(0)
        counts = sorted({selection.size, *(kept_count(share, total) for share in _CURVE_SHARES)})
        orders = [selection.order, *(rng.permutation(total) for _ in range(_RANDOM_ORDERS))]
        selected, *random = (
            [lab.accuracy(selection.on(lab, order[:count])) for count in counts] for order in orders
        )
        band = {"random, least": np.min(random, axis=0), "random, most": np.max(random, axis=0)}
        table = pd.DataFrame({"attributes": counts, "selected": selected, **band})
        note = f"Per-class accuracy. The band spans {_RANDOM_ORDERS} random orders."
        draw = partial(_draw_curve, table, selection.size)
        yield Finding(f"{selection.entry}: accuracy against the number of attributes", table, note, draw)
        honest, peak = selected[counts.index(selection.size)], int(np.argmax(selected))
        gains = (honest - selected[-1], counts[peak], selected[peak] - selected[-1])
        summary.append((selection.entry, selected[-1], selection.size, *gains))
    columns = ["entry", "all attributes", "kept", "gain", "kept, oracle", "gain, oracle"]
    note = "The oracle takes the peak of the test curve, which no honest run can know."
    yield Finding("The honest gain and the oracle's", pd.DataFrame(summary, columns=columns), note)


def _draw_curve(table: pd.DataFrame, kept: int, figure: Figure) -> None:
    axes, counts = figure.subplots(), table["attributes"]
    least, most = table["random, least"], table["random, most"]
    axes.fill_between(counts, least, most, color="0.8", label="random orders")
    axes.plot(counts, table["selected"], marker="o", label="selected")
    axes.axvline(kept, color="black", linestyle=":", label="kept by the entry")
    label_accuracy_plot(axes, "Attributes")


def confusion(lab: Lab) -> Iterator[Finding]:
    """Confusion matrices with all, the kept and the dropped attributes (Fig. 7)."""
    names = lab.task.unseen.names
    true, predicted = pd.Index(names, name="true class"), pd.Index(names, name="predicted")
    for selection in _selections(lab):
        dropped = selection.order[selection.size :]
        for name, columns in {"all": selection.order, "kept": selection.kept, "dropped": dropped}.items():
            if not len(columns):
                continue
            counts = np.zeros((len(names), len(names)))
            np.add.at(counts, (lab.test_labels, lab.scores(selection.on(lab, columns)).argmax(axis=1)), 1)
            shares = 100 * counts / counts.sum(axis=1, keepdims=True)
            table = pd.DataFrame(shares, true, predicted)
            title = f"{selection.entry}: {name} attributes ({len(columns)})"
            note = f"Per-class accuracy {shares.diagonal().mean():.1f}%. Each row sums to 100."
            yield Finding(title, table, note, partial(draw_grid, table, "% of the class's rows"))


def overlap(lab: Lab) -> Iterator[Finding]:
    """The attributes that each entry keeps, and how many they have in common (Fig. 8 and Table 5)."""
    names = pd.Index(lab.task.seen.columns, name="attribute")
    kept = {each.entry: np.isin(np.arange(len(names)), each.kept) for each in _selections(lab)}
    table = pd.DataFrame(kept, names).astype(int)
    ranked = table[table.any(axis=1)].assign(entries=table.sum(axis=1))
    ranked = ranked.sort_values("entries", ascending=False, kind="stable")
    yield Finding("The kept attributes", ranked, "1 is kept.", partial(draw_grid, table.T, ""))
    groups = [table[list(group)] for group in dict.fromkeys([*combinations(kept, 2), tuple(kept)])]
    rows = [(", ".join(each), each.all(axis=1).sum(), len(names) * each.mean().prod()) for each in groups]
    shared = pd.DataFrame(rows, columns=["entries", "kept by all of them", "by chance"])
    yield Finding("Overlap", shared, "Chance is the mean overlap of random subsets of the same sizes.")


def bound(lab: Lab) -> Iterator[Finding]:
    """Theorem 1's bound on the error, before and after selection."""
    task = lab.task.in_form("binary")
    codes = task.unseen.vectors
    predicted = attribute_predictor(task, task.seen.vectors)(task.unlabelled) > 0.5
    subsets = {"all": np.arange(codes.shape[1])} | {each.entry: each.kept for each in _selections(lab)}
    rows = [
        (name, len(columns), *theorem_1(codes[:, columns], predicted[:, columns], lab.test_labels))
        for name, columns in subsets.items()
    ]
    table = pd.DataFrame(rows, columns=["attributes", "N", "τ", "mean attribute error", "bound", "error"])
    note = (
        "τ is the least Hamming distance between two unseen classes' binary attributes. A ridge classifier "
        "predicts each attribute of the test rows, and the nearest code gives the class. The bound on that "
        "rule's error rate is 2·N·(mean attribute error)/τ, and says nothing unless it is below 1."
    )
    yield Finding("Theorem 1's bound, before and after selection", table, note)


def theorem_1(codes: Floats, predicted: NDArray[np.bool_], labels: Ints) -> tuple[int, float, float, float]:
    """τ, B̄, the bound of Eq. 11, and the error rate that it bounds."""

    def hamming(left: Floats, right: Floats) -> Floats:
        return left @ (1 - right.T) + (1 - left) @ right.T

    attributes, distances = codes.shape[1], hamming(predicted * 1.0, codes)
    tau = int(hamming(codes, codes)[np.triu_indices(len(codes), 1)].min(initial=attributes))
    mean_error = distances[np.arange(len(labels)), labels].mean() / attributes
    limit = 2 * attributes * mean_error / tau if tau else np.inf
    return tau, mean_error, limit, np.mean(distances.argmin(axis=1) != labels)


def _generated(lab: Lab) -> tuple[Floats, Ints]:
    """The rows that the first entry selected on. They do not depend on its base."""
    learner = lab.tuned(lab.entries[0])
    wrapper, scorer = learner.parts[-1], learner.fit(lab.task).scorer
    if not (isinstance(wrapper, IAS) and isinstance(scorer, IASScorer)):
        raise InputError(f"This study needs an entry that ends in +ias, not {lab.entries[0]}.")
    return out_of_the_box(lab.task.limited_to(Needs.UNSEEN_CLASSES), scorer.seed, wrapper.generator)


def sample_map(lab: Lab) -> Iterator[Finding]:
    """A t-SNE view of the generated rows beside the test rows (Fig. 4)."""
    groups = {"generated rows": _generated(lab), "test rows": (lab.task.unlabelled, lab.test_labels)}
    yield side_by_side("Generated rows and test rows", groups, lab.task.unseen.names)


def gaussian_distances(first: Floats, second: Floats) -> dict[str, float]:
    """The closed forms for the Gaussians fitted to two sets of rows. KL is from the first to the second."""
    gap = first.mean(axis=0, dtype=np.float64) - second.mean(axis=0, dtype=np.float64)
    one, two = (np.cov(rows.T) + 1e-6 * np.eye(len(gap)) for rows in (first, second))
    middle = (one + two) / 2
    log_one, log_two, log_middle = (np.linalg.slogdet(matrix).logabsdet for matrix in (one, two, middle))
    root_trace = np.sqrt(np.abs(np.linalg.eigvals(one @ two))).sum()
    kl = (np.trace(np.linalg.solve(two, one + np.outer(gap, gap))) - len(gap) + log_two - log_one) / 2
    of_means, of_shapes = gap @ np.linalg.solve(middle, gap) / 8, (log_middle - (log_one + log_two) / 2) / 2
    bhattacharyya = max(of_means + of_shapes, 0)
    return {
        "Wasserstein-2": np.sqrt(max(gap @ gap + np.trace(one + two) - 2 * root_trace, 0)),
        "Kullback-Leibler": kl,
        "Hellinger": np.sqrt(1 - np.exp(-bhattacharyya)),
        "Bhattacharyya": bhattacharyya,
    }


def distances(lab: Lab) -> Iterator[Finding]:
    """Distances between the distributions of generated, seen and unseen rows (Table 4)."""
    project = principal_projection(lab.task.features, _COMPONENTS)
    generated, unseen, seen = map(project, (_generated(lab)[0], lab.task.unlabelled, lab.task.features))
    columns = {
        "generated ~ unseen": gaussian_distances(generated, unseen),
        "generated ~ seen": gaussian_distances(generated, seen),
        "seen ~ unseen": gaussian_distances(seen, unseen),
    }
    note = (
        f"Closed forms between Gaussians fitted to each set of rows, on the training rows' first "
        f"{_COMPONENTS} principal components, scaled to a mean variance of 1. The paper names no estimator, "
        "so only the order within a row can be compared with its table."
    )
    yield Finding("Distances between the distributions", pd.DataFrame(columns).rename_axis("distance"), note)


def predicted_attributes(lab: Lab) -> Iterator[Finding]:
    """The attributes that are predicted for generated rows, beside the true ones (Fig. 5)."""
    task, (rows, labels) = lab.task.in_form("binary"), _generated(lab)
    bits, predict = task.unseen.vectors.astype(int), attribute_predictor(task, task.seen.vectors)
    generated, real = ((predict(each) > 0.5).astype(int) for each in (rows, task.unlabelled))
    shown = np.argsort(-np.ptp(bits[:_SHOWN_CLASSES], axis=0), kind="stable")  # those that differ come first
    examples = {}
    for label, name in enumerate(task.unseen.names[:_SHOWN_CLASSES]):
        examples[f"{name}: true"] = bits[label]
        for number, row in enumerate(generated[labels == label][:_SHOWN_ROWS], 1):
            examples[f"{name}: {number}"] = row
    table = pd.DataFrame(examples, pd.Index(task.seen.columns, name="attribute"))
    note = "Binary attributes that a ridge classifier of the seen classes finds in generated rows."
    yield Finding("Attributes of generated rows", table.iloc[shown[:_SHOWN_ATTRIBUTES]], note)
    agreement = []
    for label, name in enumerate(task.unseen.names):
        found = generated[labels == label], real[lab.test_labels == label]
        agreement.append((name, *(100 * np.mean(each == bits[label]) for each in found)))
    table = pd.DataFrame(agreement, columns=["class", "generated rows", "test rows"])
    in_generated, in_test = table.mean(numeric_only=True)
    note = f"Percent of attributes right: {in_generated:.1f} in generated rows, {in_test:.1f} in real."
    yield Finding("Agreement with the class's attributes", table, note)


@hookimpl
def zslbench_studies() -> dict[str, Study]:
    return {
        "ias-gains": gains,
        "ias-curve": curve,
        "ias-confusion": confusion,
        "ias-overlap": overlap,
        "ias-bound": bound,
        "ias-map": sample_map,
        "ias-distances": distances,
        "ias-attributes": predicted_attributes,
    }
