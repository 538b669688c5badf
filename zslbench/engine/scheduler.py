"""Shares a plan's missing runs between workers."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from zslbench.api.errors import InputError, log
from zslbench.engine.cases import Case
from zslbench.engine.plan import Run, warn_of_twins_in
from zslbench.engine.progress import describe, run_progress
from zslbench.engine.runner import Runner
from zslbench.engine.threads import available_cores, useful_threads
from zslbench.engine.workers import InProcess, Worker, local_workers
from zslbench.identity.lock import is_built_in
from zslbench.records.schema import Record

_MOST_UNASKED = 4  # workers, on a machine that others may share


@dataclass(frozen=True)
class Resources:
    jobs: int | None = None  # None runs in this process, unless a timeout needs one to kill
    scheduler: str | None = None
    timeout: float | None = None
    spreads: bool = False  # whether light runs get a worker per core, in place of `jobs`

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"jobs must be at least 1, or -1 for one per core, not {self.jobs}.")
        if self.timeout is not None and not 0 < self.timeout <= threading.TIMEOUT_MAX:
            raise InputError(f"The timeout must be a positive number of seconds, not {self.timeout}.")

    def workers(self, runs: Sequence[Run]) -> AbstractContextManager[list[Worker]]:
        if self.scheduler:
            try:
                from zslbench.engine.cluster import cluster_workers
            except ImportError as error:
                raise InputError(
                    '--scheduler needs the `cluster` extra: pip install ".[cluster]" in the checkout.'
                ) from error
            return cluster_workers(self.scheduler, self.timeout)
        if self.jobs is None and self.timeout is None:
            return nullcontext([InProcess()])
        from joblib import effective_n_jobs

        count = effective_n_jobs(self.jobs or 1)
        if self.spreads and all(map(_is_light, runs)):
            count = min(available_cores() or 1, _MOST_UNASKED)
        return local_workers(min(count, len({run.group for run in runs})))


def _is_light(run: Run) -> bool:
    """Whether it needs one core and little memory. Of a user's plugin, that is not known."""
    problem = run.case.problem
    is_small = problem is None or (problem.device == "cpu" and useful_threads(problem.features.size) == 1)
    return is_small and all(is_built_in(space.name, space.source) for space in run.entry.spaces)


def execute(runs: Sequence[Run], runner: Runner, resources: Resources, progress: bool) -> list[Record]:
    """The record of every run, in the plan's order. Each is stored as soon as it is made."""
    store, names = runner.store, describe(runs)
    warn_of_twins_in(runs)
    records = {run: runner.reuse(run, record) for run in runs if (record := runner.stored(run))}
    if store and progress and not runner.rerun:
        hint = " --rerun repeats them." if records else ""
        print(f"Reused {len(records)} of {len(runs)} runs from {store.path}.{hint}", file=sys.stderr)
    if missing := [run for run in runs if run not in records]:
        if store:
            store.check_writable()
        queue = _Queue(missing)
        with (
            resources.workers(missing) as workers,
            run_progress(len(runs), len(records), progress) as running,
        ):

            def serve(worker: Worker) -> None:
                for run in queue.runs_for_one_worker():
                    if runner.stopping:
                        return
                    with running(names[run]):
                        records[run] = runner.perform(run, worker)

            if isinstance(workers[0], InProcess):
                serve(workers[0])
            else:
                _serve_in_threads(serve, workers, runner)
    for run in runs:
        for warning in records[run].warnings:
            if warning not in run.twin_warnings:
                log.warning("%s: %s.", names[run], warning)
    for label, edges in {run.entry.label: edges for run in runs if (edges := records[run].edges)}.items():
        advice = "chose a value on the edge of its grid, so a wider one may do better"
        log.warning("%s %s: %s.", label, advice, ", ".join(edges))
    return [records[run] for run in runs]


def _serve_in_threads(serve: Callable[[Worker], None], workers: list[Worker], runner: Runner) -> None:
    with ThreadPoolExecutor(len(workers)) as threads:
        try:
            pending = {threads.submit(serve, worker) for worker in workers}
            while pending:  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout
                done, pending = wait(pending, timeout=0.5, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
        finally:
            runner.stopping = True
            for worker in workers:
                worker.close()


class _Queue:
    """Hands out groups of runs so that a worker stays with one case, whose derived arrays it holds.

    When no group is left, a worker takes runs from the far end of the longest that is under way.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        groups: dict[str, deque[Run]] = {run.group: deque() for run in runs}
        # Bases first, so that a base's time is its own and not charged to its wrapper.
        for run in sorted(runs, key=lambda run: len(run.entry.spaces)):
            groups[run.group].append(run)
        self._groups = list(groups.values())
        self._under_way: list[deque[Run]] = []
        self._begun: set[Case] = set()
        self._lock = threading.Lock()

    def runs_for_one_worker(self) -> Iterator[Run]:
        case = None
        while (group := self._next_group(case)) is not None:
            while run := self._take(group, deque.popleft):
                case = run.case
                yield run
        while run := self._take(max(self._under_way, key=len, default=deque()), deque.pop):
            yield run

    def _take(self, group: deque[Run], end: Callable[[deque[Run]], Run]) -> Run | None:
        with self._lock:
            return end(group) if group else None

    def _next_group(self, last: Case | None) -> deque[Run] | None:
        with self._lock:
            if not self._groups:
                return None
            group = min(
                self._groups, key=lambda runs: (runs[0].case is not last, runs[0].case in self._begun)
            )
            self._groups.remove(group)
            self._under_way.append(group)
            self._begun.add(group[0].case)
            return group
