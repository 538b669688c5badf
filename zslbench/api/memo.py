"""A least-recently-used store of derived values, bounded by the arrays that they keep alive."""

import gc
import os
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_MAX_ENTRIES = 4096


class Memo:
    """Remembers values by key. An array that several values share counts once."""

    def __init__(self, limit_bytes: int | None = None) -> None:
        gigabytes = float(os.environ.get("ZSLBENCH_MEMO_GB", 2))
        self.limit_bytes = int(gigabytes * 2**30) if limit_bytes is None else limit_bytes
        self.held_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, dict[int, int]]] = OrderedDict()
        self._holders: Counter[int] = Counter()

    def __reduce__(self) -> tuple[type["Memo"], tuple[int]]:
        return Memo, (self.limit_bytes,)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        value = compute()
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, np.ndarray):
                item.flags.writeable = False
        buffers = _buffer_sizes(value)
        self._entries[key] = (value, buffers)
        self.held_bytes += sum(size for buffer, size in buffers.items() if not self._holders[buffer])
        self._holders.update(buffers.keys())
        while len(self._entries) > 1 and (
            self.held_bytes > self.limit_bytes or len(self._entries) > _MAX_ENTRIES
        ):
            self._forget(self._next_to_go())
        return value

    def _next_to_go(self) -> Hashable:
        """The oldest entry. Copies of the features go first: small fitted models cost far more per byte."""
        sizes = [(key, sum(buffers.values())) for key, (_, buffers) in self._entries.items()]
        large = [(key, size) for key, size in sizes if size > self.limit_bytes / 64]
        crowded = len(large) > 1 and sum(size for _, size in large) > self.limit_bytes / 2
        return (large if crowded else sizes)[0][0]

    def _forget(self, key: Hashable) -> None:
        _, buffers = self._entries.pop(key)
        for buffer, size in buffers.items():
            self._holders[buffer] -= 1
            if not self._holders[buffer]:
                del self._holders[buffer]
                self.held_bytes -= size


def _buffer_sizes(value: object) -> dict[int, int]:
    """Bytes by identity, of the arrays and tensors that `value` refers to, closures included."""
    sizes: dict[int, int] = {}
    visited: set[int] = set()
    pending: list[Any] = [value]
    while pending:
        item = pending.pop()
        if id(item) in visited or isinstance(item, (Memo, ModuleType, type, str, int, float, np.memmap)):
            continue
        visited.add(id(item))
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            pending.append(item.base)
        elif hasattr(type(item), "nbytes"):
            sizes[id(item)] = getattr(item, "nbytes", 0)
        elif isinstance(item, FunctionType):
            pending += [item.__closure__, item.__defaults__]
        else:
            pending += gc.get_referents(item)
    return sizes
