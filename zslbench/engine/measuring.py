"""Adds `--metric` figures to records. They are computed afresh from the predictions, so none is stale."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from zslbench.api.arrays import Floats
from zslbench.api.metric import Metric, Predictions
from zslbench.catalog.catalog import blaming
from zslbench.engine.device import resolve_device
from zslbench.engine.plan import Run
from zslbench.engine.runner import Runner
from zslbench.engine.workers import InProcess
from zslbench.protocol.scoring import all_scores, ranks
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
    def scores() -> Floats:
        learner = runner.tuned(run, InProcess()).learner(run.seed)
        return all_scores(learner.fit(problem.task(learner.needs)), problem)

    first, kept = len(problem.seen), runner.predictions(run)
    true = problem.class_ids(problem.test_rows()) - first
    if "rank" in kept:
        return Predictions(problem.unseen.names, true, kept["predicted"] - first, kept["rank"], scores)
    return Predictions(problem.unseen.names, true, scores().argmax(axis=1), ranks(scores(), true), scores)
