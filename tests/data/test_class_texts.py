"""How a class's name becomes a text, and where a user sees that text."""

import numpy as np
import pytest
from typer.testing import CliRunner

import zslbench
from tests.data.layouts import data_command
from zslbench.api import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.cli.main import app
from zslbench.engine.cases import _first_texts
from zslbench.records.store import Store
from zslbench_plugins.auxiliaries import text
from zslbench_plugins.datasets.layouts.formats.word_vectors import WordVectors
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.numerics.words import Words
from zslbench_plugins.wording import is_code, readable

READINGS = {
    "001.Black_footed_Albatross": "Black footed Albatross",
    "n02085620-Chihuahua": "Chihuahua",
    "blue+whale": "blue whale",
    "2_stars": "2 stars",
    "2.stars": "2 stars",
    "007_films": "007 films",
    "2012_Hauler_Van": "2012 Hauler Van",
    "1999.Coupe": "1999 Coupe",
    "AnnualCrop": "Annual Crop",
    "addToCart": "add To Cart",
    "USBCable": "USB Cable",
    "GroßeÄpfel": "Große Äpfel",
    "3DPrinter": "3D Printer",
}
UNCHANGED = ["iPhone", "SUVs", "McIntosh", "MacBook Pro", "C++", "1.5 kg", "747", "_"]
NAMES = ["2_RedBird", "3_RedBird", "BlueBird", "GreyFish"]


@pytest.mark.parametrize(("name", "words"), [*READINGS.items(), *zip(UNCHANGED, UNCHANGED, strict=True)])
def test_a_name_is_read_as_words(name, words):
    assert readable(name) == words


def test_codes_are_told_from_words():
    codes = ["17", "-1", "B", "c0", "class_3", "Class A", "LABEL_0", "cluster12", "n01440764", "/m/09x0r"]
    words = ["ox", "C++", "2_stars", "mp3", "type_2_diabetes", "猫", "кот", "decade", "n02085620-Chihuahua"]
    assert list(filter(is_code, codes + words)) == codes


def described(names, aux, device="cpu"):
    return Catalog.load(device=device).identified(zslbench.make_dataset(np.eye(len(names)), names), aux)


@pytest.mark.parametrize("field", ["{}", "{c}", "{label}", "{0}"])
def test_any_one_field_marks_the_class(model, tmp_path, field):
    (tmp_path / "t.txt").write_text(f"a sketch of {field}\n")
    known = described(NAMES, f"text:{model('sentences')}|a photo of {field}|{tmp_path / 't.txt'}")
    assert known.texts[0] == ["a photo of 2 Red Bird", "a sketch of 2 Red Bird"]


def test_the_shown_texts_have_the_models_prefix(model):
    assert described(NAMES, f"similarity:text:{model('prefixed')}").texts[2] == ["passage Blue Bird"]


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (NAMES, []),
        (["w2", *(f"{number} birds" for number in range(100))], []),
        (["class_0", "class_1", "fish"], ["2 of 3 classes have no meaning as words"]),
        (["001.bird", "002.bird", "fish"], ["the same text: '001.bird' = '002.bird'"]),
    ],
)
def test_names_that_say_nothing_or_the_same_get_a_warning(model, caplog, names, said):
    described(names, f"text:{model('sentences')}|a photo of {{}}")
    warnings = [record.getMessage() for record in caplog.records if record.name == "zslbench"]
    assert len(warnings) == len(said) and all(part in warnings[0] for part in said)


def test_the_model_is_loaded_on_the_chosen_device(model, monkeypatch):
    asked, load = [], text.text_encoder
    monkeypatch.setattr(
        text, "text_encoder", lambda name, device, revision: asked.append(device) or load(name)
    )
    described(NAMES, f"text:{model('sentences')}", "cuda")
    assert asked == ["cuda"]


def test_the_audit_and_the_record_show_the_texts(model, tmp_path):
    (folder := tmp_path / "data").mkdir()
    np.save(folder / "features.npy", np.random.default_rng(0).normal(size=(12, 3)))
    (folder / "samples.csv").write_text("\n".join(["class", *NAMES * 3]))
    (folder / "splits.csv").write_text("split,unseen_class\nPS,BlueBird\nPS,GreyFish\n")
    aux = f"text:{model('sentences')}|a {{c}}"
    shown = ["'a 2 Red Bird'", "'a 3 Red Bird'", "'a Blue Bird'", "'a Grey Fish'"]
    lines = [
        line.split(None, 1) for line in data_command("audit", "--dataset", folder, "--aux", aux).splitlines()
    ]
    assert all([name, own] in lines for name, own in zip(NAMES, shown, strict=True))
    options = [
        "--dataset",
        folder,
        "--aux",
        aux,
        "--method",
        "eszsl",
        "--trials",
        1,
        "--out",
        tmp_path / "store",
    ]
    assert CliRunner().invoke(app, ["compare", *map(str, options)]).exit_code == 0
    (record,) = Store(tmp_path / "store").records()
    assert record.provenance["class texts"] == ", ".join(shown)


def test_a_record_counts_the_texts_that_it_has_no_room_for():
    shown = _first_texts([["x" * 98]] * 1000)
    assert shown.count("x" * 98) == 40 and shown.endswith("and those of 960 more classes")


def test_word_vectors_set_a_number_aside_only_if_the_names_still_differ(tmp_path):
    (path := tmp_path / "glove.txt").write_text("cat 1 0\ndog 0 1\nstars 2 2\n2 4 0\n3 0 4\n")

    def read(*names):
        return WordVectors(Source.alone(path)).read(names).values.tolist()

    assert read("2_stars", "3_stars") == [[3, 1], [1, 3]]
    assert read("01_cat", "2_dog") == read("001.cat", "002.dog") == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="no vector for '4'"):
        read("3_stars", "4_stars")


def test_a_saved_model_reads_names_as_when_it_was_fitted():
    earlier = object.__new__(Words)
    vars(earlier).update(model="", pieces=("<2>", "<seal", "<sealake>", "<stars>"))
    assert (earlier(["SeaLake", "2_stars"]) > 0).tolist() == [[0, 0, 1, 0], [0, 0, 0, 1]]
    assert {"<2>", "<sea>", "<lake>"} <= set(Words.of("", ["SeaLake", "2_stars"]).pieces)
