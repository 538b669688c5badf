"""An in-memory LRU cache, limited by the total size of the arrays that its values hold."""

import io
import os
import pickle
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

_MAX_ENTRIES = 4096


class Memo:
    """Caches values by key. An array that several values share counts once towards the limit."""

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
        buffers = _BufferSizes(value).sizes
        self._entries[key] = (value, buffers)
        self.held_bytes += sum(size for buffer, size in buffers.items() if not self._holders[buffer])
        self._holders.update(buffers.keys())
        while len(self._entries) > (1 if self.held_bytes > self.limit_bytes else _MAX_ENTRIES):
            self._forget(self._key_to_evict())
        return value

    def holds(self, array: NDArray[Any]) -> bool:
        """Whether a cached value has this very array, and not just one that it is a view of."""
        return array.flags.owndata and array.ctypes.data in self._holders

    def clear(self) -> None:
        while self._entries:
            self._forget(next(iter(self._entries)))

    def _key_to_evict(self) -> Hashable:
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


class _BufferSizes(pickle.Pickler):
    """Finds the size of each array and tensor that a value refers to, including through closures."""

    def __init__(self, value: object) -> None:
        super().__init__(io.BytesIO())
        self.sizes: dict[int, int] = {}  # bytes by address
        self.dump(value)

    def reducer_override(self, item: Any) -> Any:
        held: list[Any] = []
        if item is list:
            return NotImplemented
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            held = [item.base]
        elif isinstance(item, np.ndarray) and not isinstance(item, np.memmap):
            self.sizes[item.ctypes.data] = item.nbytes
        elif hasattr(type(item), "untyped_storage") and not item.is_sparse:  # a torch tensor
            self.sizes[item.untyped_storage().data_ptr()] = item.untyped_storage().nbytes()
        elif isinstance(item, FunctionType):
            held = [item.__closure__, item.__defaults__]
        elif not isinstance(item, (Memo, ModuleType, type, np.memmap)):
            with suppress(Exception):  # what cannot be taken apart, such as a lock, holds no arrays
                parts = [item.cell_contents] if isinstance(item, CellType) else item.__reduce_ex__(4)[1:]
                held = [list(part) if isinstance(part, Iterator) else part for part in parts]
        return list, (), None, iter(held)
