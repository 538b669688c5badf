"""The classes and the split that `data extract` takes from lists, tables and folders."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from tests.data.forms import save
from tests.data.layouts import data_command, load_folder
from tests.data.test_extract import NumberReader
from zslbench.api import InputError
from zslbench_plugins.datasets import extract
from zslbench_plugins.datasets.extract.samples import text_samples

NAMES = ["wren", "tench, Tinca tinca", "ant"]
LABELS = [0, 1, 2, 0, 1, 2]
CLASSES = [NAMES[label] for label in LABELS]
TEXTS = [f"text {row}" for row in range(6)]
FILES = [f"im{row}.jpg" for row in range(6)]
LISTED = pd.DataFrame({"file_name": FILES, "label": CLASSES})
TESTED = [False] * 3 + [True] * 3


@pytest.fixture
def extracted(tmp_path, monkeypatch):
    """Each image's class and flag, in the order of `images`, whose files hold their positions."""
    monkeypatch.setattr(extract, "ImageEncoder", lambda name, device: NumberReader())

    def run(images, files=(), source="in"):
        for name, value in ({path: str(row) for row, path in enumerate(images)} | dict(files)).items():
            save(tmp_path / "in" / name, value)
        data_command("extract", tmp_path / source, "--out", tmp_path / "out")
        dataset = load_folder(tmp_path / "out")
        order = dataset.features[:, 0].argsort()
        held_out = None if dataset.held_out is None else dataset.held_out[order].tolist()
        return [dataset.class_names[label] for label in dataset.labels[order]], held_out

    return run


def hub_file(path, labels, names=NAMES):
    info = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    write_table(pa.table({"text": TEXTS, "label": labels}, metadata={"huggingface": json.dumps(info)}), path)
    return path


def coop(classes=CLASSES):
    rows = [*zip(FILES, LABELS, classes, strict=True)]
    return json.dumps({"train": rows[:2], "val": rows[2:3], "test": rows[3:]})


def test_a_hub_file_s_numbers_get_their_names(tmp_path, caplog):
    samples = text_samples(hub_file(tmp_path / "a.parquet", [*LABELS[:5], -1]))
    assert (samples.names, samples.classes) == (TEXTS[:5], CLASSES[:5]) and "1 of 6 were left" in caplog.text


@pytest.mark.parametrize(
    ("labels", "names", "message"),
    [
        (LABELS, ["a", "b", "a"], "'a' to the classes 0 and 2"),
        ([-1] * 6, NAMES, "No sample of"),
        ([[0, 1], *([label] for label in LABELS[1:])], NAMES, "Multi-label"),
    ],
)
def test_a_hub_file_without_one_class_a_row_is_refused(tmp_path, labels, names, message):
    with pytest.raises(InputError, match=message):
        text_samples(hub_file(tmp_path / "a.parquet", labels, names))


@pytest.mark.parametrize(
    "columns",
    [
        {"label": LABELS, "label_text": CLASSES},
        {"label": [f"{label}.0" for label in LABELS], "label_text": CLASSES},
        {"label": [f"{label}E+00" for label in LABELS], "label_text": CLASSES},
        {"label_text": CLASSES},
        {"Label": LABELS, "Label Name": CLASSES},
        {"labels": [[name] for name in CLASSES]},
    ],
)
def test_names_are_preferred_to_numbers(tmp_path, columns):
    pd.DataFrame({"text": TEXTS} | columns).to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert text_samples(tmp_path / "a.jsonl").classes == CLASSES


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": ["ant,wren", *CLASSES[1:]]}, "Multi-label"),
        ({"text": TEXTS[:2] * 3, "label": CLASSES}, "Multi-label"),
        ({"joy": [1, 1, 0] * 2, "fear": [0, 1, 1] * 2}, "Multi-label"),
        ({"label": LABELS, "label_text": ["eel", *CLASSES[1:]]}, "both 'eel' and 'wren'"),
        ({"intent": CLASSES, "category": list("aabbcc")}, "needs one column named class"),
    ],
)
def test_a_table_without_one_class_a_row_is_refused(tmp_path, columns, message):
    save(tmp_path / "a.csv", pd.DataFrame({"text": TEXTS} | columns))
    with pytest.raises(InputError, match=message):
        text_samples(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("files", "source", "held_out"),
    [
        ({"metadata.csv": LISTED[::-1]}, "in", None),
        ({"metadata.jsonl": LISTED.to_json(orient="records", lines=True)}, "in", None),
        ({"list.xlsx": LISTED.set_axis(["Image", "Class"], axis=1)}, "in/list.xlsx", None),
        ({"metadata.csv": LISTED.assign(text=TEXTS)}, "in/metadata.csv", None),
        ({"metadata.csv": LISTED.assign(split=["train"] * 3 + ["val"] * 3)}, "in", TESTED),
        ({"split_zhou_Pets.json": coop()}, "in", TESTED),
        ({"../split.json": coop()}, "split.json", TESTED),
    ],
)
def test_listed_images_take_the_list_s_classes_and_split(extracted, files, source, held_out):
    assert extracted(FILES, files, source) == (CLASSES, held_out)


def test_a_split_column_with_another_mark_is_named(extracted, caplog):
    listed = LISTED.assign(split=["trian", "train", "train", "test", "test", "test"])
    assert extracted(FILES, {"metadata.csv": listed}) == (CLASSES, None) and "'trian'" in caplog.text


def test_images_that_the_list_lacks_or_that_are_lost_are_named(extracted, caplog):
    assert extracted([*FILES[:5], "new.jpg"], {"metadata.csv": LISTED})[0] == CLASSES[:5]
    assert "does not list new.jpg" in caplog.text and "im5.jpg" in caplog.text


def test_a_split_file_that_would_merge_classes_is_refused(extracted):
    with pytest.raises(InputError, match="'crane' to the classes 0 and 1"):
        extracted(FILES, {"split_zhou_Pets.json": coop(["crane", "crane", "ant"] * 2)})


@pytest.mark.parametrize(
    ("folders", "classes", "held_out"),
    [
        (["a/abbey", "a/arena/hockey", "b/barn"], ["abbey", "arena/hockey", "barn"], None),
        (["train/cat", "train/dog", "test/cat", "test/dog"], ["cat", "dog"] * 2, [False, False, True, True]),
        (["cat/images", "dog/images"], ["cat", "dog"], None),
        (["train", "test", "bus"], ["train", "test", "bus"], None),
    ],
)
def test_nested_folders(extracted, caplog, folders, classes, held_out):
    assert extracted([f"{folder}/1.jpg" for folder in folders]) == (classes, held_out)
    assert caplog.messages == []


def test_subfolders_that_may_be_the_classes_are_named(extracted, caplog):
    assert extracted(["pets/cat/1.jpg", "pets/dog/1.jpg", "wild/fox/1.jpg"])[0] == ["pets", "pets", "wild"]
    assert "such as pets/cat, count as theirs" in caplog.text


def test_folders_that_would_merge_are_refused(extracted):
    with pytest.raises(InputError, match="would be one class"):
        extracted(["blue tit/1.jpg", "blue  tit/1.jpg", "wren/1.jpg"])


def test_a_class_with_no_readable_image_and_a_loose_image_are_named(extracted, caplog):
    assert extracted(["a/1.jpg", "b/1.jpg", "loose.jpg"], {"c/1.jpg": "damaged"})[0] == ["a", "b"]
    assert "no readable sample: c" in caplog.text and "left out loose.jpg" in caplog.text
