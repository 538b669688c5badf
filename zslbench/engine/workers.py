"""Workers, which run steps either in this process or in a subprocess that can crash or be killed alone."""

import gc
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

import cloudpickle
import numpy as np
import psutil

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError
from zslbench.api.memo import Memo
from zslbench.engine import GC_THRESHOLD, PASSIVE_WAITING
from zslbench.engine.shipping import make_importable
from zslbench.engine.status import listening, report
from zslbench.engine.steps import Edited, Step, Stopped, attempt, perform
from zslbench.engine.threads import BLAS_LIMITS, THREAD_LIMITS, available_cores, sized_threads
from zslbench.identity.sources import Code
from zslbench.protocol.problem import Problem

_GPU_ERROR = re.compile("cuda|cudnn|cublas", re.IGNORECASE)
# By default glibc hands freed arrays back to the system, which must clear their pages again for the next.
_KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
_WORKER_SETTINGS = PASSIVE_WAITING | _KEPT_MEMORY


class Worker(Protocol):
    def call(self, step: Step, problem: Problem, code: Code, timeout: float | None) -> Any:
        """Run `step(problem)` with that version of the plugins' code. Returns its result, or `Stopped`."""

    def close(self) -> None:
        """Stop at once, even in the middle of a step."""


class InProcess:
    """Runs steps in this process, for debuggers and notebooks. It has no timeout or crash isolation."""

    def call(self, step: Step, problem: Problem, code: Code, timeout: float | None = None) -> Any:
        with redirect_stdout(sys.stderr), sized_threads(problem.features.size, available_cores()):
            return perform(step, problem, code)

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Parcel:
    """A pickled step and problem without the features, with the plugin code needed to unpickle them."""

    code: Code
    call: bytes
    features: str  # their token

    @classmethod
    def of(cls, step: Step, problem: Problem, code: Code) -> "Parcel":
        call = cloudpickle.dumps((step, replace(problem, features=np.empty(0))))
        return cls(code, call, problem.data_token)


class _Status(str):
    """A message from a worker that is not yet the step's result."""


class Scratch:
    """A temporary folder, where features are written once for every worker on the machine to map."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="zslbench-"))
        self._shared: set[str] = set()
        self._lock = threading.Lock()

    def share(self, token: str, features: Floats | None) -> bool:
        """Write the features unless they are there already. Returns whether they are there now."""
        with self._lock:
            if token not in self._shared and features is not None:
                try:
                    np.save(self.folder / f"{token}.npy", features)
                except OSError as error:
                    raise InputError(
                        f"Cannot share the features through {self.folder}: {error.strerror or error}. "
                        "Free some space, or point TMPDIR elsewhere."
                    ) from error
                self._shared.add(token)
            return token in self._shared

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class ProcessWorker:
    """Runs steps in one subprocess, so a crash fails only that run. It restarts on the next call.

    It is not a pool of one, since loky's pools take a growing memo for a leak and restart the process.
    """

    def __init__(self, scratch: Scratch, place: int, neighbours: int) -> None:
        """`place` counts from 0 among the `neighbours` that share the machine's cores and GPUs."""
        self._scratch, self._place, self._neighbours = scratch, place, neighbours
        self._running: tuple[Any, Connection] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def call(self, step: Step, problem: Problem, code: Code, timeout: float | None) -> Any:
        parcel = attempt(Parcel.of, step, problem, code)
        self._scratch.share(problem.data_token, problem.features)
        return parcel if isinstance(parcel, Stopped) else self.deliver(parcel, timeout)

    def deliver(self, parcel: Parcel, timeout: float | None) -> Any:
        result = self._exchange(parcel, timeout)
        # A fresh process takes the parcel's copy of a file that has been edited.
        return self._exchange(parcel, timeout) if isinstance(result, Edited) else result

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _exchange(self, parcel: Parcel, timeout: float | None) -> Any:
        process, pipe = self._started()
        try:
            pipe.send(parcel)
            pipe.recv()  # it has the parcel, so start-up does not count against the timeout
            deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
            while True:
                if pipe.poll(0.5):
                    if not isinstance(result := pipe.recv(), _Status):
                        break
                    report(result)
                elif not process.is_alive():  # a child of its own may be keeping the pipe open
                    raise EOFError
                if time.monotonic() > deadline:
                    self._kill()
                    return Stopped("failed", "stopped by --timeout")
        except (EOFError, OSError):
            self._kill()
            code = process.exitcode or 0
            cause = signal.Signals(-code).name if -code in signal.valid_signals() else f"exit code {code}"
            return Stopped("failed", f"its worker process crashed or was killed ({cause})")
        # After an error on the GPU, every later call to it in that process fails too.
        if isinstance(result, Edited) or (isinstance(result, Stopped) and _GPU_ERROR.search(result.reason)):
            self._kill()
        return result

    def _started(self) -> tuple[Any, Connection]:
        from joblib.externals.loky import cpu_count
        from joblib.externals.loky.backend import get_context

        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            if self._running is None:
                context, share = get_context("loky"), max(1, cpu_count() // self._neighbours)
                # torch prefers MKL's limit to OpenMP's, so a user's limit must set both.
                threads = os.environ.get("OMP_NUM_THREADS", str(share))
                ours, theirs = context.Pipe()
                cores = available_cores() and share
                process = context.Process(
                    target=_serve,
                    args=(theirs, os.getpid(), self._scratch.folder, self._place, cores),
                    env=dict.fromkeys(THREAD_LIMITS, threads) | _WORKER_SETTINGS | dict(os.environ),
                )
                process.start()
                theirs.close()
                self._running = process, ours
            return self._running

    def _kill(self) -> None:
        with self._lock:
            if self._running is not None:
                (process, _), self._running = self._running, None
                _kill_process_tree(process.pid)
                process.join()


@contextmanager
def local_workers(count: int) -> Iterator[list[Worker]]:
    """Workers that divide this machine's cores and GPUs between them."""
    scratch = Scratch()
    workers: list[Worker] = [ProcessWorker(scratch, place, count) for place in range(count)]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.close()
        scratch.close()


def _kill_process_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


# What follows runs in the worker process.
def _serve(pipe: Connection, parent: int, folder: Path, place: int, cores: int | None) -> None:
    def unpack_and_perform(parcel: Parcel) -> Any:
        make_importable(parcel.code, folder / f"code-{os.getpid()}")
        step, problem = cloudpickle.loads(parcel.call)
        features = np.asarray(np.load(folder / f"{parcel.features}.npy", mmap_mode="r"))
        with sized_threads(features.size, cores), listening(lambda text: pipe.send(_Status(text))):
            return perform(step, replace(problem, features=features, memo=memo), parcel.code, place)

    for name in BLAS_LIMITS if cores else ():  # they were ours, and each step sets its own
        del os.environ[name]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(GC_THRESHOLD)
    os.dup2(2, 1)  # a plugin's prints must not mix with the results on standard output
    sys.stdout, memo = sys.stderr, Memo()
    threading.Thread(target=_exit_with_parent, args=(parent, folder), daemon=True).start()
    with suppress(EOFError, OSError):
        while parcel := pipe.recv():
            pipe.send(None)
            pipe.send(attempt(unpack_and_perform, parcel))
    _exit_with_parent(parent, folder)


def _exit_with_parent(parent: int, folder: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    shutil.rmtree(folder, ignore_errors=True)
    _kill_process_tree(os.getpid())
