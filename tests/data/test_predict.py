"""`zslbench predict` embeds new images and texts as `data extract` did."""

import json
import pickle
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

import zslbench
from tests.commands import blocks
from tests.data.tiny_models import WORDS
from zslbench.api import Dataset, InputError

COLOURS = ["red", "green", "blue", "grey"]


def scores_of(output):
    return [{each["class"]: each["score"] for each in sample["classes"]} for sample in json.loads(output)]


def test_texts_get_the_training_rows_prefix_and_a_new_class_its_own(command, model):
    rows = [(f"{word} {name}", name) for name in [*COLOURS, "fish"] for word in ("a", "photo", "of")]
    Path("texts.csv").write_text("text,class\n" + "".join(f"{text},{name}\n" for text, name in rows))
    assert command("data", "extract", "texts.csv", "--out", "set", "--backbone", model("prefixed"))[0] == 0
    fit = ["--dataset", "set", "--aux", "text", "--method", "cosine", "--generalised"]
    assert command("fit", "m", *fit, "--unseen", "fish")[0] == 0
    saved, dataset = zslbench.load_model("m"), zslbench.load_dataset("set")
    Path("some.txt").write_text("photo red\r\n\r\nof red\r\n", "utf-8-sig")
    np.testing.assert_allclose(saved.embed(["a red", "some.txt"]), dataset.features[:3], atol=1e-5)
    np.testing.assert_allclose(saved.embed("texts.csv"), dataset.features, atol=1e-5)

    (scores,) = scores_of(
        command("predict", "m", "a red", "--add", "new=fish", "--top", 9, "--format", "json")[1]
    )
    assert len(scores) == 6 and scores["new"] == pytest.approx(scores["fish"], abs=1e-5)
    Image.new("RGB", (4, 4)).save("a.png")
    assert "fitted on texts" in command("predict", "m", "a.png")[2]
    Path("a.wav").touch()
    assert "fitted on texts, but an input is a sound" in command("predict", "m", "a.wav")[2]
    assert len(saved.predict(["bird@fish.com.au"])) == 1


def test_images_go_through_the_same_backbone_or_none(command, model):
    for colour in COLOURS:
        Path("photos", colour).mkdir(parents=True)
        for size in (16, 20):
            Image.new("RGB", (size, size), colour).save(f"photos/{colour}/{size}.png")
    shutil.copytree(model("clip"), "backbone")
    assert command("data", "extract", "photos", "--out", "set", "--backbone", "backbone")[0] == 0
    assert (
        command(
            "fit",
            "m",
            "--dataset",
            "set",
            "--aux",
            "text",
            "--method",
            "cosine",
            "--add",
            "bird",
            "--add",
            "fish",
        )[0]
        == 0
    )
    Path("backbone").rename("moved")
    predict = ["predict", "m", "--format", "json"]
    expected = zslbench.load_model("m").scores(zslbench.load_dataset("set").features)
    found = scores_of(command(*predict, "photos", "--backbone", "moved")[1])
    assert [each["bird"] for each in found] == pytest.approx(expected["bird"].tolist(), abs=1e-5)
    assert "not the backbone" in command(*predict, "photos", "--backbone", model("siglip"))[2]
    assert "Cannot read plugin.py as an image" in command(*predict, "plugin.py", "--backbone", "moved")[2]
    assert "fitted on images" in command(*predict, "a bird", "--backbone", "moved")[2]
    Path("sounds").mkdir()
    Path("sounds/a.wav").touch()
    assert "fitted on images, but an input is a sound" in command(*predict, "sounds")[2]

    shutil.copytree("moved", "backbone")
    saved, paths = zslbench.load_model("m"), sorted(Path("photos").rglob("*.png"))
    pictures = [*map(Image.open, paths)]
    for inputs in (pd.Series(map(str, paths)), iter(paths), pictures, [*map(np.asarray, pictures)]):
        np.testing.assert_allclose(saved.scores(inputs), expected, atol=1e-5)
    with pytest.raises(InputError, match="Sample 2 is among images, but its image is missing"):
        saved.embed([paths[0], None])
    shutil.rmtree("backbone")
    found = scores_of(command(*predict, paths[0], "--backbone", "moved", "--add", "twin=bird")[1])
    assert found[0]["twin"] == found[0]["bird"]


@pytest.fixture
def of_texts(command, model):
    rows = [f"{word} {name},{name}\n" for name in [*COLOURS, "fish"] for word in ("a", "photo", "of")]
    Path("texts.csv").write_text("text,class\n" + "".join(rows))
    assert command("data", "extract", "texts.csv", "--out", "set", "--backbone", model("prefixed"))[0] == 0
    return zslbench.fit("cosine", "set", aux="text", unseen=["fish", "red"], trials=1, folds=1)


def test_a_table_without_a_text_column_is_told_what_a_model_of_texts_takes(of_texts):
    with pytest.raises(InputError, match="If you meant texts, pass the one column"):
        of_texts.predict(pd.DataFrame({"utterance": ["a red"], "id": [1]}))


