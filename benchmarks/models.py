"""A fitted model on the unseen classes of CUB and CLINC150: its answers, its examples and its delay."""

import statistics
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import zslbench
from benchmarks.measure import Benchmark, Result, problem_on, timed
from zslbench.api import Dataset, Floats
from zslbench.protocol.metrics import class_weights
from zslbench.protocol.problem import Problem
from zslbench.protocol.twins import occurrence_numbers
from zslbench_plugins.encoders.texts import DEFAULT_MODEL, text_encoder

_SETS = {"CUB": ("resnet_fc1000", "PS", "attributes"), "clinc150": (None, "published", "text")}
_COUNTS, _DRAWS = (1, 2, 4, 8, 16), 5


def _fitted(name: str, entry: str = "auto", **options: Any) -> tuple[zslbench.Model, Problem]:
    """A model of the split's training rows."""
    problem, whole = problem_on(name, *_SETS[name]), zslbench.load_dataset(name, features=_SETS[name][0])
    rows = problem.split.train
    dataset: Dataset = replace(
        whole, features=whole.features[rows], labels=whole.labels[rows], splits=(), held_out=None
    )
    if "unlabelled" in options:
        options["unlabelled"] = problem.features[options["unlabelled"](problem)]
    return zslbench.fit(entry, dataset, **options), problem


def _truth(problem: Problem, rows: Any) -> tuple[Floats, Any]:
    return problem.features[rows], np.array(problem.class_names)[problem.labels[rows]]


def _mean(values: Any, names: Any) -> float:
    """The mean over classes."""
    return float(class_weights(names) @ np.asarray(values, float))


def _accuracy(model: zslbench.Model, problem: Problem, rows: Any) -> float:
    features, names = _truth(problem, rows)
    return 100 * _mean(model.predict(features) == names, names)


def answers(name: str, generalised: bool) -> list[Result]:
    model, problem = _fitted(name, generalised=generalised)
    kinds = {"unseen": problem.split.test_unseen} | ({"seen": problem.split.test_seen} if generalised else {})
    results = []
    for kind, rows in kinds.items():
        features, names = _truth(problem, rows)
        sets = model.predict_set(features, 0.95)
        covered = _mean([true in own for true, own in zip(names, sets, strict=True)], names)
        measured = (
            f"accuracy {_accuracy(model, problem, rows):.1f}; sets for 95% cover {covered:.1%}, with "
            f"{_mean([*map(len, sets)], names):.1f} classes; abstain=0.95 keeps "
            f"{_mean(model.predict(features, abstain=0.95) != 'none', names):.1%}"
        )
        results.append(Result(f"{name}, {kind} classes among {len(model.classes)}", measured))
    return results


def examples(name: str, generalised: bool) -> Result:
    """The mean over draws of the examples. Every count is tested on the same rows."""
    model, problem = _fitted(name, generalised=generalised)
    accuracies = np.zeros(len(_COUNTS) + 1)
    for seed in range(_DRAWS):
        rows = np.random.default_rng(seed).permutation(problem.split.test_unseen)
        (features, names), places = _truth(problem, rows), occurrence_numbers(problem.labels[rows])
        given = ({own: features[(names == own) & (places < k)] for own in set(names)} for k in _COUNTS)
        models = [model, *(model.with_classes(examples=each) for each in given)]
        accuracies += [_accuracy(each, problem, rows[places >= _COUNTS[-1]]) / _DRAWS for each in models]
    work = f"{name}, unseen classes among {len(model.classes)}, with 0, 1, 2, 4, 8 and 16 examples"
    measured = ", ".join(f"{each:.1f}" for each in accuracies)
    return Result(work, measured, "never lower", bool((np.diff(accuracies) >= 0).all()))


def refined(name: str, generalised: bool) -> Result:
    """`+refine` when the unlabelled rows lack every fifth unseen class, and when they are only 20."""

    def others(problem: Problem) -> Any:
        rows = problem.test_rows(generalised)
        return rows[~np.isin(problem.labels[rows], problem.unseen_labels[::5])]

    fit = partial(_fitted, name, generalised=generalised, trials=12)
    base, problem = fit()
    lacking, few = (
        fit("auto+refine", unlabelled=rows)[0] for rows in (others, lambda each: others(each)[:20])
    )
    absent, tested = np.setdiff1d(problem.split.test_unseen, others(problem)), problem.split.test_unseen
    pairs = [
        [_accuracy(each, problem, rows) for each in (own, base)]
        for own, rows in ((lacking, absent), (few, tested))
    ]
    measured = "{:.1f} against {:.1f} on absent classes; {:.1f} against {:.1f} with 20 rows"
    return Result(
        f"auto+refine against auto, {name}, among {len(base.classes)}", measured.format(*np.ravel(pairs))
    )


def delay() -> Result:
    model, encoder = _fitted("clinc150", generalised=True, abstain=0.95)[0], text_encoder(DEFAULT_MODEL)
    texts = [f"please tell me when bus number {number} leaves" for number in range(300)]
    pairs = [(timed(partial(model.predict, text))[1], timed(partial(encoder, [text]))[1]) for text in texts]
    ours, own = (1000 * statistics.median(each) for each in zip(*pairs, strict=True))
    measured = f"{ours / own:.2f}× ({ours:.1f} ms against {own:.1f} ms)"
    return Result(
        "One text among 150 classes, against its encoder", measured, "at most 1.5×", ours <= 1.5 * own
    )


def cost_of_auto(name: str, trials: int, folds: int) -> Result:
    features, split, _ = _SETS[name]
    run = partial(
        zslbench.compare,
        datasets=name,
        features=features,
        splits=split,
        trials=trials,
        folds=folds,
        progress=False,
    )
    run("sae", trials=1, folds=1)  # so that no import is timed
    ours, theirs = (run(entry).seconds.item() for entry in ("auto", "prototype"))
    measured = f"{ours / theirs:.1f}× ({ours:.1f} s against {theirs:.1f} s)"
    work = f"auto against prototype on {name}, {trials} trials and {folds} folds"
    return Result(work, measured, "at most 5×", ours <= 5 * theirs)


SPEED: list[Benchmark] = [
    delay,
    *(partial(cost_of_auto, name, *budget) for name in _SETS for budget in ((12, 1), (50, 3))),
]
ANSWERS: list[Benchmark] = [
    partial(measure, name, generalised)
    for measure in (answers, examples, refined)
    for name in _SETS
    for generalised in (False, True)
]
