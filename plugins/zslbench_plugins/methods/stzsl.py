"""STZSL: zero-shot learning with transferred samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Ints,
    Method,
    Needs,
    NonNegative,
    Positive,
    Preprocessing,
    Task,
    hookimpl,
)
from zslbench_plugins.numerics import transferability as transfer
from zslbench_plugins.numerics.robust_svm import fit_robust_svms, flip_probability
from zslbench_plugins.numerics.sample_kernels import (
    SampleKernel,
    heat_expansion,
    mean_distance,
    product,
    squared_lengths,
)
from zslbench_plugins.numerics.sample_selection import Pool, rank_samples

# Samples per unseen class: a number, or a size that follows the data's.
Amount: TypeAlias = Count | Literal["few", "some", "many"]
_FACTORS = {"few": 0.5, "some": 1.0, "many": 2.0}
X: dict[str, Any] = dict(eq3="all", stop=0.02)


class Picks(NamedTuple):
    """Transferred samples, a row per unseen class: their positions in the pool, and their p."""

    rows: Ints
    transferability: Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    """The one-step classifiers (Eq. 16). They look a class up by its id, and never read its descriptor."""

    first_id: int
    weights: Floats  # features × classes; or support vectors × classes if there are `centres`
    bias: Floats
    centres: Floats | None
    width: float
    device: str
    source: Picks
    diagnostics: dict[str, Any]

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.outputs(features)[:, classes.ids - self.first_id]

    def outputs(self, features: Floats) -> Floats:
        if self.centres is None:
            return product(features, self.weights, self.device) + self.bias
        return heat_expansion(features, self.centres, self.weights, self.width, self.device) + self.bias


@dataclass(frozen=True)
class STZSL(Method):
    """Gives seen classes' samples the labels of the unseen classes they resemble, and trains SVMs on them."""

    citation = "Guo, Ding, Han and Gao, IEEE TIP 2017"
    fidelity = Fidelity.DEPARTS
    needs = Needs.UNSEEN_CLASSES
    stochastic = False
    scores_seen = False
    space = [{"ridge": [1.0, 10.0], "m_s": ["some", "few"]}, {"c": [0.3]}, {"beta": [0.3]}]

    preprocess: Preprocessing = "center"
    ridge: Positive = 1.0
    class_map: Literal["whitened", "identity"] = "whitened"
    beta: NonNegative = 0.0
    m_s: Amount = "some"
    c: Positive = 2.0
    robust: bool = True
    kernel: Literal["linear", "rbf"] = "linear"
    decision: Literal["expected", "paper"] = "expected"

    def fit(self, task: Task, rng: np.random.Generator) -> Classifier:
        return self._inductive(task.limited_to(Needs.UNSEEN_CLASSES))

    def _inductive(self, task: Task) -> Classifier:
        def train() -> Classifier:
            p = task.memo(("stzsl p", self.ridge, self.class_map), lambda: self._transferability(task)[0])
            return self._train(task, self._select(task, task.features, p, self._source_count(task)))

        settings = {name: getattr(self, name) for name in STZSL.__dataclass_fields__ if name in vars(self)}
        return task.memo(("stzsl", *settings.items()), train)

    def _transferability(self, task: Task, previous: Any = None) -> list[Floats]:
        """p of the source samples (Eq. 5 or 7) and, when refining `previous`, of the target samples."""
        pools = [task.features] if previous is None else [task.features, task.unlabelled]
        if task.seen.has_vectors or self.class_map == "whitened":
            whiten = self.class_map == "whitened"
            space = task.memo(("stzsl classes", whiten), lambda: transfer.class_space(task, whiten))
            if previous is None:
                projection = transfer.projection(task, self.ridge, space)
            else:
                projection = transfer.refined_projection(task, self.ridge, space, *previous[1:])
            logs = [transfer.gaussian_log_density(rows, projection, space, task.device) for rows in pools]
        else:
            regression, graph = transfer.seen_regression(task, self.ridge), task.unseen.similarity(task.seen)
            outputs = [2 * product(rows, regression, task.device) - 1 for rows in pools]
            if previous is not None:
                graph = np.hstack([graph, task.unseen.similarity(task.unseen)])
                outputs = [
                    np.hstack([o, previous[0].outputs(x)]) for o, x in zip(outputs, pools, strict=True)
                ]
            logs = [transfer.graph_log_probability(part, graph) for part in outputs]
        return [transfer.transferability(part) for part in logs]

    def _source_count(self, task: Task) -> int:
        rows = len(task.features)
        return _count(self.m_s, min(2 * rows / len(task.seen), rows / 25, 500))

    def _select(self, task: Task, pool: Floats, p: Floats, count: int) -> Picks:
        """Eq. 10."""
        rankings = rank_samples(Pool(pool, _width(task), task.device), p, self.beta, count)
        rows = np.stack([ranking.top for ranking in rankings])
        return Picks(rows, np.take_along_axis(p, rows, axis=1))

    def _train(self, task: Task, source: Picks, target: Picks | None = None) -> Classifier:
        """Eq. 18 to 20."""
        parts = [_pseudo_labelled(task.features, source)]
        if target is not None:
            parts.append(_pseudo_labelled(task.unlabelled, target))
        points, positive, p = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        theta = flip_probability(p, 5) * (positive & self.robust)
        linear = self.kernel == "linear"
        scale = float(np.sqrt(squared_lengths(points).mean())) or 1.0 if linear else 1.0
        points /= scale
        kernel = SampleKernel(points, None if linear else _width(task), task.device)
        machines = fit_robust_svms(kernel, positive, theta, self.c)
        weights = (machines.expected if self.decision == "expected" else machines.signed).astype(np.float32)
        bias = (machines.bias * (self.decision == "expected")).astype(np.float32)
        used = weights.any(axis=1)
        centres, weights = points[used], weights[used]
        return Classifier(
            first_id=int(task.unseen.ids[0]),
            weights=product(centres.T, weights, task.device) / scale if linear else weights,
            bias=bias,
            centres=None if linear else centres,
            width=_width(task),
            device=task.device,
            source=source,
            diagnostics={"m_s": source.rows.shape[1]},
        )


