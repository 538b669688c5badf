"""Workers on a dask.distributed cluster. Each relays to its own process, so a crash spares the cluster."""

import multiprocessing
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError
from zslbench.catalog.discovery import LOOSE_PREFIX
from zslbench.catalog.sources import local_sources
from zslbench.engine.steps import Stopped, attempt
from zslbench.engine.workers import FeatureFiles, ProcessWorker, Worker, pack
from zslbench.protocol.problem import Problem

T = TypeVar("T")

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 10, 300


@dataclass
class _Cluster:
    client: Any
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    sent: dict[str, Any] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def features(self, problem: Problem) -> Any:
        """A future of the features, sent again if the worker that held them has died."""
        with self.lock:
            future = self.sent.get(problem.data_token)
            if future is None or future.status != "finished":
                future = self.sent[problem.data_token] = self.client.scatter(problem.features, hash=False)
            return future


@dataclass
class _ClusterWorker:
    cluster: _Cluster
    address: str
    slot: int
    neighbours: int  # slots on the same host
    pending: Any = None

    def call(
        self, step: Callable[..., T], problem: Problem, *arguments: Any, timeout: float | None
    ) -> T | Stopped:
        from distributed import KilledWorker

        payload = attempt(pack, step, problem, arguments)
        if isinstance(payload, Stopped):
            return payload
        place = (self.cluster.session, self.slot, self.neighbours)
        job = (payload, problem.data_token, self.cluster.features(problem), timeout)
        self.pending = self.cluster.client.submit(
            _relay, *place, *job, workers=[self.address], allow_other_workers=True, pure=False
        )
        try:
            return self.pending.result()
        except (KilledWorker, CancelledError) as error:
            return Stopped("failed", f"its cluster worker was lost: {type(error).__name__}")

    def close(self) -> None:
        if self.pending is not None:
            self.pending.cancel()


@contextmanager
def cluster_workers(address: str) -> Iterator[list[Worker]]:
    """One worker for each thread of the cluster, as it stands once its first worker has joined."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs the `cluster` extra: pip install ".[cluster]" in the checkout.'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the dask scheduler at {address}: {error}") from error
    _send_loose_files_by_value()
    cluster = _Cluster(client)
    slots = [worker for worker, threads in sorted(client.nthreads().items()) for _ in range(threads)]
    per_host = Counter(worker.rpartition(":")[0] for worker in slots)
    try:
        yield [
            _ClusterWorker(cluster, at, slot, per_host[at.rpartition(":")[0]])
            for slot, at in enumerate(slots)
        ]
    finally:
        with suppress(OSError):
            client.run(_end_session, cluster.session, on_error="ignore")
        client.close()


def _send_loose_files_by_value() -> None:
    """Other machines cannot import the files that a loose plugin imports from beside it."""
    loose = [name for name in list(sys.modules) if name.startswith(LOOSE_PREFIX)]
    files = {
        file
        for name in loose
        if Path(sys.modules[name].__file__ or "").exists()
        for file in local_sources(name)
    }
    for module in list(sys.modules.values()):
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str) and Path(file) in files:
            cloudpickle.register_pickle_by_value(module)


# What follows runs on the cluster's workers.
_sessions: dict[str, tuple[FeatureFiles, dict[int, ProcessWorker]]] = {}
_sessions_lock = threading.Lock()


def _relay(
    session: str,
    slot: int,
    neighbours: int,
    payload: bytes,
    token: str,
    features: Floats,
    timeout: float | None,
) -> Any:
    from joblib import cpu_count

    multiprocessing.current_process().daemon = False  # a nanny's worker may otherwise have no children
    with _sessions_lock:
        if session not in _sessions:
            _sessions[session] = (FeatureFiles(), {})
        files, workers = _sessions[session]
        worker = workers.setdefault(slot, ProcessWorker(files, max(1, cpu_count() // neighbours)))
    return worker.run_packed(payload, token, features, timeout)


def _end_session(session: str) -> None:
    if session in _sessions:
        files, workers = _sessions.pop(session)
        for worker in workers.values():
            worker.close()
        files.close()
