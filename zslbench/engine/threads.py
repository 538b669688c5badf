"""Gives each step as many threads as its data can use. Spare threads make a run slower on a busy machine."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from zslbench.engine import PASSIVE_WAITING

# torch prefers MKL's limit to OpenMP's, which is left to say how many cores a plugin's own threads may use.
BLAS_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
THREAD_LIMITS = ("OMP_NUM_THREADS", *BLAS_LIMITS)
_VALUES_PER_THREAD = 2**21  # of the feature array


def available_cores() -> int | None:
    """The cores that this process's affinity and quota allow, or None if the user has set a thread limit."""
    from joblib import cpu_count

    return None if os.environ.keys() & THREAD_LIMITS else cpu_count()


def useful_threads(values: int) -> int:
    """The threads that a feature array of this size keeps busy."""
    return max(1, values // _VALUES_PER_THREAD)


@contextmanager
def sized_threads(values: int, cores: int | None) -> Iterator[None]:
    """Lower the threads of BLAS, OpenMP and torch to suit that many feature values, and then restore them.

    The count follows the data and not the machine's load, since it changes the rounding of sums.
    """
    if cores is None:
        yield
        return
    threads = min(cores, useful_threads(values))
    # A library that is first imported during the step reads these.
    added = dict.fromkeys(BLAS_LIMITS, str(threads)) | PASSIVE_WAITING
    added, pools = {name: value for name, value in added.items() if name not in os.environ}, _pools()
    os.environ.update(added)
    for count, set_count in pools.values():
        set_count(min(count, threads))
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        for name, (_, set_count) in _pools().items():
            set_count(pools[name][0] if name in pools else cores)


def _pools() -> dict[str, tuple[int, Callable[[int], object]]]:
    """Each loaded library's number of threads, and the function that sets it."""
    from threadpoolctl import ThreadpoolController

    torch = sys.modules.get("torch")
    pools = {"torch": (torch.get_num_threads(), torch.set_num_threads)} if torch else {}
    libraries = ThreadpoolController().lib_controllers
    return pools | {each.filepath: (each.num_threads, each.set_num_threads) for each in libraries}
