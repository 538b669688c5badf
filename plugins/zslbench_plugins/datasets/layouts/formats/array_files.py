"""Files of named arrays: NumPy, MATLAB, safetensors, PyTorch and HDF5. None of them can run code."""

import pickle
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from zslbench.api import InputError
from zslbench_plugins.datasets.layouts.files import reading
from zslbench_plugins.datasets.layouts.formats.mat_file import item_bytes, mat_shapes, read_mat, texts
from zslbench_plugins.datasets.layouts.inventory import Source, cached_while_loading

Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Stored:
    """An array that is known from its header, and not loaded yet."""

    shape: Shape
    dtype: np.dtype[Any]  # object stands for what cannot be loaded
    load: Callable[[], NDArray[Any]]

    @property
    def axes(self) -> Shape:
        return tuple(length for length in self.shape if length != 1)


def shape_text(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape)) or "one number"


@cached_while_loading
def stored_arrays(source: Source) -> dict[str, Stored]:
    """List a file's arrays by name. That of a .npy file, or a bare tensor, has an empty name."""
    kind, read = _FORMATS[source.suffix]
    path, guarded = source.path, reading(source.path, kind)
    with reading(path, kind):
        return {name: Stored(tuple(each.shape), each.dtype, guarded(each.load)) for name, each in read(path)}


def _numpy(path: Path) -> Iterator[tuple[str, Stored]]:
    def load(member: Path | zipfile.Path, dtype: np.dtype[Any]) -> NDArray[Any]:
        if dtype.hasobject:
            raise InputError(
                f"{path} holds pickled objects, which are never loaded. Save an array of numbers."
            )
        with member.open("rb") as stream:
            return npy.read_array(stream, allow_pickle=False)

    members: Mapping[str, Path | zipfile.Path] = {"": path}
    if path.suffix.casefold() == ".npz":
        archive = zipfile.ZipFile(path)
        members = {name.removesuffix(".npy"): zipfile.Path(archive, name) for name in archive.namelist()}
    for name, member in members.items():
        with member.open("rb") as stream:
            is_first = npy.read_magic(stream) == (1, 0)
            shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
        yield name, Stored(shape, dtype, partial(load, member, dtype))


def _matlab(path: Path) -> Iterator[tuple[str, Stored]]:
    def load(name: str, is_text: bool) -> NDArray[Any]:
        value = read_mat(path, (name,))[name]
        if is_text:
            return np.array(texts(value))
        return value.toarray() if hasattr(value, "toarray") else np.asarray(value)

    for name, (shape, kind) in mat_shapes(path).items():
        is_text = kind in ("cell", "char")
        dtype = np.dtype(str if is_text else object if kind == "struct" else f"u{item_bytes(kind)}")
        yield name, Stored(shape, dtype, partial(load, name, is_text))


def _safetensors(path: Path) -> Iterator[tuple[str, Stored]]:
    from safetensors import safe_open

    open_as: Callable[[Path, str], Any] = safe_open
    file = open_as(path, "numpy")

    def load(name: str, needs_torch: bool) -> NDArray[Any]:
        return _from_tensor(open_as(path, "pt").get_tensor(name)) if needs_torch else file.get_tensor(name)

    for name in sorted(file.keys()):
        header = file.get_slice(name)
        kind = header.get_dtype()
        dtype = np.dtype(np.float64 if kind.endswith("64") else np.float32)
        yield name, Stored(header.get_shape(), dtype, partial(load, name, kind.startswith(("BF", "F8"))))


def _torch(path: Path) -> Iterator[tuple[str, Stored]]:
    import torch

    def walk(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
        items = list(value) if isinstance(value, (list, tuple)) else []
        if len(items) > 2 and len({getattr(item, "shape", None) for item in items}) == 1:
            value = torch.stack(items) if torch.is_tensor(items[0]) and items[0].squeeze().ndim < 2 else value
        if torch.is_tensor(value):
            dtype = np.dtype(f"u{min(value.itemsize, 8)}")
            yield name, Stored(value.shape, dtype, partial(_from_tensor, value))
        elif items and all(isinstance(item, (str, int, float)) for item in items):
            array = np.array(items)
            yield name, Stored(array.shape, array.dtype, array.view)
        else:
            for key, item in value.items() if isinstance(value, dict) else enumerate(items):
                yield from walk(f"{name}/{key}" if name else str(key), item)

    try:
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} is damaged, or holds objects other than tensors, which are never loaded since they can "
            "run code. Save tensors alone, as in torch.save({'features': tensor}, path)."
        ) from error
    yield from walk("", content)


def _from_tensor(tensor: Any) -> NDArray[Any]:
    """Copy a tensor, which may be memory-mapped, to NumPy. Floats under 32 bits become float32."""
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_narrow else tensor).detach().to_dense().numpy().copy()


def _hdf5(path: Path) -> Iterator[tuple[str, Stored]]:
    import h5py

    def load(name: str, is_text: bool) -> NDArray[Any]:
        with h5py.File(path, "r") as file:
            return np.array(file[name].asstr("utf-8")[()], str) if is_text else np.asarray(file[name])

    with h5py.File(path, "r") as file:
        names: list[str] = []
        file.visit(names.append)  # which follows no link to another file
        for name in names:
            item = file[name]
            if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
                is_text = bool(h5py.check_string_dtype(item.dtype))
                dtype = np.dtype(str) if is_text else item.dtype
                yield name, Stored(item.shape, dtype, partial(load, name, is_text))


_FORMATS = {
    **dict.fromkeys([".npy", ".npz"], ("a NumPy file", _numpy)),
    ".mat": ("a MATLAB file", _matlab),
    ".safetensors": ("a safetensors file", _safetensors),
    **dict.fromkeys([".pt", ".pth"], ("a PyTorch file", _torch)),
    **dict.fromkeys([".h5", ".hdf5"], ("an HDF5 file", _hdf5)),
}
