"""Workers on a dask.distributed cluster. Steps run in subprocesses, so a crash spares the dask worker."""

import asyncio
import multiprocessing
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from distributed import Client, KilledWorker, Reschedule, SchedulerPlugin, WorkerPlugin, get_worker

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError
from zslbench.engine.steps import Step, Stopped, attempt
from zslbench.engine.workers import Parcel, ProcessWorker, Scratch, Worker
from zslbench.identity.sources import Code
from zslbench.protocol.problem import Problem
from zslbench.protocol.tuning import PROTOCOL_VERSION

_CONNECT_SECONDS, _EMPTY_SECONDS, _ATTEMPTS = 10, 300, 3
_RELEASE = f"zslbench {version('zslbench')} with protocol {PROTOCOL_VERSION}"


@contextmanager
def cluster_workers(address: str, timeout: float | None) -> Iterator[list[Worker]]:
    """One worker for each thread of the cluster, as it stands once its first worker has joined."""
    problem = f"The dask cluster at {address} has no worker, or cannot be reached"
    try:
        with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
            client.register_plugin(_Farewell(), name=client.id)
            client.register_plugin(_Host(), name=client.id)
            # Only a task makes an adaptive cluster start its first worker.
            client.submit(int, pure=False).result(_EMPTY_SECONDS)
            threads = sum(client.nthreads().values()) or 1
            yield [_Slot(client, timeout or _EMPTY_SECONDS) for _ in range(threads)]
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{problem}: {error}") from error


@dataclass
class _Slot:
    """A worker that submits one step at a time to dask, and retries it if the dask worker is lost."""

    client: Client
    patience: float  # how long the cluster may have no worker
    address: str | None = None  # of the last step, whose memo the next can use
    empty_since: float | None = None
    closed: bool = False

    def call(self, step: Step, problem: Problem, code: Code, timeout: float | None) -> Any:
        parcel = attempt(Parcel.of, step, problem, code)
        if isinstance(parcel, Stopped):
            return parcel
        for _ in range(_ATTEMPTS):  # dask cannot retry a step whose features went with its worker
            with suppress(CancelledError, KilledWorker, TimeoutError):
                result = self._relayed(parcel, None, timeout)
                while result is None:
                    features = self.client.scatter(
                        problem.features, [self.address], hash=False, timeout=_CONNECT_SECONDS
                    )
                    result = self._relayed(parcel, features, timeout)
                return result
        return Stopped("failed", "its cluster worker was lost, again and again")

    def close(self) -> None:
        self.closed = True

    def _relayed(self, parcel: Parcel, features: Any, timeout: float | None) -> Any:
        arguments = (self.client.id, _RELEASE, self.client.nthreads(), parcel, features, timeout)
        where = {"workers": [self.address], "allow_other_workers": True} if self.address else {}
        future = self.client.submit(_relay, *arguments, pure=False, **where)
        while not self.closed:
            with suppress(TimeoutError):
                self.address, result = future.result(0.5)
                return result
            threads = self.client.nthreads()
            self.empty_since = None if threads else self.empty_since or time.monotonic()
            # If the cluster was empty for a moment, dask goes on waiting for the worker that was asked for.
            is_gone = where and threads and self.address not in threads
            if is_gone and not any(future.key in keys for keys in self.client.processing().values()):
                self.address = None
                raise CancelledError
            if self.empty_since and time.monotonic() - self.empty_since > self.patience:
                return Stopped("failed", f"the cluster has had no worker for {self.patience:g} s")
        return Stopped("failed", "interrupted")


class _Farewell(SchedulerPlugin):  # type: ignore[misc]
    """Ends a command's processes on every worker when its client goes, killed or not."""

    def remove_client(self, scheduler: Any, client: str) -> None:
        if scheduler.plugins.get(client) is self:
            scheduler.remove_plugin(client)
            if client in scheduler.worker_plugins:
                self.ending = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, client))


class _Host(WorkerPlugin):  # type: ignore[misc]
    """A command's processes on one dask worker: one for each of its threads."""

    def setup(self, worker: Any) -> None:
        self.scratch, self.lock = Scratch(), threading.Lock()
        self.processes: dict[int, ProcessWorker] | None = {}

    def process(self, address: str, threads: Mapping[str, int]) -> ProcessWorker:
        host = address.rpartition(":")[0]
        nearby = {other: count for other, count in threads.items() if other.rpartition(":")[0] == host}
        with self.lock:
            if self.processes is None:
                raise Reschedule
            place = sum(count for other, count in nearby.items() if other < address) + len(self.processes)
            fresh = ProcessWorker(self.scratch, place, max(1, sum(nearby.values())))
            return self.processes.setdefault(threading.get_ident(), fresh)

    def teardown(self, worker: Any) -> None:
        with self.lock:
            processes, self.processes = self.processes or {}, None
        for process in processes.values():
            process.close()
        self.scratch.close()


def _relay(
    command: str,
    release: str,
    threads: Mapping[str, int],
    parcel: Parcel,
    features: Floats | None,
    timeout: float | None,
) -> tuple[str, Any]:
    """This worker's address, and the result, or None if it must first be sent the features."""
    worker = get_worker()
    if release != _RELEASE:
        raise InputError(f"The dask worker {worker.address} has {_RELEASE}, and this command {release}.")
    multiprocessing.current_process().daemon = False  # a nanny's worker may otherwise have no children
    if (host := worker.plugins.get(command)) is None:
        raise Reschedule
    process = host.process(worker.address, threads)
    try:
        shared = host.scratch.share(parcel.features, features)
        return worker.address, process.deliver(parcel, timeout) if shared else None
    finally:
        if host.processes is None:  # the worker is closing, so that was no verdict on the plugin
            raise Reschedule
