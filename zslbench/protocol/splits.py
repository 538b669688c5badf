"""A dataset's own splits, and the generated families `pairs`, `foldsK` and `randomK`."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from zslbench.api.arrays import Ints, named_rng
from zslbench.api.dataset import Dataset, Split
from zslbench.api.errors import InputError, find_name

MAX_MEMBERS = 1000
_GENERATED = re.compile(r"pairs|(folds|random)([0-9]{1,9})")


def default_splits(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(split.name for split in dataset.splits)) or ["folds4"]


def has_split(dataset: Dataset, name: str) -> bool:
    return bool(_own(dataset, name) or _GENERATED.fullmatch(name.strip().casefold()))


def split_members(dataset: Dataset, name: str) -> list[Split]:
    """The split of that name, or every member of a generated family."""
    if own := _own(dataset, name):
        return own
    match = _GENERATED.fullmatch(name.strip().casefold())
    if match is None:
        hints = [*default_splits(dataset), "pairs", "folds4", "random10"]
        return split_members(dataset, find_name(f"split of {dataset.name}", name, dict.fromkeys(hints)))
    classes = sorted_by_name(dataset.labels, dataset.class_names)
    count = int(match[2]) if match[2] else math.comb(len(classes), 2)
    if not 1 <= count <= MAX_MEMBERS:
        raise InputError(
            f"{match[0]} would make {count:,} splits of {dataset.name}; the limit is 1 to {MAX_MEMBERS:,}."
        )
    if match[1] == "folds" and not 2 <= count <= len(classes) // 2:
        raise InputError(
            f"{match[0]} needs at least 2 folds of at least 2 classes, and {dataset.name} has {len(classes)} "
            "classes. Use fewer folds, `pairs`, or a split of your own."
        )
    members = [
        Split.by_classes(match[0], dataset.labels, unseen, dataset.held_out, member)
        for member, unseen in _unseen_classes(dataset, classes, match[1], count)
    ]
    for member in members:
        dataset.check_split(member)
    return members


def sorted_by_name(labels: Ints, names: Sequence[str]) -> Ints:
    """The distinct labels in the order of their names, so that a file's class order changes no result."""
    return np.array(sorted(np.unique(labels), key=lambda label: names[label]), np.int64)


def _own(dataset: Dataset, name: str) -> list[Split]:
    return [split for split in dataset.splits if split.name.casefold() == name.strip().casefold()]


def _unseen_classes(
    dataset: Dataset, classes: Ints, family: str | None, count: int
) -> list[tuple[str, Ints]]:
    if family is None:
        pairs = combinations(classes, 2)
        return [(" & ".join(dataset.class_names[label] for label in pair), np.array(pair)) for pair in pairs]
    if family == "folds":
        groups = np.array_split(named_rng("class folds").permutation(classes), count)
    else:
        quarter = max(2, len(classes) // 4)
        groups = [named_rng("random split", index).permutation(classes)[:quarter] for index in range(count)]
    return [(str(number), group) for number, group in enumerate(groups, 1)]
