"""The final fit on all seen classes, and its figures on the test rows."""

import json
import platform
import time
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.errors import NotApplicable
from zslbench.api.learner import Fitted, Learner
from zslbench.protocol.metrics import per_class_accuracy
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import BestClasses, penalty_unit, predict_and_rank
from zslbench.records.schema import Generalised, Outcome


@dataclass(frozen=True)
class Evaluation:
    outcome: Outcome
    predictions: dict[str, NDArray[Any]]  # classes are positions in predictions["classes"]


def evaluate(
    learner: Learner, problem: Problem, for_harmonic: Learner | None = None, seen_penalty: float | None = None
) -> Evaluation:
    """Fit and score on the test rows. Generalised results use `for_harmonic`, the learner tuned for H."""
    start, fitted = time.perf_counter(), learner.fit(problem.task(learner.needs))
    rows, for_harmonic = problem.test_rows(), for_harmonic or learner
    predicted, rank = predict_and_rank(fitted, problem, learner.method.attributes)
    truth, first = problem.class_ids(rows), len(problem.seen)
    predictions = {"classes": np.array(problem.classes.names), "rows": rows, "predicted": predicted}
    predictions |= {"true": truth, "rank": rank}
    diagnostics, generalised, note = _as_json(dict(fitted.diagnostics)), None, ""
    try:
        mixed = _generalised_fit(for_harmonic, problem)
        best = BestClasses.of(mixed, problem, for_harmonic.method.attributes)
    except NotApplicable as reason:
        note = str(reason)
    else:
        curve = best.curve(problem)
        penalty = seen_penalty and seen_penalty * penalty_unit(mixed, problem)
        generalised = Generalised(
            raw=curve.at(0),
            calibrated=None if penalty is None else curve.at(penalty),
            penalty=penalty,
            ausuc=curve.area,
            best_harmonic=curve.best_harmonic,
            curve=curve.thinned(),
        )
        predictions |= {
            "generalised_rows": problem.test_rows(generalised=True),
            "generalised_true": problem.truth(generalised=True),
            "best_seen": best.best_seen,
            "best_unseen": best.best_unseen,
            "gap": best.gap.astype(np.float32),
        }
    constant = f"its predictions are constant: every test row got {problem.classes.names[predicted[0]]!r}"
    outcome = Outcome(
        status="ok",
        accuracy=per_class_accuracy(truth, predicted),
        accuracy_per_image=float(100 * np.mean(truth == predicted)),
        classes=list(problem.unseen.names),
        hits=np.bincount(truth[truth == predicted] - first, minlength=len(problem.unseen)).tolist(),
        counts=np.bincount(truth - first, minlength=len(problem.unseen)).tolist(),
        generalised=generalised,
        generalised_note=note,
        warnings=problem.twin_warnings + ([constant] if np.ptp(predicted) == 0 else []),
        diagnostics=diagnostics,
        fit_seconds=round(time.perf_counter() - start, 3),
        device=problem.device,
        versions=versions(),
    )
    return Evaluation(outcome, predictions)


@cache
def versions() -> dict[str, str]:
    libraries = ("zslbench", "numpy", "scipy", "scikit-learn", "torch", "optuna")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def _generalised_fit(learner: Learner, problem: Problem) -> Fitted:
    if not len(problem.split.test_seen):
        raise NotApplicable("the split holds out no rows of seen classes")
    if not learner.method.scores_seen:
        raise NotApplicable("the method scores unseen classes only")
    return learner.fit(problem.task(learner.needs, generalised=True))


def _as_json(diagnostics: dict[str, Any]) -> dict[str, Any]:
    """Arrays become lists, and NaN becomes null."""
    text = json.dumps(
        diagnostics, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    )
    return json.loads(text, parse_constant=lambda _: None)
