"""Reading a folder or arrays merges, invents and drops no class without saying so."""

import json

import numpy as np
import pandas as pd
import pytest

import zslbench
from tests.data.forms import CLASSES, IMAGES, LABELS, NAMES, A, X, attributes, features, lines, samples, write
from tests.data.layouts import load_folder
from zslbench.api import InputError, labelled_rows

LISTED = {"classnames.txt": lines(NAMES)}
ONE_HOT = np.eye(6)[LABELS]
NAMED = pd.DataFrame({"label": LABELS, "label_text": CLASSES})


def classes_of(dataset):
    return [dataset.class_names[label] for label in dataset.labels]


@pytest.mark.parametrize(
    "label",
    [
        *("alarm,music", "alarm, music", "music;alarm", "alarm|music", "alarm+music", "alarm#music"),
        *('["a", "b"]', "['a' 'b']", "[3 7]", "{'a', 'b'}", "0 1 0", "1,2", "1 2", "8,9"),
    ],
)
def test_a_label_that_lists_several_classes_is_refused(label):
    with pytest.raises(InputError, match=r"several labels for 1 of.*Multi-label data is out of scope"):
        labelled_rows(["alarm", "music", "1", "2", label], "x")


@pytest.mark.parametrize(
    "names",
    [
        ["tench, Tinca tinca", "maillot", "maillot, tank suit", "crane"],
        ["grizzly+bear", "polar+bear", "C", "C++", "C#"],
        ["Portland, Oregon", "Portland, Maine", "Salem, Ohio"],
        ["-2", "-1", "0", "1", "2"],
        ["a", "A", "NA", "Nan"],
    ],
)
def test_ordinary_names_are_classes_without_a_word(names, caplog):
    assert labelled_rows(names, "x").tolist() == list(range(len(names))) and caplog.messages == []


@pytest.mark.parametrize(
    ("names", "doubt"),
    [
        (["3", "3.0", "4"], "'3.0', '3' may be one class"),
        (["food", "alarm,timer"], "'alarm,timer' may list several"),
        (["rock", "roll", "rock and roll"], "'rock and roll' may list several"),
        (["cat", "unknown"], "'unknown' may mark samples as unlabelled"),
        (["Blue_tit", "blue tit"], "may be one class in several spellings"),
    ],
)
def test_a_doubtful_label_is_kept_and_named(names, doubt, caplog):
    assert len(labelled_rows(names, "x")) == len(names) and doubt in caplog.text


def test_a_described_class_is_a_class_whatever_it_looks_like(caplog):
    names = ["red", "blue", "red+blue", "-1"]
    dataset = zslbench.make_dataset(X[:4], names, dict(zip(names, A, strict=False)))
    assert classes_of(dataset) == names and "'red+blue'" in caplog.text and "'-1'" in caplog.text


@pytest.mark.parametrize("mark", [-1, -1.0, "-1.0", -100, "unlabeled"])
def test_make_dataset_leaves_out_unlabelled_rows(mark, caplog):
    dataset = zslbench.make_dataset(X, [mark, *LABELS[1:]], A, held_out=np.arange(18) == 17)
    assert classes_of(dataset) == [*map(str, LABELS[1:])] and dataset.features.tolist() == X[1:].tolist()
    assert np.flatnonzero(dataset.held_out).tolist() == [16] and "1 of 18 were left out" in caplog.text


@pytest.mark.parametrize(
    "labels", [["ant,bee", *CLASSES[1:]], [["ant", "bee"], *([name] for name in CLASSES[1:])], ONE_HOT]
)
def test_make_dataset_refuses_several_labels(labels):
    with pytest.raises(InputError, match="Multi-label data is out of scope"):
        zslbench.make_dataset(X, labels)


@pytest.mark.parametrize(
    "files",
    [
        {"labels.npy": np.r_[-1, LABELS[1:]]} | LISTED,
        {"labels.txt": np.r_[-1, LABELS[1:]]} | LISTED,
        {"labels.npy": np.r_[np.nan, LABELS[1:]]} | LISTED,
        {"labels.npy": np.r_[[np.zeros(6)], ONE_HOT[1:]]} | LISTED,
        {"samples.csv": pd.DataFrame({"class": np.r_[-1.0, LABELS[1:]]})} | LISTED,
        {"samples.csv": pd.DataFrame({"class": ["−1", "00", *LABELS[2:]]})} | LISTED,
        {"samples.csv": pd.DataFrame({"class": [-1, *CLASSES[1:]]})},
        {"samples.csv": pd.DataFrame({"label": [-1, *LABELS[1:]], "label_text": ["", *CLASSES[1:]]})},
    ],
)
@pytest.mark.parametrize("described", [{}, {"attributes.csv": attributes()}])
def test_a_folder_s_unlabelled_rows_are_left_out(tmp_path, caplog, files, described):
    dataset = load_folder(write(tmp_path, {"x.npy": X} | files | described))
    assert classes_of(dataset) == CLASSES[1:] and dataset.features.tolist() == X[1:].tolist()
    assert "1 of 18 were left out" in caplog.text and "1 unlabelled rows" in str(dataset.provenance)


