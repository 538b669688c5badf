"""Where steps run: in this process, or in a joblib worker process that can die or be killed alone."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cloudpickle
import numpy as np

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError
from zslbench.api.memo import Memo
from zslbench.engine.shipping import loose_sources, make_importable
from zslbench.engine.steps import Stopped, attempt
from zslbench.protocol.problem import Problem

T = TypeVar("T")

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
TIMED_OUT = Stopped("failed", "stopped by --timeout")


class Worker(Protocol):
    def call(
        self, step: Callable[..., T], problem: Problem, *arguments: Any, timeout: float | None
    ) -> T | Stopped:
        """`step(problem, *arguments)`."""

    def close(self) -> None:
        """Stop at once, even in the middle of a step."""


class InProcess:
    """For debuggers and notebooks. It cannot outlive a crash or enforce a timeout."""

    def call(
        self, step: Callable[..., T], problem: Problem, *arguments: Any, timeout: float | None
    ) -> T | Stopped:
        with redirect_stdout(sys.stderr):
            return attempt(step, problem, *arguments)

    def close(self) -> None:
        pass


class FeatureFiles:
    """Features written once to a temporary folder, for every worker on the machine to map."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="zslbench-"))
        self._lock = threading.Lock()

    def share(self, token: str, features: Floats) -> Path:
        path = self.folder / f"{token}.npy"
        with self._lock:
            if not path.exists():
                try:
                    np.save(path, features)
                except OSError as error:
                    path.unlink(missing_ok=True)
                    raise InputError(
                        f"Cannot share the features through {self.folder}: {error.strerror or error}. "
                        "Free some space, or point TMPDIR elsewhere."
                    ) from error
        return path

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class ProcessWorker:
    """A pool of one, so that its death takes no other run with it. It restarts on the next call."""

    def __init__(self, files: FeatureFiles, threads: int) -> None:
        self._files, self._threads = files, threads
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()

    def call(
        self, step: Callable[..., T], problem: Problem, *arguments: Any, timeout: float | None
    ) -> T | Stopped:
        payload = attempt(pack, step, problem, arguments)
        if isinstance(payload, Stopped):
            return payload
        return self.run_packed(payload, problem.data_token, problem.features, timeout)

    def run_packed(self, payload: bytes, token: str, features: Floats, timeout: float | None) -> Any:
        from joblib.externals.loky import BrokenProcessPool

        path = self._files.share(token, features)
        try:
            return self._started().submit(_perform, payload, path).result(timeout)
        except TimeoutError:
            self._kill()
            return TIMED_OUT
        except BrokenProcessPool as error:
            self._kill()
            codes = "".join(line for line in str(error).splitlines() if "exit code" in line)
            return Stopped("failed", f"its worker process crashed or was killed. {codes}".strip())

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _started(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            fresh = self._executor is None
            if fresh:
                limits = {name: os.environ.get(name, str(self._threads)) for name in _THREAD_LIMITS}
                arguments = (os.getpid(), self._files.folder)
                self._executor = ProcessPoolExecutor(1, initializer=_prepare, initargs=arguments, env=limits)
            executor = self._executor
        if fresh:
            executor.submit(os.getpid).result()  # start-up does not count against a run's timeout
        return executor

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)


@contextmanager
def local_workers(count: int) -> Iterator[list[Worker]]:
    """Workers that divide this machine's cores between them."""
    from joblib import cpu_count

    files = FeatureFiles()
    workers: list[Worker] = [ProcessWorker(files, max(1, cpu_count() // count)) for _ in range(count)]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.close()
        files.close()


def pack(step: Callable[..., Any], problem: Problem, arguments: tuple[Any, ...]) -> bytes:
    """The call without its features, which the worker maps from a file."""
    call = cloudpickle.dumps((step, replace(problem, features=np.empty((0, 0))), arguments))
    return cloudpickle.dumps((loose_sources(), call))


def _perform(payload: bytes, features: Path) -> Any:
    def unpack_and_run() -> Any:
        sources, call = cloudpickle.loads(payload)
        make_importable(sources)
        step, problem, arguments = cloudpickle.loads(call)
        mapped = np.asarray(np.load(features, mmap_mode="r"))
        return step(replace(problem, features=mapped, memo=_worker_memo()), *arguments)

    return attempt(unpack_and_run)


@cache
def _worker_memo() -> Memo:
    return Memo()


def _prepare(parent: int, folder: Path) -> None:
    from joblib.externals.loky import process_executor

    # loky takes growing memory for a leak and restarts the worker, which would empty the memo.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # a plugin's prints must not mix with the results on standard output
    sys.stdout = sys.stderr
    threading.Thread(target=_exit_with_parent, args=(parent, folder), daemon=True).start()


def _exit_with_parent(parent: int, folder: Path) -> None:
    import psutil

    try:
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    except psutil.NoSuchProcess:
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