def test_any_sequence_of_texts_gives_a_row_for_each(of_texts, command, caplog):
    texts = ["a red", "texts.csv", "", "set", "gone.png"]
    expected = of_texts.embed(texts, literal=True)
    assert list(expected.index) == texts and "positions (counted from 1): 3" in caplog.text
    np.testing.assert_allclose(expected[:1], zslbench.load_dataset("set").features[:1], atol=1e-5)
    gappy = [text or None for text in texts]
    column = pd.Series(gappy, list("vwxyz"), "string")
    for inputs in (column, column.to_frame(), pd.Index(gappy), np.array(texts), pa.array(gappy), iter(gappy)):
        np.testing.assert_allclose(of_texts.embed(inputs), expected, atol=1e-5)
    assert of_texts.scores(column).index.equals(column.index)
    assert of_texts.predict(column).tolist() == of_texts.predict(expected).tolist()
    assert len(of_texts.predict(["7", np.nan, "set", "a \ud83d"])) == 4
    assert len(of_texts.predict([911, "see http://a.org/b.csv", "either/", "set/"])) == 4
    assert (
        of_texts.predict(column.to_frame("text").assign(id=1)).tolist() == of_texts.predict(column).tolist()
    )
    with pytest.raises(InputError, match="one column"):
        of_texts.embed(column.to_frame("sentence").assign(id=1))
    column.to_csv("unnamed.csv")
    with pytest.raises(InputError, match="name their column `text`"):
        of_texts.embed("unnamed.csv")

    assert len(of_texts.embed(texts[:2])) == 16 and "'texts.csv' was read as a file" in caplog.text
    of_texts.save("m")
    assert len(scores_of(command("predict", "m", "--literal", "--format", "json", *texts)[1])) == 5
    Path("gap.csv").write_text("id,text\n1,a red\n2,\n3,a fish\n")
    assert list(of_texts.embed("gap.csv").index) == ["a red", "", "a fish"]


PHRASES = [["a red", "photo of red"], ["green"], ["a blue"], ["of grey"], ["a  fish", "a bird"]]


def described(aux):
    rows = np.random.default_rng(0).normal(size=(20, 6))
    dataset = Dataset("set", rows, np.arange(20) % 5, [*COLOURS, "fish"], descriptions=PHRASES)
    zslbench.fit("conse", dataset, aux=aux, unseen=["fish", "grey"], trials=1, folds=1).save("m")
    return zslbench.load_model("m"), rows


@pytest.mark.parametrize(
    ("aux", "description"),
    [
        ("text:encoder", PHRASES[4]),
        ("text:encoder|names", "fish"),
        ("text:encoder|templates.txt", "fish"),
        ("text:templates.txt|descriptions|encoder", PHRASES[4]),
        ("similarity:text:encoder|templates.txt", "fish"),
    ],
)
def test_a_new_text_goes_through_the_templates_and_encoder_of_the_fit(
    command, model, monkeypatch, aux, description
):
    shutil.copytree(model("prefixed"), "encoder")
    Path("templates.txt").write_text("a photo of a {}\na {}\n")
    saved, rows = described(aux)
    Path("templates.txt").write_text("of {}\n")
    monkeypatch.chdir("..")
    table = pd.DataFrame({"name": ["other"], "id": [1], "description": ["bird"]})
    scores = saved.with_classes(table).with_classes({"twin": description}).scores(rows)
    assert scores["twin"].equals(scores["fish"]) and not scores["other"].equals(scores["fish"])


def test_no_class_is_added_through_another_encoder(command, model):
    shutil.copytree(model("prefixed"), "encoder")
    saved, _ = described("text:encoder")
    shutil.rmtree("encoder")
    shutil.copytree(model("clip"), "encoder")
    with pytest.raises(InputError, match="no longer gives the model's own classes"):
        saved.with_classes({"new": "a bird"})


def guide(language):
    return "".join(blocks("classifier.md", language))


def write_requests():
    """The tiny model knows a dozen words, and takes the guide's for unknown ones."""
    texts = [(f"{a} {b} {name} {name}", name) for name in WORDS[:6] for a in WORDS[6:] for b in WORDS[6:]]
    pd.DataFrame(texts, columns=["text", "class"]).to_csv("requests.csv", index=False)


def test_the_guide_leads_to_a_classifier(command, model):
    write_requests()
    for line in guide("sh").splitlines():
        if not line.startswith("zslbench"):
            subprocess.run(["sh", "-c", line], check=True)
            continue
        backbone = ["--backbone", model("sentences")] if "extract" in line else []
        code, output, errors = command(*shlex.split(line)[1:], *backbone)
        assert code == 0, errors
    assert "Probability" in output and "lost_wallet" in output
    exec(guide("python"), made := {})
    assert {"lost_wallet", "parking"} < set(made["model"].classes) and made["probabilities"].shape == (2, 8)
    assert made["model"].predict(["a of red red", "a photo blue blue"], abstain=1).tolist() == ["red", "blue"]
    assert made["model"]._training.calibration.abstain == 0.95 and all(made["plausible"])


def test_several_descriptions_give_their_mean_direction_and_texts_name_no_file(command, model):
    write_requests()
    command("data", "extract", "requests.csv", "--out", "set", "--backbone", model("sentences"))
    fitted = zslbench.fit("cosine", "set", aux="text", add={"one": "a photo", "two": "sketch"})
    Path("new.csv").write_text("class,description\nboth,a photo\nboth,sketch\n")
    for described in ({"both": ["a photo", "sketch"]}, "new.csv"):
        scores = fitted.with_classes(described).scores(["red", "a sketch", "photo of"])
        assert np.ptp(scores["both"] / (scores["one"] + scores["two"])) < 1e-4
    assert fitted.with_classes(examples={"x": ["new.csv"]})._training.examples.counts == {"x": 1}
    with pytest.raises(InputError, match=r"examples of 'x'\. One of them is empty"):
        fitted.with_classes(examples={"x": ["red", " "]})

    Path("set/out_of_scope").mkdir()
    Path("set/out_of_scope/others.txt").write_text("query\npassage\n")
    assert np.allclose(
        pickle.loads(pickle.dumps(zslbench.load_dataset("set"))).out_of_scope(),
        fitted.embed(["query", "passage"]),
        atol=1e-5,
    )