@pytest.mark.parametrize(
    "files",
    [
        {"labels.npy": LABELS, "classes.txt": lines([*NAMES[:5], "bee"])},
        {"labels.npy": LABELS, "classes.txt": "0 ant\n1 bee\n2 tit\n3 crab\n4 dove\n5  bee\n"},
        {"samples.csv": NAMED.replace("eel", "bee")},
        {"samples.csv": NAMED.replace("eel", "bee"), "attributes.csv": attributes()[:5]},
        {"x.npy": None, "x.csv": features(label=LABELS, label_name=CLASSES).replace("eel", "bee")},
    ],
)
def test_a_name_for_two_numbers_is_refused(tmp_path, files):
    with pytest.raises(InputError, match=r"'bee' to the classes (1 and 5|5 and 1)"):
        load_folder(write(tmp_path, {"x.npy": X} | files))


def test_a_listed_class_with_no_sample_is_named(tmp_path, caplog):
    load_folder(write(tmp_path, {"x.npy": X, "labels.npy": np.where(LABELS == 3, 0, LABELS)} | LISTED))
    assert "lists crab, which have no sample" in caplog.text


@pytest.mark.parametrize(
    "files",
    [
        {"samples.csv": pd.DataFrame({"class": ["ant;bee", *CLASSES[1:]]})},
        {"samples.parquet": pd.DataFrame({"labels": [[0, 1], *LABELS[1:, None].tolist()]})},
        {"samples.csv": pd.DataFrame(np.maximum(ONE_HOT, ONE_HOT[::-1]).astype(int), columns=NAMES)},
        {"labels.npy": np.maximum(ONE_HOT, ONE_HOT[::-1])},
        {"samples.csv": samples(image=IMAGES[:9] * 2), "x.npy": np.r_[X[:9], X[:9]]},
    ],
)
def test_a_multi_label_folder_is_refused(tmp_path, files):
    with pytest.raises(InputError, match="Multi-label data is out of scope"):
        load_folder(write(tmp_path, {"x.npy": X} | files))


def test_one_copy_under_another_label_is_named_and_a_shared_file_name_is_not(tmp_path, caplog):
    write(tmp_path, {"x.npy": X, "samples.csv": samples(image=IMAGES[:9] * 2)})
    assert classes_of(load_folder(tmp_path)) == CLASSES and caplog.messages == []
    write(tmp_path, {"x.npy": np.r_[X[:9], X[:1], X[10:]]})
    assert classes_of(load_folder(tmp_path)) == CLASSES and "'shot0.jpg' under" not in caplog.text
    write(tmp_path, {"x.npy": np.r_[X[:10], X[1:2], X[11:]]})
    assert classes_of(load_folder(tmp_path)) == CLASSES and "'shot1.jpg' under 'ant' and 'bee'" in caplog.text


@pytest.mark.parametrize(
    "files",
    [
        {"x.npy": X, "samples.csv": NAMED},
        {"x.npy": X, "samples.csv": NAMED, "splits.csv": "split,unseen_class\nown,ant\nown,bee\n"},
        {"x.npy": X, "samples.csv": NAMED.set_axis(["class", "class_name"], axis=1)},
        {"data.parquet": features(label=LABELS, label_text=CLASSES)},
        {"data.csv": features(label=LABELS, label_text=CLASSES)},
    ],
)
def test_a_column_of_names_names_the_numbers(tmp_path, files):
    dataset = load_folder(write(tmp_path, files))
    assert classes_of(dataset) == CLASSES and dataset.features.tolist() == X.tolist()


@pytest.mark.parametrize(
    "files",
    [
        {"attributes.csv": attributes().assign(**{"class": range(6)})},
        {"attributes.npy": A, "attributes_names.txt": lines(range(6))},
        {"descriptions.json": json.dumps(dict(enumerate(NAMES)))},
        {"splits.csv": "split,unseen_class\nown,0\nown,1\n"},
        {"testclasses.txt": "0\n1\n"},
    ],
)
def test_numbers_that_another_file_uses_stay_the_classes(tmp_path, files):
    dataset = load_folder(write(tmp_path, {"x.npy": X, "samples.csv": NAMED} | files))
    assert classes_of(dataset) == [*map(str, LABELS)]


TIP_ADAPTER = {"test_f.pt": X, "test_l.pt": LABELS, "val_f.pt": X[::-1], "val_l.pt": LABELS[::-1]}
CACHE = {"keys_3shots.pt": X.T, "values_3shots.pt": ONE_HOT}
COOP = {
    "test.npz": {"feature_list": X, "label_list": LABELS},
    "val.npz": {"feature_list": X[::-1], "label_list": LABELS[::-1]},
}


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"test_f.pt": X, "test_l.pt": LABELS}, None),
        (TIP_ADAPTER | CACHE, "test_f"),
        (TIP_ADAPTER | CACHE, "keys_3shots"),
        (CACHE, None),
        ({"test.npz": COOP["test.npz"]}, None),
        (COOP, "test"),
        ({"vit_l.pt": X, "labels.pt": LABELS}, None),
    ],
)
def test_files_as_tip_adapter_and_coop_name_them(tmp_path, files, chosen):
    dataset = load_folder(write(tmp_path, files | LISTED), features=chosen)
    assert classes_of(dataset) == CLASSES and dataset.features.tolist() == X.tolist()


@pytest.mark.parametrize(("files", "choices"), [(TIP_ADAPTER, "test_f, val_f"), (COOP, "test.npz, val.npz")])
def test_several_such_pairs_need_a_choice(tmp_path, files, choices):
    with pytest.raises(InputError, match=f"--features: {choices}"):
        load_folder(write(tmp_path, files | LISTED))
