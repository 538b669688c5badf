"""A dataset in the layout of Xian et al.: its home is the folder with the features and att_splits.mat."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from zslbench.api import Dataset, InputError, Ints, clean_name
from zslbench_plugins.datasets.layouts.formats.mat_file import (
    Variables,
    mat_shapes,
    positions,
    read_mat,
    texts,
)
from zslbench_plugins.datasets.layouts.formats.name_lists import ALL_CLASSES, class_list, read_list
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.parts.class_tables import read_table_of
from zslbench_plugins.datasets.layouts.parts.contents import Contents
from zslbench_plugins.datasets.layouts.parts.descriptions import descriptions_file, read_descriptions
from zslbench_plugins.datasets.layouts.parts.features import DEFAULT, choose_features
from zslbench_plugins.datasets.layouts.parts.samples import Samples
from zslbench_plugins.datasets.layouts.standard import STANDARD
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE, read_splits, split_family
from zslbench_plugins.datasets.layouts.xlsa_tables import NAMES, SUFFIX, mat_tables

HOMES = Path("xlsa17", "data")
_CLASS_LIST = re.compile(r"(all|train|trainval|val|test)classes\d*\.txt")


def read_dataset(home: Path, features: str | None) -> Dataset:
    inventory, folders = Inventory(home), split_family(home) or [home]
    split_file, described = folders[0] / SPLIT_FILE, descriptions_file(inventory)
    for source in inventory.sources:
        if _CLASS_LIST.fullmatch(source.path.name):
            source.take(f"a class list, for which {SPLIT_FILE} stands")
    labelled = _label_files(inventory)
    first = read_mat(labelled[0].path, ("labels",))
    class_names, names_from = _class_names(inventory, folders, first)

    contents = Contents(inventory, class_names, np.size(first["labels"]), class_list(inventory), class_names)
    contents.sort(
        [
            each
            for each in inventory.sources
            if each != described and each.name not in ("samples", "splits", "split")
        ]
    )
    file = choose_features(inventory, contents.feature_files(), list(contents.shapes), features)
    exported = file.provenance.pop("exported_from", None)
    standard = None if exported else STANDARD.get(home.name)
    root = home.parents[2] if home.parent.parts[-2:] == HOMES.parts else home.parent

    # Features with no labels of their own go with those of a .mat file beside them.
    labels_in = file.source if file.source in labelled else labelled[0]
    variables = read_mat(labels_in.path, ("labels",), ("held_out_loc", "demo"))
    if not len(labels := positions(variables, "labels", len(class_names), labels_in.path)):
        raise InputError(f"labels in {labels_in} is empty.")
    held_out = np.isin(
        np.arange(len(labels)), positions(variables, "held_out_loc", len(labels), labels_in.path)
    )
    labels_in.take("the labels")

    splits = read_splits(inventory, root, labels, class_names, standard)
    if names_from:
        unseen = positions(
            read_mat(split_file, ("test_unseen_loc",)), "test_unseen_loc", len(labels), split_file
        )
        _check_names(inventory, names_from, folders[0], class_names, labels[unseen])
    matrix, headings = file.read(Samples(labels_in.label, [class_names[label] for label in labels]))
    provenance = {"citation": standard.citation} if standard else {}
    if standard and file.name == DEFAULT and matrix.shape[1] == 2048:
        provenance["backbone"] = "ResNet-101, going by the name and width of res101.mat"

    attribute_names = partial(standard.attribute_names, root) if standard else list
    is_numbered = NAMES not in mat_shapes(split_file)
    tables = mat_tables(
        inventory, folders, class_names, attribute_names, file.minus_one_is_missing, is_numbered
    )
    for name, table in contents.tables.items():
        if table.source != file.source:
            reader = partial(read_table_of, table, class_names, file.minus_one_is_missing)
            tables[name + table.source.suffix if name in tables else name] = reader
    make = partial(
        Dataset,
        home.name,
        matrix,
        labels,
        class_names,
        file.marking_joint(tables),
        splits,
        file.name,
        held_out if held_out.any() else None,
        read_descriptions(described, class_names),
        demo="demo" in variables,
        default_aux=file.default_aux,
        text_tower=file.text_tower,
        recipe=file.recipe,
        feature_names=headings,
    )
    return inventory.close(make, provenance | file.provenance)


def _label_files(inventory: Inventory) -> list[Source]:
    """The .mat files that have labels, res101.mat first."""
    home, found, problem = inventory.path, [], None
    files = [
        each for each in inventory.sources if each.suffix == ".mat" and not each.path.name.endswith(SUFFIX)
    ]
    for source in sorted(files, key=lambda each: each.path.stem != DEFAULT):
        try:
            found += [source] * ("labels" in mat_shapes(source.path))
        except InputError as error:
            problem = problem or error
    if found:
        return found
    if problem:
        raise problem
    if home in split_family(home.parent):
        raise InputError(
            f"{home} is one split of a family. Give the folder above it: --dataset {home.parent}"
        )
    raise InputError(
        f"{home} has no feature file such as res101.mat, with the variables features and labels. "
        "Get a standard dataset's with `zslbench data fetch`."
    )


def _class_names(
    inventory: Inventory, folders: Sequence[Path], labelled: Variables
) -> tuple[list[str], Source | None]:
    """Those of the split file, or else of a list, which is returned too, or else the labels' numbers."""
    path = folders[0] / SPLIT_FILE
    first, *others = (read_mat(folder / SPLIT_FILE, (), (NAMES,)).get(NAMES) for folder in folders)
    if first is not None:
        for folder, other in zip(folders[1:], others, strict=True):
            if other is not None and texts(other) != texts(first):
                raise InputError(
                    f"{NAMES} in {folder / SPLIT_FILE} differs from that in {path}. The splits of a family "
                    "share their labels, so they need one order of classes."
                )
        return [clean_name(name) for name in texts(first)], None
    shape = np.atleast_2d(read_mat(path, ("att",))["att"]).shape
    highest = positions(labelled, "labels", max(shape), inventory.path).max(initial=0) + 1
    count = shape[0] if highest == shape[0] or highest > shape[1] else shape[1]
    if (source := class_list(inventory, ALL_CLASSES)) is None:
        inventory.warn(
            f"{SPLIT_FILE} has no {NAMES}, so the classes are numbered 1 to {count}",
            f"To name them, list them in that order in {ALL_CLASSES}.txt",
        )
        return [str(number) for number in range(1, count + 1)], None
    if len(names := read_list(source)) not in shape:
        raise InputError(
            f"{source} lists {len(names)} classes, but att in {path} has {count}. List them all."
        )
    source.take("the classes, in the order of the labels")
    fact = f"{SPLIT_FILE} has no {NAMES}, so the classes are named from {source.label}"
    inventory.warn(fact, "Its order must be that of the labels")
    return names, source


def _check_names(
    inventory: Inventory, listed: Source, folder: Path, names: Sequence[str], unseen: Ints
) -> None:
    """A list in another order than the labels shows, if the unseen classes are listed too."""
    test = inventory.source(folder / "testclasses.txt")
    if test.path.exists() and set(read_list(test, names)) != {names[label] for label in unseen}:
        raise InputError(
            f"{listed} is not in the order of the labels: the unseen classes would not be those of "
            f"{test.label}. Put it in that order, or remove it."
        )
