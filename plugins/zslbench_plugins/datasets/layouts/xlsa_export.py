"""Any dataset, written in the layout of Xian et al. for other people's code."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zslbench.api import Dataset, ExportRequest, InputError, Ints, Split, unit_rows
from zslbench_plugins.datasets.layouts.formats.mat_file import Variables, write_mat
from zslbench_plugins.datasets.layouts.formats.yaml_file import write_yaml
from zslbench_plugins.datasets.layouts.parts.descriptions import write_descriptions
from zslbench_plugins.datasets.layouts.parts.features import DEFAULT, MISSING, recipe_setting
from zslbench_plugins.datasets.layouts.xlsa import HOMES
from zslbench_plugins.datasets.layouts.xlsa_splits import MORE_SPLITS, SPLIT_FILE, STANDARD_SPLITS
from zslbench_plugins.staging import staging

MAX_MAT_BYTES = 2**31 - 2**10  # what MATLAB reads from one variable of a version 5 file
_FILE_NAME = re.compile(r"\w[\w .+()-]*")


def export(request: ExportRequest) -> None:
    """The layout of Xian et al.: res101.mat, att_splits.mat and class lists.

    SS goes to standard_split/, the first other split beside the features, and the rest to more_splits/ there.
    """
    dataset, splits, name, root = request.dataset, request.splits, request.name, request.out
    for what, text in [("dataset", name), *(("table", table) for table in dataset.tables)]:
        if not _FILE_NAME.fullmatch(text) or (what, text) == ("table", "att"):
            raise InputError(f"The {what} name {text!r} cannot be used as a file name here. Rename it.")
    if dataset.features.nbytes > MAX_MAT_BYTES:
        raise InputError(f"The features of {dataset.name} are over the 2 GiB that res101.mat can hold.")
    home, standard = HOMES / name, STANDARD_SPLITS / name
    if taken := [root / folder for folder in (home, standard) if (root / folder).exists()]:
        raise InputError(f"{taken[0]} exists already. Export to another folder, or remove it.")

    ss = [split for split in splits if split.name == "SS"][:1]
    first, *rest = [split for split in splits if split not in ss] or ss
    more = [(split, home / MORE_SPLITS / f"{number:04}") for number, split in enumerate(rest, 2)]
    with staging(root) as stage:
        for split, folder in [*((split, standard) for split in ss), (first, home), *more]:
            _write_split(stage / folder, dataset, split, splits[split])
        _write_features(stage / home, dataset)
        for table in dataset.tables.keys() - {"attributes"}:
            write_mat(stage / home / f"{table}_splits.mat", _table_variables(dataset, table))
        if dataset.descriptions:
            write_descriptions(stage / home, zip(dataset.class_names, dataset.phrases, strict=True))
        for folder in (standard, home):
            if (stage / folder).exists():
                (root / folder).parent.mkdir(parents=True, exist_ok=True)
                (stage / folder).rename(root / folder)
    print(f"Wrote {root / home}. Its res101.mat holds the features {dataset.features_name}.")


def _write_features(home: Path, dataset: Dataset) -> None:
    """Write res101.mat, which other code opens by name, and res101.yaml with the features' real name."""
    variables: Variables = {"features": dataset.features.T, "labels": _one_based(dataset.labels)}
    if dataset.held_out is not None:
        variables["held_out_loc"] = _one_based(np.flatnonzero(dataset.held_out))
    if dataset.demo:
        variables["demo"] = 1
    write_mat(home / f"{DEFAULT}.mat", variables)
    facts = {"features_name": dataset.features_name, "sample_per": "column", "exported_from": dataset.name}
    joint = "; ".join(name for name in dataset.tables if dataset.table(name).joint)
    facts |= {"text_tower": dataset.text_tower, "joint_tables": joint, **recipe_setting(dataset.recipe)}
    write_yaml(home / f"{DEFAULT}.yaml", {**dataset.provenance, **{k: v for k, v in facts.items() if v}})
    write_yaml(home / "dataset.yaml", {MISSING: "false"})  # so that the tables reload as they are


def _write_split(folder: Path, dataset: Dataset, split: Split, folds: Sequence[Ints]) -> None:
    training_labels = dataset.labels[split.train]
    validating = np.isin(training_labels, folds[0] if folds else [])
    rows = {
        "trainval_loc": split.train,
        "train_loc": split.train[~validating],
        "val_loc": split.train[validating],
        "test_seen_loc": split.test_seen,
        "test_unseen_loc": split.test_unseen,
    }
    facts = {
        "split_name": split.name,
        "split_member": split.member,
        "split_release": split.notes.get("release", ""),
        "generated_folds": "" if split.validation else "yes",
    }
    folder.mkdir(parents=True)
    variables = _table_variables(dataset, "attributes") | {key: text for key, text in facts.items() if text}
    write_mat(folder / SPLIT_FILE, {key: _one_based(value) for key, value in rows.items()} | variables)

    lists = {
        "allclasses": np.arange(len(dataset.class_names)),
        "trainvalclasses": training_labels,
        "testclasses": dataset.labels[split.test_unseen],
    }
    for number, fold in enumerate(folds, 1):
        lists |= {f"trainclasses{number}": np.setdiff1d(training_labels, fold), f"valclasses{number}": fold}
    for name, labels in lists.items():
        text = "".join(f"{dataset.class_names[label]}\n" for label in np.unique(labels))
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")


def _table_variables(dataset: Dataset, name: str) -> Variables:
    table = dataset.table(name)
    return {
        "att": unit_rows(table.values).T,
        "original_att": table.values.T,
        "allclasses_names": np.array(dataset.class_names, object)[:, None],
        "attribute_names": np.array(table.columns, object)[:, None],
    }


def _one_based(positions: Ints) -> Ints:
    return (positions + 1).astype(np.int32)[:, None]
