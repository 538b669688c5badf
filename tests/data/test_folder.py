"""Feature files, provenance, limits and wrong folders."""

import io
import json
import pickle
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.sparse import csc_matrix

from tests.data.layouts import (
    CLASSES,
    FEATURES,
    SAMPLES,
    content,
    load_folder,
    run_command,
    save_v73,
    write_folder,
)
from zslbench.api import ClassVectors, Dataset, InputError, Split, decoding

SAVERS = {
    "x.npy": lambda path, matrix: np.save(path, matrix),
    "x.npz": lambda path, matrix: np.savez_compressed(path, matrix, ids=np.arange(18)),
    "x.mat": lambda path, matrix: savemat(path, {"X": matrix}, do_compression=True),
    "sparse.mat": lambda path, matrix: savemat(path, {"features": csc_matrix(matrix)}),
    "v73.mat": lambda path, matrix: save_v73(path, {"features": matrix}),
}


@pytest.fixture
def bare(tmp_path):
    return write_folder(tmp_path / "bare", features=None)


@pytest.mark.parametrize("file", SAVERS)
@pytest.mark.parametrize("matrix", [FEATURES, FEATURES.T], ids=["rows", "columns"])
def test_every_format_and_orientation_has_one_fingerprint(tmp_path, bare, file, matrix):
    SAVERS[file](bare / file, matrix)
    assert content(load_folder(bare)) == content(load_folder(write_folder(tmp_path / "csv")))


def test_a_file_that_only_helped_to_find_the_class_column_is_not_reported_as_used(tmp_path):
    samples = [["species"], *([name] for name in SAMPLES)]
    descriptions = [["class", "description"], *([name, "it"] for name in CLASSES)]
    folder = write_folder(tmp_path / "own", samples=samples, descriptions=descriptions)
    (folder / "descriptions.json").write_text(json.dumps(dict.fromkeys(CLASSES, "other")))
    assert load_folder(folder).files["descriptions.json"] == "not used: descriptions.csv is read instead"


def test_pooled_maps_lose_their_unit_axes(bare):
    np.save(bare / "x.npy", FEATURES[:, :, None, None])
    assert load_folder(bare).features.tolist() == FEATURES.tolist()


def test_a_square_matrix_needs_its_orientation_stated(bare):
    square = np.arange(18.0 * 18).reshape(18, 18)
    np.save(bare / "x.npy", square)
    with pytest.raises(InputError, match="sample_per: row"):
        load_folder(bare)
    for side, expected in (("row", square), ("column", square.T)):
        (bare / "dataset.yaml").write_text(f"sample_per: {side}")
        assert load_folder(bare).features.tolist() == expected.tolist()


def test_choosing_features(bare):
    np.save(bare / "vgg.npy", FEATURES)
    savemat(bare / "sent_splits.mat", {"att": FEATURES})
    (bare / "._vgg.npy").write_text("left by macOS")
    only = load_folder(bare)
    np.save(bare / "vit.npy", FEATURES + 1)
    with pytest.raises(InputError, match="--features: vgg, vit"):
        load_folder(bare)
    with pytest.raises(InputError, match="Did you mean vit"):
        load_folder(bare, "vitt")
    other = load_folder(bare, "ViT")
    np.save(bare / "res101.npy", FEATURES)
    assert [d.features_name for d in (only, other, load_folder(bare))] == ["vgg", "vit", "res101"]
    assert only.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.where(np.arange(72).reshape(18, 4) == 9, np.nan, 1), "NaN or infinite value in row 3, column 2"),
        (np.full((18, 4), 1e300), "NaN or infinite"),
        (np.ones((18, 3, 3)), "one vector per sample"),
        (np.ones((18, 0)), "a row per sample"),
        (np.full((18, 4), "a"), "real numbers"),
        (FEATURES * 1j, "real numbers"),
    ],
)
def test_bad_features(bare, matrix, message):
    np.save(bare / "x.npy", matrix)
    with pytest.raises(InputError, match=message):
        load_folder(bare)


@given(file=st.sampled_from(list(SAVERS)), share=st.floats(0, 0.8))
def test_a_truncated_file_is_refused_by_name(tmp_path_factory, file, share):
    path = write_folder(tmp_path_factory.mktemp("data"), features=None) / file
    SAVERS[file](path, FEATURES)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=file):
        load_folder(path.parent)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("file", ["x.npy", "x.npz", "renamed.npy"])
def test_pickles_are_not_run(bare, file):
    payload = np.array([Touch(bare / "ran")] * 18)
    SAVERS.get(file, lambda path, value: path.write_bytes(pickle.dumps(value)))(bare / file, payload)
    with pytest.raises(InputError, match=file):
        load_folder(bare)
    assert not (bare / "ran").exists()


