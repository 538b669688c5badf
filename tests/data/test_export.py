import numpy as np
import pytest
from scipy.io import loadmat

import zslbench
from tests.data.layouts import CLASSES, FEATURES, SAMPLES, content, data_command, load_folder, write_folder
from zslbench.api import InputError


def scores(dataset, **choices):
    runs = zslbench.compare("eszsl(gamma=[1,100],lam=[0.1,10])", dataset, progress=False, **choices)
    assert set(runs["status"]) == {"ok"}
    return runs[["features", "split", "accuracy", "params"]].to_dict("records")


def test_export_and_reload_give_the_same_scores(tmp_path):
    data_command("export", "--dataset", "digits", "--out", tmp_path / "a")
    data_command("export", "--dataset", "digits", "--out", tmp_path / "b", "--name", "AWA2")
    expected = scores("digits")
    assert scores(tmp_path / "a") == scores(tmp_path / "a/xlsa17/data/digits") == expected
    assert scores("AWA2", data=tmp_path / "b") == expected
    assert scores(tmp_path / "a", splits="folds2") == scores("digits", splits="folds2")
    renamed = zslbench.load_dataset("AWA2", data=tmp_path / "b", features="pixels")
    assert renamed.demo and renamed.provenance == zslbench.load_dataset("digits").provenance


@pytest.mark.slow
def test_real_data_reloads_under_its_official_name(real_data, tmp_path):
    data_command(
        "export", "--dataset", "CUB", "--data", real_data, "--features", "resnet_fc1000", "--out", tmp_path
    )
    before, after = (
        zslbench.load_dataset("CUB", data=d, features="resnet_fc1000") for d in (real_data, tmp_path)
    )
    assert content(after) == content(before)
    assert after.table("attributes").columns == before.table("attributes").columns
    assert [split.notes for split in after.splits] == [split.notes for split in before.splits]


def test_names_tables_descriptions_and_several_splits_survive(tmp_path):
    source = write_folder(
        tmp_path / "own",
        splits=[["split", "unseen_class"], ["easy", "NA"], ["easy", "007"], ["a/b", "café"], ["a/b", "1e3"]],
        words=[["class", "w"]] + [[name, row - 2] for row, name in enumerate(CLASSES)],
        descriptions=[["class", "description"]] + [[name, f"={name}"] for name in CLASSES],
    )
    data_command("export", "--dataset", source, "--out", tmp_path / "out")
    before, after = load_folder(source), load_folder(tmp_path / "out")
    assert content(after) == content(before)
    assert after.descriptions == before.descriptions


def test_other_vectors_exported_as_att_are_named_in_the_provenance(tmp_path):
    source = write_folder(tmp_path / "own", words=[["class", "w"]] + [[name, 2] for name in CLASSES])
    data_command("export", "--dataset", source, "--out", tmp_path / "out", "--aux", "words")
    reloaded = load_folder(tmp_path / "out")
    assert reloaded.table("attributes").values.tolist() == [[2]] * 6
    assert reloaded.provenance == {"attributes": "--aux words"}


def test_a_dataset_without_splits_exports_generated_ones(tmp_path):
    source = write_folder(tmp_path / "own", splits=None)
    data_command("export", "--dataset", source, "--out", tmp_path / "out", "--split", "folds3")
    assert [split.member for split in load_folder(tmp_path / "out").splits] == ["1", "2", "3"]
    assert scores(tmp_path / "out") == scores(source, splits="folds3")


def test_other_code_reads_it_as_it_reads_the_official_files(tmp_path):
    data_command("export", "--dataset", write_folder(tmp_path / "own"), "--out", tmp_path)
    res101, splits = (loadmat(tmp_path / f"xlsa17/data/own/{name}.mat") for name in ("res101", "att_splits"))
    names = [cell[0][0] for cell in splits["allclasses_names"]]
    labels = res101["labels"].squeeze() - 1
    assert np.array_equal(res101["features"].T, FEATURES)
    assert [names[label] for label in labels] == SAMPLES
    assert splits["att"].shape == (3, 6) and np.allclose(np.linalg.norm(splits["att"], axis=0), 1)
    assert splits["test_unseen_loc"].squeeze().tolist() == [1, 2, 7, 8, 13, 14]
    train, val = (splits[key].squeeze() for key in ("train_loc", "val_loc"))
    assert sorted([*train, *val]) == splits["trainval_loc"].squeeze().tolist()
    assert len(val) and not set(labels[train - 1]) & set(labels[val - 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exists already"),
        (["--name", "../up"], "file name"),
        (["--aux", "similarity"], "not a similarity"),
    ],
)
def test_a_refused_export_changes_nothing(tmp_path, arguments, message):
    command = ["export", "--dataset", write_folder(tmp_path / "own"), "--out", tmp_path / "out"]
    data_command(*command)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    with pytest.raises(InputError, match=message):
        data_command(*command, *arguments)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before
