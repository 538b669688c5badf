"""Progress on standard error: bars on a terminal, a line per run in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from zslbench.api.names import printable
from zslbench.engine.plan import Run
from zslbench.engine.status import listening

_QUIET_SECONDS = 10  # in a log, a longer run says how far it is


def describe(runs: Sequence[Run]) -> dict[Run, str]:
    """Each run in a few words. Features and class information are named where a dataset has several."""
    kinds = {(run.case.subject.dataset, run.case.subject.features, run.case.subject.aux) for run in runs}
    several, described = len(kinds) > len({dataset for dataset, *_ in kinds}), {}
    for run in runs:
        on = run.case.subject
        data = [on.dataset, on.features, on.aux] if several else [on.dataset]
        words = [*data, on.split, on.member, run.entry.label]
        described[run] = printable(f"{' '.join(words)} seed {run.seed}")
    return described


def late_notices(shown: bool = True) -> AbstractContextManager[None]:
    """Print what is reported once the work has proved slow. Unlike a bar, such lines mix with warnings."""
    start = time.monotonic()

    def show(status: str) -> None:
        if shown and time.monotonic() - start > _QUIET_SECONDS / 2:
            print(printable(status), file=sys.stderr)

    return listening(show)


@contextmanager
def lone_progress(name: str) -> Iterator[None]:
    """Progress of one piece of work, such as a study or a model's fit."""
    with run_progress(0, 0, True) as running, running(printable(name)):
        yield


@contextmanager
def run_progress(
    total: int, stored: int, shown: bool
) -> Iterator[Callable[[str], AbstractContextManager[None]]]:
    """Yields `running(name)`, a context manager to put around each run. A `total` of 0 counts none."""
    console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
    is_live = shown and (console.is_terminal or console.is_jupyter)
    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, transient=True, disable=not is_live)
    overall = bars.add_task("Runs", total=total, completed=stored, visible=bool(total))

    @contextmanager
    def running(run: str) -> Iterator[None]:
        bar, start, ended = bars.add_task(run, total=None), time.monotonic(), threading.Event()
        task = next(each for each in bars.tasks if each.id == bar)

        def log_while_it_lasts() -> None:
            while not ended.wait(max(_QUIET_SECONDS, (time.monotonic() - start) / 4)):
                seconds = time.monotonic() - start
                console.print(f"  {task.description} ({seconds:.0f} s so far)", soft_wrap=True)

        if shown and not is_live:
            threading.Thread(target=log_while_it_lasts, daemon=True).start()
        try:
            with listening(lambda status: bars.update(bar, description=f"{run}: {printable(status)}")):
                yield
        finally:
            ended.set()
        bars.remove_task(bar)
        bars.advance(overall)
        if total and not is_live:
            done, seconds = bars.tasks[0].completed, time.monotonic() - start
            console.print(f"[{done:.0f}/{total}] {run} ({seconds:.1f} s)", soft_wrap=True)

    with bars if is_live else nullcontext():
        yield running
