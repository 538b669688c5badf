"""MATLAB files of every version."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from zslbench.api import InputError, Ints, check_size
from zslbench_plugins.datasets.layouts.files import reading

Variables = dict[str, Any]

_BYTES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4, "single": 4}


def mat_shapes(path: Path) -> dict[str, tuple[tuple[int, ...], str]]:
    """Each variable's shape and MATLAB class, from the headers alone."""
    from pymatreader import whosmat

    with reading(path, "a MATLAB file"):
        return {name: (shape, kind) for name, shape, kind in whosmat(path)}


def item_bytes(kind: str) -> int:
    return _BYTES.get(kind, 8)


def read_mat(path: Path, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> Variables:
    """Read these variables, after checking from their headers that they fit in memory."""
    import pymatreader

    shapes = mat_shapes(path)
    if missing := [name for name in required if name not in shapes]:
        raise InputError(
            f"{path} has no variable {' or '.join(missing)}; it has {', '.join(shapes) or 'none'}. "
            "It may be cut short, or another kind of file."
        )
    names = [name for name in required + optional if name in shapes]
    for shape, kind in (shapes[name] for name in names):
        *others, longest = sorted(shape) or [1]
        check_size(str(path), longest, prod(others), item_bytes(kind) + 4)
    with reading(path, "a MATLAB file"):
        variables = pymatreader.read_mat(path, variable_names=names)
        return {name: variables[name] for name in names}


def positions(variables: Variables, name: str, count: int, path: Path) -> Ints:
    """Check a variable of 1-based indices, each at most `count`, and return them 0-based."""
    values = np.atleast_1d([] if variables.get(name) is None else variables[name])
    rule = f"whole numbers from 1 to {count}"
    if values.size and (values.dtype.kind not in "iuf" or values.size != max(values.shape)):
        raise InputError(f"{name} in {path} must be a vector of {rule}.")
    values = values.astype(np.float64).ravel()
    if len(bad := values[~((values >= 1) & (values <= count) & (values == np.floor(values)))]):
        raise InputError(f"{name} in {path} holds {bad[0]:.10g}; it must hold {rule}.")
    return values.astype(np.int64) - 1


def texts(value: Any) -> list[str]:
    """A cell array or a character matrix as strings."""
    return [str(item).strip() for item in np.ravel(np.asarray(value, object))]


def write_mat(path: Path, variables: Variables) -> None:
    from scipy.io import savemat

    savemat(path, variables)
