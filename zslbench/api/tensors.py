"""Support for torch in plugins: converts tensors to arrays, and detects writes to shared arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from zslbench.api.arrays import Floats
from zslbench.api.memo import Memo

_NOT_WRITABLE = "The given NumPy array is not writable"


def as_array(value: Any) -> Any:
    """A tensor as a NumPy array, from any device and without gradients. Other values pass unchanged."""
    if not hasattr(value, "detach"):
        return value
    return (value.float() if value.element_size() < 4 else value).numpy(force=True)


@contextmanager
def lending(memo: Memo | None, *arrays: Floats) -> Iterator[None]:
    """Silence torch's warning about read-only arrays, and raise if a sample of their rows has changed."""
    if not any(getattr(rule[1], "pattern", "") == _NOT_WRITABLE for rule in warnings.filters[:1]):
        warnings.filterwarnings("ignore", _NOT_WRITABLE, UserWarning)
    shared = (array for array in arrays if isinstance(array, np.ndarray) and not array.flags.writeable)
    samples = [array[:: len(array) // 8 + 1] for array in shared]
    before = [sample.tobytes() for sample in samples]
    yield
    if before != [sample.tobytes() for sample in samples]:
        if memo:
            memo.clear()
        raise ValueError("a read-only array was changed in place; torch.tensor(array) makes a copy")
