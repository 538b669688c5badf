"""The layout of Xian et al.: a feature file, and a folder with att_splits.mat and class lists per split."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from zslbench.api import ClassVectors, Dataset, Floats, InputError, Ints, Split, read_text, unit_rows
from zslbench.api.names import match_classes
from zslbench_plugins.datasets.files.features import choose_features, feature_files, files_in, read_features
from zslbench_plugins.datasets.files.mat import Variables, positions, read_mat, texts
from zslbench_plugins.datasets.files.vectors import class_vectors

SPLIT_FILE = "att_splits.mat"
_RAW = ("original_att", "att_original")


def split_folders(home: Path) -> dict[str, Path]:
    """The folders of the splits of the dataset whose features are in `home`."""
    standard = home.parent.parent.parent / "standard_split" / home.name
    return {name: folder for name, folder in (("SS", standard), ("PS", home)) if _has_split(folder)}


def read_dataset(
    name: str,
    home: Path,
    features: str | None,
    provenance: Mapping[str, str],
    attribute_names: Callable[[], Sequence[str]] = tuple,
) -> Dataset:
    path = choose_features(feature_files(home), features)
    class_names = texts(read_mat(home / SPLIT_FILE, ("allclasses_names",))["allclasses_names"])
    labels = positions(read_mat(path, ("labels",)), "labels", len(class_names), path)
    splits = [read_split(split, folder, labels, class_names) for split, folder in split_folders(home).items()]
    tables = {
        file.name.removesuffix("_splits.mat"): partial(_read_vectors, file, class_names, tuple)
        for file in files_in(home)
        if file.name.endswith("_splits.mat") and file.name != SPLIT_FILE
    }
    tables["attributes"] = partial(_read_vectors, home / SPLIT_FILE, class_names, attribute_names)
    matrix = read_features(path, len(labels), "its labels")
    return Dataset(name, matrix, labels, class_names, tables, splits, path.stem, provenance=provenance)


def read_split(name: str, folder: Path, labels: Ints, class_names: Sequence[str]) -> Split:
    """Training rows are `trainval_loc` alone: some releases' `train_loc` and `val_loc` hold test rows."""
    lists = sorted(folder.glob("valclasses*.txt"))
    validation = [_listed_classes(path, class_names) for path in lists]
    path = folder / SPLIT_FILE
    if not path.exists():
        train, test = (
            np.flatnonzero(np.isin(labels, _listed_classes(folder / file, class_names)))
            for file in ("trainvalclasses.txt", "testclasses.txt")
        )
        return Split(name, train, test, validation=validation, notes={"release": "class lists only"})
    variables = read_mat(path, ("trainval_loc", "test_unseen_loc"), ("test_seen_loc", "train_loc", "val_loc"))
    train, unseen, seen, fit, check = (
        positions(variables, f"{part}_loc", len(labels), path)
        for part in ("trainval", "test_unseen", "test_seen", "train", "val")
    )
    leaking = np.isin(np.union1d(fit, check), np.union1d(seen, unseen)).sum()
    notes = {"release": _release(len(seen), len(check), leaking)}
    if leaking:
        notes["left out"] = f"{leaking} test rows that train_loc and val_loc list"
    return Split(name, train, unseen, seen, validation, notes=notes)


def _has_split(folder: Path) -> bool:
    return (folder / SPLIT_FILE).exists() or (folder / "testclasses.txt").exists()


def _release(test_seen: int, validation: int, leaking: int) -> str:
    if not test_seen:
        return "standard split"
    if leaking:
        return "2016-2018 (train_loc and val_loc hold test rows)"
    return "2020, v2.0" if validation else "2019 (no train_loc or val_loc)"


def _listed_classes(path: Path, class_names: Sequence[str]) -> Ints:
    listed = [line for line in read_text(path).splitlines() if line.strip()]
    return match_classes(listed, class_names, f"{path} lists classes that the dataset does not have")


def _read_vectors(
    path: Path, class_names: Sequence[str], columns: Callable[[], Sequence[str]]
) -> ClassVectors:
    variables = read_mat(path, ("att", "allclasses_names"), _RAW)
    own_names = texts(variables["allclasses_names"])
    order = match_classes(class_names, own_names, f"{path} needs one vector for each of these classes")
    unit = _row_per_class(variables, "att", len(own_names), path)[order]
    names = columns()
    for raw in (
        _row_per_class(variables, key, len(own_names), path)[order] for key in _RAW if key in variables
    ):
        if raw.shape == unit.shape and np.allclose(unit_rows(raw), unit_rows(unit), atol=1e-5):
            return class_vectors(raw, names)
    note = f"{path.name} has no original_att that matches att, so raw and binary values derive from att"
    return class_vectors(unit, names, note, marker=unit.min())


def _row_per_class(variables: Variables, name: str, classes: int, path: Path) -> Floats:
    values = np.atleast_2d(variables[name])
    if values.dtype.kind not in "biuf" or values.ndim != 2 or classes not in values.shape:
        raise InputError(f"{name} in {path} must be numbers with a column for each of {classes} classes.")
    return (values.T if values.shape[1] == classes else values).astype(np.float64)
