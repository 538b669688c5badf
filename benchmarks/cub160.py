"""A plugin with a dataset of 160 of CUB's classes: 120 seen and 40 unseen ones of its proposed split."""

from collections.abc import Callable

import numpy as np

import zslbench
from zslbench.api import ClassVectors, Dataset, DatasetRequest, Split, hookimpl


def load(request: DatasetRequest) -> Dataset:
    cub = zslbench.load_dataset("CUB", data=request.root, features="resnet_fc1000")
    split = next(split for split in cub.splits if split.name == "PS")
    kept = np.r_[np.unique(cub.labels[split.train])[:120], np.unique(cub.labels[split.test_unseen])[:40]]
    rows = np.flatnonzero(np.isin(cub.labels, kept))
    labels = (cub.labels[rows, None] == kept).argmax(axis=1)
    names, tables = [cub.class_names[each] for each in kept], cub.table("attributes").values[kept]
    splits = [Split.by_classes("PS", labels, range(120, 160), np.isin(rows, split.test_seen))]
    return Dataset("cub160", cub.features[rows], labels, names, {"attributes": ClassVectors(tables)}, splits)


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return {"cub160": load}
