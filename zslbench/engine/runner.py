"""Takes one run through tuning and evaluation to its record."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from zslbench.api.errors import InputError
from zslbench.api.learner import Learner
from zslbench.api.method import Tunable
from zslbench.api.task import Needs
from zslbench.catalog.entries import Entry, learner_of
from zslbench.engine import steps
from zslbench.engine.plan import Run
from zslbench.engine.steps import Stopped
from zslbench.engine.workers import Worker
from zslbench.records.schema import Part, Record, Tuning
from zslbench.records.store import Store

_SIGHTS = {Needs.UNSEEN_CLASSES: "unseen classes", Needs.TEST_ROWS: "test rows"}


@dataclass
class Runner:
    store: Store | None = None
    timeout: float | None = None
    stopping: bool = False  # set on Ctrl-C: what a killed worker reports is then not a result
    _tunings: dict[str, Tuning | Stopped] = field(default_factory=dict)

    def stored(self, run: Run) -> Record | None:
        """The finished record of this run, under the names typed today. Failures are tried again."""
        record = self.store.record(run.key) if self.store and run.entry.cacheable else None
        if record is None or record.status == "failed":
            return None
        names = {
            "method": run.entry.label,
            "base": run.entry.base_label,
            "dataset": run.case.fields["dataset"],
        }
        return record.model_copy(update=names | {"features": run.case.fields["features"]})

    def perform(self, run: Run, worker: Worker) -> Record:
        left = self.timeout

        def call(step: Callable[..., Any], *arguments: Any) -> Any:
            """Only time spent working counts against the timeout, not waiting for a worker to start."""
            nonlocal left
            assert run.case.problem is not None
            result = worker.call(step, run.case.problem, *arguments, timeout=left)
            if left is not None and isinstance(result, Tuning):
                left -= result.seconds
            return result

        if run.failure:
            return _record(run, [], Stopped("failed", run.failure), {})
        tunings, stopped = self._tune(run, call)
        result = stopped or call(steps.finish, _learner(run, tunings), tunings[-1].seen_penalty)
        if isinstance(result, Stopped):
            record, predictions = _record(run, tunings, result, {}), {}
        else:
            record, predictions = _record(run, tunings, None, result.figures), result.predictions
        if self.store and not self.stopping:
            self.store.put_record(record, predictions)
        return record

    def tuned(self, run: Run) -> tuple[Learner, list[Tuning]]:
        """The run's learner, tuned in this process, for use outside a comparison."""
        if run.failure or run.case.problem is None:
            raise InputError(run.failure)
        problem = run.case.problem
        tunings, stopped = self._tune(run, lambda step, *rest: steps.attempt(step, problem, *rest))
        if stopped:
            raise InputError(f"{run.entry.label}: {stopped.status}: {stopped.reason}")
        return _learner(run, tunings), tunings

    def _tune(self, run: Run, call: Callable[..., Any]) -> tuple[list[Tuning], Stopped | None]:
        """Each stage in turn, on top of the settings chosen for those before it."""
        tunings: list[Tuning] = []
        for depth, stage in enumerate(run.entry.stages, 1):
            key, store = run.tuning_key(depth), self.store
            if not all(earlier.source for earlier in run.entry.stages[:depth]):
                # Without a source, only the class itself tells two plugins of one name apart.
                key, store = (
                    key + str([id(type(earlier.default)) for earlier in run.entry.stages[:depth]]),
                    None,
                )
            tuning = self._tunings.get(key) or (store.tuning(key) if store else None)
            if tuning is None:
                chosen = _parts(run, tunings)
                candidates = [learner_of([*chosen, part]) for part in stage.candidates(run.protocol.trials)]
                tuning = self._tunings[key] = call(steps.tune, candidates, run.protocol.folds)
                if store and isinstance(tuning, Tuning):
                    store.put_tuning(run.case.fields["dataset"], key, tuning)
            if isinstance(tuning, Stopped):
                return tunings, tuning
            tunings.append(tuning)
        return tunings, None


def params_of(entry: Entry, tunings: list[Tuning]) -> dict[str, Any]:
    """Every resolved setting, with a wrapper's prefixed by its name."""
    return {
        f"{stage.name}.{name}" if depth else name: value
        for depth, (stage, tuning) in enumerate(zip(entry.stages, tunings, strict=False))
        for name, value in tuning.settings.items()
    }


def _parts(run: Run, tunings: list[Tuning]) -> list[Tunable]:
    return [
        stage.with_settings(tuning.settings) for stage, tuning in zip(run.entry.stages, tunings, strict=False)
    ]


def _learner(run: Run, tunings: list[Tuning]) -> Learner:
    return learner_of(_parts(run, tunings), run.seed)


def _record(run: Run, tunings: list[Tuning], stopped: Stopped | None, figures: dict[str, Any]) -> Record:
    stages = run.entry.stages
    parts = [
        Part(
            name=stage.name,
            source=stage.source,
            fidelity=str(stage.default.fidelity),
            citation=stage.default.citation,
            tuning=tunings[depth] if depth < len(tunings) else None,
        )
        for depth, stage in enumerate(stages)
    ]
    fields = {
        "key": run.key,
        "method": run.entry.label,
        "base": run.entry.base_label,
        "seed": run.seed,
        "status": stopped.status if stopped else "ok",
        "reason": stopped.reason if stopped else "",
        "params": params_of(run.entry, tunings),
        "parts": parts,
        "sees": [
            name for need, name in _SIGHTS.items() if any(need in stage.default.needs for stage in stages)
        ],
        "stochastic": any(stage.default.stochastic for stage in stages),
        "seconds": round(sum(tuning.seconds for tuning in tunings) + figures.get("fit_seconds", 0), 3),
        "protocol": run.protocol,
        "device": run.case.problem.device if run.case.problem else "cpu",
        "versions": _versions(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return Record.model_validate(run.case.fields | fields | figures)


@cache
def _versions() -> dict[str, str]:
    libraries = ("zslbench", "numpy", "scipy", "scikit-learn", "torch")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
