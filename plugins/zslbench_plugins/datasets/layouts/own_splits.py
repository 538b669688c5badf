"""The splits of a folder in the own layout: a table of unseen classes, or lists as AwA has them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from zslbench.api import InputError, Ints, Split, match_classes
from zslbench_plugins.datasets.layouts.formats.name_lists import SPELLING, listed_classes, read_folds
from zslbench_plugins.datasets.layouts.formats.table import NoHeader, read_table
from zslbench_plugins.datasets.layouts.inventory import FileKind, Inventory, Roles, Source

SPLITS = FileKind(("splits", "split"))
_UNSEEN = FileKind(["testclasses"], [".txt"])
_SEEN = FileKind(("trainvalclasses", "trainclasses"), [".txt"])
_LIST = re.compile(r"(test|train|trainval|val)classes\d*")


def split_files(inventory: Inventory) -> list[Source]:
    table = inventory.find(SPLITS)
    lists = [each for each in inventory.sources if _LIST.fullmatch(each.name) and each.suffix == ".txt"]
    return [table, *lists] if table else lists


def read_own_splits(
    inventory: Inventory, labels: Ints, sampled: Sequence[str], held_out: NDArray[np.bool_] | None
) -> tuple[list[Split], Roles]:
    if table := inventory.find(SPLITS):
        members, roles = _members(table, sampled)
        return [Split.by_classes(name, labels, unseen, held_out) for name, unseen in members], roles
    if not (test := inventory.find(_UNSEEN)):
        return [], {}
    unseen = listed_classes(test, sampled)
    split = Split.by_classes("own", labels, unseen, held_out)
    folds, validating = read_folds(Source(inventory.path, inventory), labels[split.train], sampled)
    roles = {**inventory.passed_over(_UNSEEN), **validating, test: "the unseen classes of split own"}
    if not (train := inventory.find(_SEEN)):
        return [replace(split, validation=folds)], roles
    seen = np.concatenate([listed_classes(train, sampled), *folds])
    if len(both := np.intersect1d(seen, unseen)):
        raise InputError(f"{train} and {test.label} both list {sampled[both[0]]!r}. Remove it from one.")
    roles = {**inventory.passed_over(_SEEN), **roles, train: "the seen classes of split own"}
    training, testing = (rows[np.isin(labels[rows], seen)] for rows in (split.train, split.test_seen))
    return [Split(split.name, training, split.test_unseen, testing, folds)], roles


def _members(source: Source, sampled: Sequence[str]) -> tuple[list[tuple[str, list[int]]], Roles]:
    """Each split's name, as it is first spelt, with its unseen labels."""
    try:
        table = read_table(source, "split", "unseen_class")
    except NoHeader as error:
        raise InputError(
            f"{error} It takes a row for each unseen class, such as `PS,zebra`. If it holds something else, "
            "list it under `ignore_files` in dataset.yaml."
        ) from error
    problem = f"{source} lists classes with no sample"
    unseen = match_classes(table.texts("unseen_class"), sampled, problem, SPELLING)
    members: dict[str, tuple[str, list[int]]] = {}
    for name, label in zip(table.texts("split"), unseen, strict=True):
        members.setdefault(name.casefold(), (name, []))[1].append(label)
    role = "the splits; column split is a split's name, and unseen_class one of its unseen classes"
    return list(members.values()), table.used_as(role)
