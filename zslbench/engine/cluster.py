"""Workers on a dask.distributed cluster. Each relays to its own process, so a crash spares the cluster."""

import multiprocessing
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError
from zslbench.engine.steps import Stopped, attempt
from zslbench.engine.workers import FeatureFiles, ProcessWorker, Worker, pack
from zslbench.protocol.problem import Problem

T = TypeVar("T")

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 10, 300


@dataclass
class _Cluster:
    """Lends out the threads of whichever dask workers are alive, one step to a thread."""

    client: Any
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    busy: Counter[str] = field(default_factory=Counter)
    sent: dict[tuple[str, str], Any] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def lease(self, preferred: str) -> Iterator[tuple[str, int]]:
        """A worker's address, and how many threads share its host."""
        while True:
            threads = self.threads()
            with self.lock:
                free = [address for address, count in threads.items() if self.busy[address] < count]
                if free:
                    chosen = preferred if preferred in free else free[0]
                    self.busy[chosen] += 1
                    break
            time.sleep(0.2)
        host = chosen.rpartition(":")[0]
        try:
            yield (
                chosen,
                sum(count for address, count in threads.items() if address.rpartition(":")[0] == host),
            )
        finally:
            with self.lock:
                self.busy[chosen] -= 1

    def threads(self) -> dict[str, int]:
        try:
            self.client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
            return self.client.nthreads()
        except OSError as error:
            raise InputError(f"The dask cluster has no worker, or cannot be reached: {error}") from error

    def features(self, problem: Problem, address: str) -> Any:
        """A copy that dies with its worker, which keeps dask from retrying a fatal step on the others."""
        if (key := (address, problem.data_token)) not in self.sent:
            self.sent[key] = self.client.scatter(problem.features, workers=[address], hash=False)
        return self.sent[key]


@dataclass
class _ClusterWorker:
    cluster: _Cluster
    slot: int
    address: str = ""
    pending: Any = None

    def call(
        self, step: Callable[..., T], problem: Problem, *arguments: Any, timeout: float | None
    ) -> T | Stopped:
        from distributed import KilledWorker

        payload = attempt(pack, step, problem, arguments)
        if isinstance(payload, Stopped):
            return payload
        with self.cluster.lease(self.address) as (self.address, neighbours):
            try:
                job = (payload, problem.data_token, self.cluster.features(problem, self.address), timeout)
                self.pending = self.cluster.client.submit(
                    _relay,
                    self.cluster.session,
                    self.slot,
                    neighbours,
                    *job,
                    workers=[self.address],
                    pure=False,
                )
                return self.pending.result()
            except (KilledWorker, CancelledError, OSError) as error:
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
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the dask scheduler at {address}: {error}") from error
    cluster = _Cluster(client)
    try:
        yield [_ClusterWorker(cluster, slot) for slot in range(sum(cluster.threads().values()))]
    finally:
        with suppress(OSError):
            client.run(_end_session, cluster.session, on_error="ignore")
        client.close()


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