@pytest.mark.parametrize("file", ["x.npy", "x.npz", "x.mat"])
@pytest.mark.parametrize(
    ("shape", "message"), [((30_000_000, 4), "30,000,000 rows"), ((9_000_000, 900_000), "GiB of memory")]
)
def test_size_is_refused_from_the_header_alone(bare, file, shape, message):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    if file == "x.npy":
        (bare / file).write_bytes(header.getvalue())
    elif file == "x.npz":
        with zipfile.ZipFile(bare / file, "w") as archive:
            archive.writestr("features.npy", header.getvalue())
    else:
        save_v73(bare / file, {})
        with h5py.File(bare / file, "r+") as opened:
            opened.create_dataset("features", shape, "f4", chunks=(1, 4))
    with pytest.raises(InputError, match=message):
        load_folder(bare)


def test_other_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="2,000,000 columns"):
        Dataset("wide", np.broadcast_to(1.0, (4, 2_000_000)), [0] * 4, ["a"])
    with pytest.raises(InputError, match="100,001 classes"):
        Dataset("many", np.ones((4, 2)), [0] * 4, range(100_001))
    monkeypatch.setattr(decoding, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        load_folder(write_folder(tmp_path))


def test_provenance_stays_text_and_a_feature_file_may_have_its_own(tmp_path):
    yaml = "Backbone: VGG\nFine-tuned: no\nversion: 1.10\ncitation: [Müller, 2020]\n"
    (write_folder(tmp_path) / "Dataset.YML").write_bytes(yaml.encode("utf-16"))
    expected = {"backbone": "VGG", "fine_tuned": "no", "version": "1.10", "citation": "Müller; 2020"}
    assert load_folder(tmp_path).provenance == expected
    (tmp_path / "features.yaml").write_text("backbone: ViT")
    assert load_folder(tmp_path).provenance == expected | {"backbone": "ViT"}


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("a: !!python/object/apply:os.getcwd []", "line 1: YAML tags and aliases"),
        ("a: &a [1, 1]\nb: [*a, *a]", "line 2: YAML tags and aliases"),
        ("citation: Zero-shot: a survey", "Quote a value"),
        ("just words", "must hold lines such as"),
        ("a: " + "b" * 2**18, "larger than the limit"),
    ],
    ids=range(5),
)
def test_bad_yaml(tmp_path, yaml, message):
    (write_folder(tmp_path) / "dataset.yaml").write_text(yaml)
    with pytest.raises(InputError, match=message):
        load_folder(tmp_path)


def test_descriptions_join_by_name_and_a_stray_table_harms_nothing(tmp_path):
    descriptions = [["description", "class"]] + [[f"The {name}, at rest", name] for name in CLASSES]
    dataset = load_folder(write_folder(tmp_path, descriptions=descriptions, notes="to do"))
    assert dataset.descriptions == [f"The {name}, at rest" for name in dataset.class_names]
    assert list(dataset.tables) == ["attributes", "notes"]


def test_an_empty_folder_or_raw_images_get_one_message(tmp_path):
    with pytest.raises(InputError, match=r"holds nothing.*samples\.csv.*data extract.*data fetch"):
        load_folder(tmp_path)
    (tmp_path / "zebra").mkdir()
    done = run_command("data", "audit", "--dataset", tmp_path)
    assert done.returncode == 2
    assert "holds zebra/" in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": [0, 1.5, 2, 3]}, "whole numbers"),
        ({"labels": list("abcd")}, "whole numbers"),
        ({"labels": [1, 2, 3, 4]}, "from 0 to 3"),
        ({"class_names": "abca"}, "two classes named 'a'"),
        ({"held_out": [True]}, "each of 4 samples"),
        ({"descriptions": ["one"]}, "1 descriptions for 4 classes"),
        ({"splits": [Split("PS", [0, 1], [2, 3]), Split("ps", [0, 2], [1, 3])]}, "two splits named ps"),
        ({"splits": [Split("PS", [0, 1, 2], [2, 3])]}, "both seen and unseen: c"),
        ({"tables": {"attributes": ClassVectors(np.eye(3))}}, "3 rows for 4 classes"),
        ({}, "--aux text"),
    ],
)
def test_a_dataset_checks_what_its_loader_gives(changes, message):
    fields = {"name": "own", "features": np.eye(4), "labels": range(4), "class_names": "abcd"}
    with pytest.raises(InputError, match=message):
        Dataset(**fields | changes).table("attributes")