@dataclass(frozen=True)
class TransductiveSTZSL(STZSL):
    """STZSL refined on the unlabelled test rows (Algorithm 2)."""

    needs = Needs.TRANSDUCTIVE

    m_t: Amount = "some"
    rounds: Count = 3

    def fit(self, task: Task, rng: np.random.Generator) -> Classifier:
        *_, last = self.refinements(task)
        return last

    def refinements(self, task: Task) -> Iterator[Classifier]:
        """The inductive classifier, then that of each round."""
        inductive = task.limited_to(Needs.UNSEEN_CLASSES)
        model = self._inductive(inductive)
        yield model
        rows = task.unlabelled
        count = _count(self.m_t, min(len(rows) / len(task.unseen) / 2, 500))
        space = transfer.class_space(task, self.class_map == "whitened")
        p = transfer.transferability(
            transfer.gaussian_log_density(rows, transfer.projection(task, self.ridge, space), space, "cpu")
        )
        labels = model.outputs(rows).argmax(axis=1)
        for _ in range(self.rounds):
            w = p[labels, np.arange(len(rows))]
            if X["eq3"] == "one":
                w = np.ones(len(rows))
            source_p, p = self._transferability(task, (model, rows, labels, w))
            source = self._select(task, task.features, source_p, self._source_count(task))
            model = self._train(task, source, self._select(task, rows, p, count))
            before, labels = labels, model.outputs(rows).argmax(axis=1)
            model = replace(model, diagnostics={"changed": float(np.mean(before != labels))})
            yield model
            if np.mean(before != labels) < X["stop"]:
                return


def _count(amount: Amount, some: float) -> int:
    return max(1, round(_FACTORS[amount] * some)) if isinstance(amount, str) else amount


def _width(task: Task) -> float:
    return task.feature_memo("mean distance", lambda: mean_distance(task.features))


def _pseudo_labelled(pool: Floats, picks: Picks) -> tuple[Floats, Any, Floats]:
    """The distinct transferred rows, whether each is a positive of each class, and if so its p."""
    distinct, positions = np.unique(picks.rows, return_inverse=True)
    cells = positions.reshape(picks.rows.shape), np.arange(len(picks.rows))[:, None]
    positive, p = np.zeros((len(distinct), len(picks.rows)), bool), np.zeros((len(distinct), len(picks.rows)))
    positive[cells], p[cells] = True, picks.transferability
    return pool[distinct], positive, p


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"stzsl": STZSL, "stzsl-t": TransductiveSTZSL}
