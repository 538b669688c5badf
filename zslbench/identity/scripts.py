"""Hashes the global variables that a class in the user's script reads, such as command-line arguments."""

import json
import sys
import uuid
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from zslbench.api.arrays import digest
from zslbench.identity.modules import nested_code

OCCASION = uuid.uuid4().hex  # replaces a hash that cannot be computed; it differs in each process


def script_values(factory: type) -> str:
    """A hash of the plain-data globals of `__main__` that the class reads, or "" if it reads none."""
    script, names = vars(sys.modules["__main__"]), set[str]()
    pending: list[Any] = list(factory.__mro__)
    while pending:
        item = pending.pop()
        item = getattr(item, "__func__", None) or getattr(item, "fget", item)
        if isinstance(item, type) and item.__module__ == "__main__":
            pending += [member for member in vars(item).values() if not isinstance(member, type)]
        elif isinstance(item, FunctionType) and item.__globals__ is script:
            fresh = {name for code in nested_code(item.__code__) for name in code.co_names} - names
            names |= fresh
            pending += [script[name] for name in fresh & script.keys()]

    def plain(value: Any) -> Any:
        if isinstance(value, (np.ndarray, np.generic)) and value.dtype != object:
            return digest(np.asarray(value))
        if type(value).__name__ == "Namespace" or hasattr(type(value), "__dataclass_fields__"):
            return {name: getattr(value, name) for name in sorted(names) if hasattr(value, name)}
        return str(value) if isinstance(value, Path) else None

    read = {name: script[name] for name in sorted(names & script.keys()) if not name.startswith("__")}
    read |= {f".{name}": getattr(factory, name) for name in sorted(names) if name in vars(factory)}
    try:
        return digest(json.dumps(read, default=plain, skipkeys=True)) if read else ""
    except (ValueError, RecursionError):  # a value that holds itself
        return OCCASION
