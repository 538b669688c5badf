"""A user's own dataset: a folder with features, samples.csv and class tables, or in the xlsa17 layout."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from zslbench.api import Dataset, DatasetRequest, EmbedRequest, Floats, InputError, hookimpl
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.datasets.layouts.inventory import OUT_OF_SCOPE, Inventory
from zslbench_plugins.datasets.layouts.own import read_own
from zslbench_plugins.datasets.layouts.xlsa import HOMES, read_dataset
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE, split_family


def load(request: DatasetRequest) -> Dataset:
    """Your own data: a folder with features, samples.csv and class tables."""
    if request.folder is None:
        raise InputError("Give the folder's path, as in --dataset ./my_data.")
    folder = Path(os.path.normpath(request.folder.absolute()))
    if not _has_samples(folder) and (home := _xlsa_home(folder)):
        return read_dataset(home, request.features)
    dataset, others = read_own(Inventory.of(folder), request.features), folder / OUT_OF_SCOPE
    if not others.is_dir():
        return dataset
    return replace(dataset, out_of_scope=partial(_embedded, others, dataset))


def _embedded(folder: Path, dataset: Dataset) -> Floats:
    """The rows of the files in a folder, each read as `zslbench predict` would."""
    from zslbench_plugins.datasets.new_samples import backbone

    if not (files := tuple(map(str, entries(folder)))):
        raise InputError(f"{folder} is empty. Put samples that belong to no class in it, or remove it.")
    width, names = dataset.features.shape[1], tuple(dataset.feature_names)
    return backbone(EmbedRequest(files, dataset.provenance, width, feature_names=names))[1]


def named(name: str, root: Path) -> Path | None:
    """Find the dataset folder of this name, in the current folder or else under `root`."""
    for folder in (path for parent in (Path(), root) for path in sorted(parent.glob("*/"))):
        if folder.name.casefold() == name and (_has_samples(folder) or _xlsa_home(folder)):
            return folder
    return None


def _has_samples(folder: Path) -> bool:
    return any(path.name.casefold() == "samples.csv" for path in entries(folder))


def _xlsa_home(folder: Path) -> Path | None:
    if _is_home(folder):
        return folder
    parent = folder / HOMES.name if folder.name == HOMES.parent.name else folder / HOMES
    homes = sorted(filter(_is_home, parent.glob("*/")))
    if len(homes) > 1:
        names = ", ".join(home.name for home in homes)
        raise InputError(f"{folder} holds several datasets: {names}. Name one, as in --dataset {homes[0]}.")
    return homes[0] if homes else None


def _is_home(folder: Path) -> bool:
    return (folder / SPLIT_FILE).exists() or bool(split_family(folder))


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return {"folder": load}
