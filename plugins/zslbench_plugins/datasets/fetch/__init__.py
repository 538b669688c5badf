"""Downloads the official archives. Their content is verified, not a hash, as xlsa17.zip has changed."""

import filecmp
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from zslbench.api import FetchRequest, InputError, hookimpl, read_text
from zslbench_plugins.datasets.fetch.archives import is_archive, local_archive, unpack
from zslbench_plugins.datasets.fetch.download import is_url
from zslbench_plugins.datasets.layouts.formats.mat_file import mat_shapes, positions, read_mat
from zslbench_plugins.datasets.layouts.standard import STANDARD
from zslbench_plugins.datasets.layouts.xlsa import HOMES
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE, STANDARD_SPLITS, has_split
from zslbench_plugins.staging import staging

_AWA = "Animals_with_Attributes2"
_AWA_TABLES = {"classes.txt": 50, "predicates.txt": 85, "predicate-matrix-continuous.txt": 50}


@dataclass(frozen=True)
class Archive:
    url: str
    top: str  # the folder that it unpacks to
    verify: Callable[[Path], list[str]]  # what is missing under a data folder; wrong content is an error


def _verify_splits(folder: Path, split: str) -> list[str]:
    if not (present := [name for name in STANDARD if has_split(folder / name)]):
        raise InputError(f"it has no {SPLIT_FILE} for any of {', '.join(STANDARD)}")
    for name in present:
        if not (path := folder / name / SPLIT_FILE).exists():
            continue  # class lists only, like APY's SS
        expected = STANDARD[name].sizes[split]
        variables = read_mat(path, ("att", "trainval_loc", "test_unseen_loc"), ("test_seen_loc",))
        parts = ("trainval_loc", "test_seen_loc", "test_unseen_loc")
        sizes = tuple(len(positions(variables, part, sum(expected), path)) for part in parts)
        if sizes != expected:
            raise InputError(f"{name} has {sizes} training, seen and unseen test rows, not {expected}")
    return [name for name in STANDARD if name not in present]


def _verify_xlsa17(root: Path) -> list[str]:
    missing = _verify_splits(root / HOMES, "PS")
    for name in [name for name in STANDARD if name not in missing]:
        path, samples = root / HOMES / name / "res101.mat", sum(STANDARD[name].sizes["PS"])
        if not path.exists():
            missing.append(f"{name}/res101.mat")
            continue
        shapes = mat_shapes(path)
        if not all(key in shapes and samples in shapes[key][0] for key in ("features", "labels")):
            raise InputError(f"{name}/res101.mat lacks the features or labels of its {samples} samples")
    return missing


def _verify_awa(root: Path) -> list[str]:
    for name, count in _AWA_TABLES.items():
        if (lines := len(read_text(root / _AWA / name).strip().splitlines())) != count:
            raise InputError(f"{name} has {lines} lines, not {count}")
    return []


ARCHIVES = {
    "xlsa17": Archive("https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip", "xlsa17", _verify_xlsa17),
    "standard_split": Archive(
        "https://datasets.d2.mpi-inf.mpg.de/xian/standard_split.zip",
        "standard_split",
        lambda root: _verify_splits(root / STANDARD_SPLITS, "SS"),
    ),
    "AwA2-base": Archive("https://cvml.ista.ac.at/AwA2/AwA2-base.zip", _AWA, _verify_awa),
}


def fetch(request: FetchRequest) -> None:
    """The archives of the standard datasets; `official` is all three."""
    source, root = request.source, request.root
    names = list(ARCHIVES) if "official" in request.names else request.names
    if source and is_archive(source):
        return _install(source, names, root)
    for name in names:
        with suppress(InputError):
            if not ARCHIVES[name].verify(root):
                print(f"{name}: already in {root}.")
                continue
        _install(f"{source.rstrip('/')}/{name}.zip" if source else ARCHIVES[name].url, [name], root)


def fetch_splits(request: FetchRequest, dataset: str) -> None:
    """Get the archives that hold a standard dataset's splits and attributes, unless those are there."""
    for name, home in (("xlsa17", HOMES), ("standard_split", STANDARD_SPLITS)):
        if not has_split(request.root / home / dataset):
            print(f"{dataset}'s splits and attributes are in the official archive {name}.zip.", flush=True)
            try:
                fetch(replace(request, names=(name,)))
            except InputError as error:
                step = f"run `zslbench data fetch {name}`, then this again"
                raise InputError(f"{error} {request.names[0]} needs {dataset}'s splits: {step}.") from error


def _install(source: str, names: Sequence[str], root: Path) -> None:
    """Unpack and verify those of the named archives that the zip file at `source` holds."""
    with local_archive(source, root) as path, staging(root) as stage:
        tops = unpack(path, source, [ARCHIVES[name].top for name in names], stage)
        for name in [name for name in ARCHIVES if ARCHIVES[name].top in tops]:
            archive = ARCHIVES[name]
            try:
                missing = archive.verify(stage)
            except InputError as error:
                reason = str(error).replace(f"{stage}/", "").rstrip(".")
                raise InputError(f"{source} is not the official {name}: {reason}.") from error
            kept = _merge(stage / archive.top, root / archive.top)
            print(f"{name}: verified, and unpacked to {root / archive.top}.", flush=True)
            if missing:
                print(f"  The archive lacks {', '.join(missing)}.")
            for file in kept:
                print(f"  Kept your {file}, which differs. Remove it to get the archive's.")
    if is_url(source):
        path.unlink()


def _merge(new: Path, old: Path) -> list[Path]:
    """Move in what is not there yet. Nothing is overwritten; the files that differ are returned."""
    if not old.exists():
        new.rename(old)
        return []
    if new.is_dir() and old.is_dir():
        return [kept for child in sorted(new.iterdir()) for kept in _merge(child, old / child.name)]
    return [] if filecmp.cmp(new, old, shallow=False) else [old]


@hookimpl
def zslbench_fetchers() -> dict[str, Callable[[FetchRequest], None]]:
    return dict.fromkeys(["official", *ARCHIVES], fetch)
