"""A split in the layout of Xian et al.: a folder with att_splits.mat, or class lists, or both."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zslbench.api import Ints, Split
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.datasets.layouts.formats.mat_file import positions, read_mat, texts
from zslbench_plugins.datasets.layouts.formats.name_lists import listed_classes, read_folds
from zslbench_plugins.datasets.layouts.inventory import Inventory, Roles, Source, Unused
from zslbench_plugins.datasets.layouts.standard import Standard

SPLIT_FILE = "att_splits.mat"
STANDARD_SPLITS = Path("standard_split")
MORE_SPLITS = "more_splits"
FAMILY = "split"
_MEMBER = re.compile(r"split[ _-]?([0-9]+)", re.IGNORECASE)
_EXPORTED = ("split_name", "split_member", "split_release", "generated_folds")


def has_split(folder: Path) -> bool:
    return (folder / SPLIT_FILE).exists() or (folder / "testclasses.txt").exists()


def split_family(home: Path) -> list[Path]:
    """The folders split_1, split_2 and so on, of a dataset that has no split file of its own."""
    if (home / SPLIT_FILE).exists():
        return []
    folders = [path.parent for path in home.glob(f"*/{SPLIT_FILE}") if _MEMBER.fullmatch(path.parent.name)]
    return sorted(folders, key=_number)


def _number(folder: Path) -> int:
    return int(_MEMBER.sub(r"\1", folder.name))


def read_splits(
    inventory: Inventory, root: Path, labels: Ints, class_names: Sequence[str], standard: Standard | None
) -> tuple[list[Split], Roles]:
    home, roles = inventory.path, dict[Source, str | Unused]()
    folders = [("SS", root / STANDARD_SPLITS / home.name, standard), ("PS", home, standard)]
    if (home / MORE_SPLITS).is_dir():
        folders += [(folder.name, folder, None) for folder in entries(home / MORE_SPLITS)]
        roles[Source(home / MORE_SPLITS, inventory)] = "further splits"
    family = split_family(home)
    splits: dict[tuple[str, str], Split] = {}
    for name, folder, known in [*folders, *((FAMILY, folder, None) for folder in family)]:
        if has_split(folder) and not (source := Source(folder, inventory)).is_ignored:
            split, fold_roles = _read_split(name, source, labels, class_names, known)
            split = replace(split, name=FAMILY, member=str(_number(folder))) if folder in family else split
            role = f"the rows of {split.name} {split.member}".strip()
            roles |= {Source(home / SPLIT_FILE, inventory) if folder == home else source: role, **fold_roles}
            splits.setdefault((split.name, split.member), split)
    return list(splits.values()), roles


def _read_split(
    name: str, folder: Source, labels: Ints, class_names: Sequence[str], standard: Standard | None
) -> tuple[Split, Roles]:
    """Read one split. It trains on `trainval_loc`, as train_loc and val_loc may list test rows."""
    path = folder.path / SPLIT_FILE
    train: Ints
    unseen: Ints
    if not path.exists():
        lists = (replace(folder, path=folder.path / f"{part}classes.txt") for part in ("trainval", "test"))
        train, unseen = (np.flatnonzero(np.isin(labels, listed_classes(each, class_names))) for each in lists)
        folds, roles = read_folds(folder, labels[train], class_names)
        return Split(name, train, unseen, validation=folds, notes={"release": "class lists only"}), roles

    optional = ("trainval_loc", "test_seen_loc", "train_loc", "val_loc", *_EXPORTED)
    variables = read_mat(path, ("test_unseen_loc",), optional)
    train, seen, unseen, fitting, validating = (
        positions(variables, f"{part}_loc", len(labels), path)
        for part in ("trainval", "test_seen", "test_unseen", "train", "val")
    )
    exported = {key: "".join(texts(variables.get(key, ""))) for key in _EXPORTED}
    leaking = int(np.isin(np.union1d(fitting, validating), np.union1d(seen, unseen)).sum())
    notes = {"left out": f"{leaking} test rows that train_loc and val_loc list"} if leaking else {}
    if "trainval_loc" not in variables:
        of_seen_classes = np.flatnonzero(~np.isin(labels, labels[unseen]))
        listed = np.union1d(fitting, validating) if len(fitting) else of_seen_classes
        train = np.setdiff1d(listed, np.union1d(seen, unseen))
        source = "train_loc and val_loc" if len(fitting) else "the seen classes"
        notes["training rows"] = f"those of {source} that are no test rows, as there is no trainval_loc"
    if exported["split_name"]:
        name, notes["release"] = exported["split_name"], exported["split_release"]
    elif standard:
        sizes = (len(train), len(seen), len(unseen))
        name = "SS" if sizes == standard.sizes["SS"] else name
        notes["release"] = _release(len(seen), len(validating), leaking)
        if sizes != standard.sizes[name]:
            notes["sizes"] = f"not those of the official {name}"

    folds, roles = read_folds(folder, labels[train], class_names)
    if not folds and len(classes := np.setdiff1d(labels[np.intersect1d(validating, train)], labels[fitting])):
        folds = [classes]
    folds = [] if exported["generated_folds"] else folds
    notes = {key: value for key, value in sorted(notes.items(), reverse=True) if value}
    return Split(name, train, unseen, seen, folds, exported["split_member"], notes), roles


def _release(test_seen: int, validating: int, leaking: int) -> str:
    if not test_seen:
        return "standard split"
    if leaking:
        return "2016-2018 (train_loc and val_loc hold test rows)"
    return "2020, v2.0" if validating else "2019 (no train_loc or val_loc)"
