"""Adds `--metric` figures to records. They are computed afresh from the predictions, so none is stale."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from zslbench.api.classes import Form
from zslbench.api.method import Scorer
from zslbench.api.metric import Metric, Predictions
from zslbench.catalog.catalog import blaming
from zslbench.engine.device import resolve_device
from zslbench.engine.plan import Run
from zslbench.engine.runner import Runner
from zslbench.engine.workers import InProcess
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import all_scores, predict_and_rank
from zslbench.records.schema import Record


def measured(record: Record, run: Run, runner: Runner, metrics: Mapping[str, Metric]) -> Record:
    figures: dict[str, float | None] = dict.fromkeys(metrics)
    if metrics and record.status == "ok":
        predictions = _predictions(run, runner)
        for name, metric in metrics.items():
            with blaming(f"The metric {name}"):
                figures[name] = value if math.isfinite(value := float(metric(predictions))) else None
    return record.model_copy(update={"metrics": figures})


def _predictions(run: Run, runner: Runner) -> Predictions:
    problem = replace(run.problem, device=resolve_device(run.problem.device))

    @cache
    def refitted() -> tuple[Scorer, Problem, Form]:
        learner = runner.tuned(run, InProcess()).learner(run.seed)
        return learner.fit(problem.task(learner.needs)), problem, learner.method.attributes

    first, kept = len(problem.seen), runner.predictions(run)
    true = problem.truth() - first
    predicted, rank = (kept["predicted"], kept["rank"]) if "rank" in kept else predict_and_rank(*refitted())
    return Predictions(problem.unseen.names, true, predicted - first, rank, lambda: all_scores(*refitted()))
