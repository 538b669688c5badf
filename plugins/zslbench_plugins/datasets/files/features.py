"""Feature files: which one to read, and reading it as a float32 row per sample."""

import zipfile
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from zslbench.api import Floats, InputError, find_name
from zslbench.api.limits import check_size
from zslbench_plugins.datasets.files.mat import mat_shapes, read_mat, reading

DEFAULT = "res101"


def files_in(folder: Path) -> list[Path]:
    """A folder's files, without the hidden ones and the lock files that spreadsheets leave."""
    try:
        return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] not in ".~")
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def feature_files(folder: Path) -> list[Path]:
    return [
        path
        for path in files_in(folder)
        if (name := path.name.casefold()) == "features.csv"
        or (name.endswith((".npy", ".npz", ".mat")) and not name.endswith("_splits.mat"))
    ]


def choose_features(files: list[Path], wanted: str | None) -> Path:
    """The file that `--features` names: by default res101, or the only one there is."""
    stems = {path.stem for path in files}
    if wanted is None and DEFAULT not in stems and len(stems) > 1:
        raise InputError(
            f"{files[0].parent} has several feature files. Choose one with --features: {', '.join(sorted(stems))}."
        )
    if exact := [path for path in files if path.name == wanted]:
        return exact[0]
    stem = find_name("features", wanted or (DEFAULT if DEFAULT in stems else files[0].stem), stems)
    first, *others = (path for path in files if path.stem == stem)
    if others:
        raise InputError(f"{first} and {others[0].name} share a name. Choose with --features {first.name}.")
    return first


def read_features(path: Path, samples: int, counted_in: str) -> Floats:
    """The features of `samples` samples, whichever way round the file has them."""
    suffix = path.suffix.casefold()
    if suffix == ".mat":
        shapes = {name: shape for name, (shape, _) in mat_shapes(path).items()}
        name = _array_name(path, shapes)
        transposed = _is_transposed(path, shapes[name], samples, counted_in)
        matrix = read_mat(path, (name,))[name]
        matrix = matrix.toarray() if hasattr(matrix, "toarray") else np.reshape(matrix, shapes[name])
    else:
        with reading(path, "a NumPy file"):
            matrix, transposed = _read_numpy(path, samples, counted_in)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The features in {path} must be real numbers, not {matrix.dtype}.")
    with np.errstate(over="ignore"):  # a value past float32 becomes infinite, which Dataset reports
        return np.ascontiguousarray((matrix.T if transposed else matrix).reshape(samples, -1), np.float32)


def _read_numpy(path: Path, samples: int, counted_in: str) -> tuple[Any, bool]:
    if path.suffix.casefold() == ".npy":
        with path.open("rb") as stream:
            return _read_npy(stream, path, samples, counted_in)
    with zipfile.ZipFile(path) as archive:
        shapes = {}
        for member in archive.namelist():
            with archive.open(member) as entry:
                shapes[member.removesuffix(".npy")] = _npy_header(entry)[0]
        with archive.open(f"{_array_name(path, shapes)}.npy") as entry:
            return _read_npy(entry, path, samples, counted_in)


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    npy = np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _read_npy(stream: IO[bytes], path: Path, samples: int, counted_in: str) -> tuple[Any, bool]:
    shape, dtype = _npy_header(stream)
    if dtype.hasobject:
        raise InputError(f"{path} holds pickled objects, which are never loaded. Save an array of numbers.")
    transposed = len(shape) == 2 and shape[0] != samples
    rows, *rest = (shape[::-1] if transposed and shape[1] == samples else shape) or (1,)
    check_size(str(path), rows, prod(rest), dtype.itemsize + 4 * (transposed or dtype != np.float32))
    transposed = _is_transposed(path, shape, samples, counted_in)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False), transposed


def _array_name(path: Path, shapes: dict[str, tuple[int, ...]]) -> str:
    matrices = [name for name, shape in shapes.items() if sum(size > 1 for size in shape) > 1] or [*shapes]
    if "features" not in shapes and len(matrices) != 1:
        raise InputError(f"{path} has no array named features; it has {', '.join(shapes) or 'none'}.")
    return "features" if "features" in shapes else matrices[0]


def _is_transposed(path: Path, shape: tuple[int, ...], samples: int, counted_in: str) -> bool:
    size = " × ".join(map(str, shape))
    if sum(length > 1 for length in shape) > 2:
        raise InputError(f"{path} holds a {size} array. Features must be one vector per sample.")
    if shape == (samples, samples):
        raise InputError(
            f"{path} is {size}, so its shape does not say whether a sample is a row or a column. "
            "Save it with a row per sample and one more column of zeros."
        )
    if shape[:1] != (samples,) and shape[1:] != (samples,):
        raise InputError(f"{path} is {size}, but {counted_in} has {samples} samples.")
    return shape[0] != samples
