"""Adds `--metric` figures to records. They are computed afresh from the predictions, so none is stale."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import scipy

from zslbench.api.arrays import Floats
from zslbench.api.classes import Form
from zslbench.api.method import Scorer
from zslbench.api.metric import Metric, Predictions, Scope
from zslbench.catalog.catalog import blaming
from zslbench.engine.device import resolve_device
from zslbench.engine.plan import Run
from zslbench.engine.runner import Runner
from zslbench.engine.tuner import Tuned
from zslbench.engine.workers import InProcess
from zslbench.protocol.confidence import Confidence, Scale, scored_folds, without_half
from zslbench.protocol.metrics import class_weights
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import all_scores, checked_scores, predict_and_rank
from zslbench.records.schema import Record


def measured(record: Record, run: Run, runner: Runner, metrics: Mapping[str, Metric]) -> Record:
    figures: dict[str, float | None] = dict.fromkeys(metrics)
    if metrics and record.status == "ok":
        predictions = _predictions(run, runner, record.generalised is not None)
        for name, metric in metrics.items():
            with blaming(f"The metric {name}"):
                figures[name] = value if math.isfinite(value := float(metric(predictions))) else None
    return record.model_copy(update={"metrics": figures})


def _predictions(run: Run, runner: Runner, generalised: bool) -> Predictions:
    problem = replace(run.problem, device=resolve_device(run.problem.device))

    @cache
    def tuned() -> Tuned:
        return runner.tuned(run, InProcess())

    @cache
    def refitted() -> tuple[Scorer, Problem, Form]:
        learner = tuned().learner(run.seed)
        return learner.fit(problem.task(learner.needs)), problem, learner.method.attributes

    def calibrated(generalised: bool) -> tuple[Confidence, Callable[[Floats], Floats]] | None:
        """The calibration, and a function from rows to the candidates' logits."""
        learner, classes = (
            tuned().learner(run.seed, generalised),
            problem.classes if generalised else problem.unseen,
        )
        if not (confidence := Confidence.of(scored_folds(learner, problem, run.protocol.folds, generalised))):
            return None
        scorer = learner.fit(problem.task(learner.needs, generalised))
        scale, is_new = Scale.of(learner, scorer, problem, generalised), classes.ids >= len(problem.seen)
        return confidence, lambda rows: confidence.logits(
            scale(checked_scores(scorer, rows, classes)), is_new
        )

    def probabilities() -> Floats | None:
        found = calibrated(generalised=False)
        return found and scipy.special.softmax(found[1](problem.rows(problem.test_rows())), axis=1)

    def scope() -> Scope | None:
        if not (found := calibrated(generalised)):
            return None
        (confidence, logits), true = found, problem.truth(generalised)
        inside, weights = logits(problem.rows(problem.test_rows(generalised))), class_weights(true)
        if (rows := run.case.out_of_scope()) is not None:
            values = np.r_[confidence.scope(inside), confidence.scope(logits(rows))]
            return Scope(values, np.arange(len(values)) < len(true), np.r_[weights, np.ones(len(rows))])
        ids = (problem.classes if generalised else problem.unseen).ids
        kept = without_half(ids >= len(problem.seen))
        return Scope(confidence.scope(inside[:, kept]), np.isin(true, ids[kept]), weights)

    first, kept = len(problem.seen), runner.predictions(run)
    true = problem.truth() - first
    predicted, rank = (kept["predicted"], kept["rank"]) if "rank" in kept else predict_and_rank(*refitted())
    lazy = (lambda: all_scores(*refitted())), probabilities, scope
    return Predictions(problem.unseen.names, true, predicted - first, rank, *lazy)
