"""Each kind of model and image gives the features that the model would, or a refusal that names the cause."""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from zslbench.api import InputError
from zslbench_plugins.encoders import texts
from zslbench_plugins.encoders.batches import embed
from zslbench_plugins.encoders.hub import loading, tower_output
from zslbench_plugins.encoders.images import ImageEncoder
from zslbench_plugins.encoders.pictures import read_picture
from zslbench_plugins.encoders.texts import text_encoder

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)
TURNED = Image.Exif()
TURNED[0x0112] = 3


def ink(colour):
    return Image.fromarray(np.dstack([np.full_like(GREY, colour)] * 3 + [GREY if colour else 255 - GREY]))


def pgm(white):
    return b"P5 16 16 %d\n" % white + (GREY / 255 * white).round().astype(">u2").tobytes()


SAVED = {
    "opaque.png": lambda path: Image.fromarray(GREY).convert("RGBA").save(path),
    "black ink.png": lambda path: ink(0).save(path),
    "white ink.png": lambda path: ink(255).save(path),
    "turned.png": lambda path: Image.fromarray(GREY[::-1, ::-1]).save(path, exif=TURNED),
    "16 bits.png": lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
    "16 bits.tiff": lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
    "16 bits.pgm": lambda path: path.write_bytes(pgm(65535)),
    "12 bits.pgm": lambda path: path.write_bytes(pgm(4095)),
    "float to 1.tiff": lambda path: Image.fromarray(GREY / np.float32(255)).save(path),
    "float to 255.tiff": lambda path: Image.fromarray(np.float32(GREY)).save(path),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_to_save_a_picture_reads_the_same(tmp_path, name):
    SAVED[name](tmp_path / name)
    assert np.abs(np.int64(read_picture(tmp_path / name)) - GREY[..., None]).max() <= 1


def test_a_transparent_colour_of_a_palette_is_the_background(tmp_path):
    image = Image.fromarray(GREY // 128).convert("P")
    image.putpalette([0, 0, 0, 1, 1, 1])
    image.save(tmp_path / "a.gif", transparency=0)
    assert np.asarray(read_picture(tmp_path / "a.gif"))[[0, -1], 0, 0].tolist() == [255, 1]


@pytest.mark.parametrize("values", [np.float32([[-1, 1]]), np.float32([[0, np.nan]]), np.int32([[0, 4000]])])
def test_values_of_an_unknown_scale_are_refused(tmp_path, values):
    Image.fromarray(values).save(tmp_path / "a.tiff")
    with pytest.raises(ValueError, match="its values run from"):
        read_picture(tmp_path / "a.tiff")


@pytest.mark.parametrize(
    ("name", "options", "pool"),
    [
        ("classifier", {}, lambda tokens: tokens[0]),  # not through a pooling layer of random weights
        ("mae", {"mask_ratio": 0.0}, lambda tokens: tokens[0]),
        ("ijepa", {}, lambda tokens: tokens.mean(axis=0)),
    ],
)
def test_the_whole_image_gives_its_vector(model, tmp_path, name, options, pool):
    transformers = pytest.importorskip("transformers")
    if name == "ijepa" and not hasattr(transformers, "IJepaModel"):
        pytest.skip("this transformers has no I-JEPA")
    Image.fromarray(GREY).save(tmp_path / "a.png")
    encoder = ImageEncoder(model(name), "cpu")
    pixels = encoder.prepare(tmp_path / "a.png")
    tokens = transformers.AutoModel.from_pretrained(model(name), **options)(**pixels).last_hidden_state
    assert np.allclose(encoder([pixels, pixels]), pool(tokens[0].detach().numpy()), atol=1e-4)
    assert not encoder.has_text_tower


def test_a_model_that_answers_at_random_is_refused(model, monkeypatch):
    import torch

    monkeypatch.setattr(ImageEncoder, "_embed", lambda self, inputs: torch.rand(2, 4))
    with pytest.raises(InputError, match="two different vectors"):
        ImageEncoder(model("classifier"), "cpu")


def test_pickled_weights_are_never_loaded(model, tmp_path):
    shutil.copytree(model("classifier"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="Cannot load the backbone"):
        ImageEncoder(str(tmp_path), "cpu")


@pytest.mark.slow
@pytest.mark.parametrize("load", [ImageEncoder, text_encoder])
def test_a_refusal_by_the_hub_is_not_called_a_bad_connection(server, load):
    """In a new process, since the hub's clients keep the first address that they are given."""
    pytest.importorskip("huggingface_hub", reason="needs the extra `text`")
    server.refusal = 403
    script = f"from {load.__module__} import {load.__name__} as load; load('maker/gated', 'cpu')"
    environment = os.environ | {"HF_ENDPOINT": server.url}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    raised = done.stderr.splitlines()[-1]
    assert re.search(r"InputError: .*maker/gated: the hub refused access.*\(HTTP 403\)", raised)
    assert server.asked


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
@pytest.mark.parametrize(
    ("values", "is_warned"),
    [
        (np.uint16(GREY) * 16, True),
        (np.uint16(GREY) // 4, True),
        (np.uint16(GREY) * 257, False),
        (GREY // 16, False),  # dark, but in 8 bits
    ],
)
def test_an_image_that_uses_only_its_low_bits_is_named_once(
    model, tmp_path, caplog, suffix, values, is_warned
):
    path = tmp_path / f"scan.{suffix}"
    image = Image.fromarray(values)
    (image.convert("I") if suffix == "pgm" and values.itemsize == 2 else image).save(path)
    encoder = ImageEncoder(model("classifier"), "cpu")
    encoder.prepare(path)
    encoder.prepare(path)
    assert caplog.text.count(f"{path.name}' uses only its low bits") == is_warned


def test_naflex_gives_the_models_own_embeddings_at_any_shape(model, tmp_path):
    if not hasattr(pytest.importorskip("transformers"), "Siglip2Model"):
        pytest.skip("this transformers has no SigLIP 2")
    from transformers import AutoImageProcessor, AutoModel

    naflex = model("naflex")
    pictures = [Image.fromarray(values).convert("RGB") for values in (GREY, GREY[:5])]
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.png")
    encoder = ImageEncoder(naflex, "cpu")
    inputs = AutoImageProcessor.from_pretrained(naflex, use_fast=False)(pictures, return_tensors="pt")
    own = tower_output(AutoModel.from_pretrained(naflex).get_image_features(**inputs))
    assert not inputs["pixel_attention_mask"].all()
    assert np.allclose(
        encoder([encoder.prepare(tmp_path / f"{n}.png") for n in (0, 1)]), own.detach(), atol=1e-4
    )


def test_a_tower_lowers_the_case_if_its_files_say_so(model):
    assert np.allclose(*text_encoder(model("lower_case"))(["Red BIRD", "red bird"]), atol=1e-5)
    assert not np.allclose(*text_encoder(model("clip"))(["Red BIRD", "red bird"]), atol=1e-3)


def test_a_model_saved_in_half_precision_runs_in_float32(model, tmp_path):
    from transformers import AutoModel

    whole = shutil.copytree(model("half"), tmp_path / "whole")
    AutoModel.from_pretrained(model("half")).float().save_pretrained(whole)
    vectors = text_encoder(model("half"))(["red bird", "a photo of a blue fish"])
    assert vectors.dtype == np.float32
    assert np.allclose(vectors[0], text_encoder(str(whole))(["red bird"])[0], atol=1e-5)


E5_CARD = '# Each input text should start with "query: " or "passage: ".'


def copied(model, folder, card=""):
    shutil.copytree(model("sentences"), folder)
    (folder / "README.md").write_text(card)
    return folder


def for_rows(folder):
    encoder = text_encoder(str(folder))
    encoder.take_role("rows")
    return encoder


@pytest.mark.parametrize("name", ["e5-small-v2", "moved"])
@pytest.mark.parametrize(("card", "prefix"), [(E5_CARD, "query: "), ("Another model", "")])
def test_the_prefix_of_e5_follows_the_files_and_not_the_folders_name(
    model, tmp_path, caplog, name, card, prefix
):
    vectors = for_rows(copied(model, tmp_path / name, card))(["red bird"])
    assert np.allclose(vectors, text_encoder(model("sentences"))([prefix + "red bird"]), atol=1e-5)
    assert ("get no prefix" in caplog.text) == (name != "moved" and not prefix)


def test_e5_without_its_card_is_known_by_its_weights(model, tmp_path):
    import torch
    from transformers import AutoModel

    bert = AutoModel.from_pretrained(model("sentences"))
    bert.embeddings.word_embeddings.weight.data[0, :6] = torch.tensor(texts._E5_WEIGHTS)
    bert.save_pretrained(copied(model, tmp_path / "moved"))
    assert for_rows(tmp_path / "moved").prefix == "query: "


@pytest.mark.parametrize(
    ("name", "reused"), [("sentences", 1), ("clip", 1), ("half", 0), ("lower_case", 0), ("e5", 0)]
)
def test_only_the_cached_vectors_that_would_differ_expire(model, tmp_path, name, reused):
    encoder = for_rows(copied(model, tmp_path / name, E5_CARD) if name == "e5" else model(name))
    earlier_key = hashlib.sha256(f"2 {encoder.revision} Red bird".encode()).hexdigest()[:32]
    (tmp_path / "cache").mkdir()
    np.savez(tmp_path / "cache/batch.npz", keys=[earlier_key], rows=np.ones((1, 16)))
    assert embed(encoder, ["Red bird"], tmp_path / "cache", 1).reused == reused
    assert embed(encoder, ["Red bird"], tmp_path / "cache", 1).reused == 1


def test_a_timm_model_is_refused_with_the_torchvision_that_fits(tmp_path, monkeypatch):
    if importlib.util.find_spec("timm") or not hasattr(
        pytest.importorskip("transformers"), "TimmWrapperConfig"
    ):
        pytest.skip("needs a transformers that knows timm, and no timm")
    monkeypatch.setattr("torch.__version__", "2.13.0+cpu")
    (tmp_path / "config.json").write_text('{"architecture": "resnet18", "pretrained_cfg": {}}')
    with pytest.raises(
        InputError, match=r"it needs timm.*resnet-50.*torch==2.13.0 .*/whl/cpu && pip install timm"
    ):
        ImageEncoder(str(tmp_path), "cpu")


def test_a_torchvision_that_does_not_fit_is_named_as_the_cause():
    with pytest.raises(InputError, match="torchvision does not fit this torch"), loading("it", "images"):
        raise ImportError("Could not import module") from RuntimeError(
            "operator torchvision::nms does not exist"
        )
