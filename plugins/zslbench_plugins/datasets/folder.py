"""A user's own dataset: a folder with features, samples.csv and class tables."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from zslbench.api import ClassVectors, Dataset, DatasetRequest, InputError, Split, hookimpl
from zslbench.api.names import match_classes
from zslbench_plugins.datasets.files.features import choose_features, feature_files, files_in, read_features
from zslbench_plugins.datasets.files.tables import read_table
from zslbench_plugins.datasets.files.vectors import class_vectors


def load(request: DatasetRequest) -> Dataset:
    folder = request.folder
    if folder is None:
        raise InputError("Give the folder's path, as in --dataset ./my_data.")
    files = {path.stem: path for path in files_in(folder) if path.suffix == ".csv"}
    samples = read_table(files.pop("samples"), "class")
    names, labels = np.unique(samples.column("class"), return_inverse=True)
    class_names = names.tolist()
    held_out = np.array(samples.column("held_out")) == "1" if samples.has("held_out") else None
    splits = []
    if "splits" in files:
        table = read_table(files.pop("splits"), "split", "unseen_class")
        unseen = match_classes(
            table.column("unseen_class"), class_names, f"{table.path} lists unknown classes"
        )
        owners = np.array(table.column("split"))
        splits = [
            Split.by_classes(s, labels, unseen[owners == s], held_out) for s in dict.fromkeys(owners.tolist())
        ]
    path = choose_features(feature_files(folder), request.features)
    tables = {name: partial(_read_vectors, file, class_names) for name, file in files.items()}
    features = read_features(path, len(labels), "samples.csv")
    return Dataset(folder.resolve().name, features, labels, class_names, tables, splits, path.stem, held_out)


def _read_vectors(path: Path, class_names: Sequence[str]) -> ClassVectors:
    table = read_table(path, "class")
    order = match_classes(
        class_names, table.column("class"), f"{path} needs one row for each of these classes"
    )
    return class_vectors(table.numbers(list(range(1, len(table.header))))[order], table.header[1:])


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return {"folder": load}
