"""One entry on the board is one thing, and a record says what its figures rest on."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.commands import comparing, write_plugin, zslbench
from tests.toys import toy_dataset
from zslbench import compare
from zslbench.cli.main import app
from zslbench.records.store import Store


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The dataset `old`. Its seen class c00 has no held-out row, and c24 has no sample."""
    monkeypatch.chdir(tmp_path)
    toy, home = toy_dataset(), tmp_path / "old"
    home.mkdir()
    np.save(home / "net.npy", toy.features)
    samples = [f"c{label:02},{int(row % 5 == 4 and label > 0)}" for row, label in enumerate(toy.labels)]
    vectors = [*toy.table("attributes").values, np.ones(10)]
    table = [f"c{label:02}," + ",".join(map(str, row)) for label, row in enumerate(vectors)]
    splits = [
        f"{name},c{label}" for name, labels in {"A": (20, 21), "B": (22, 23)}.items() for label in labels
    ]
    files = {
        "samples": ["class,held_out", *samples],
        "attributes": ["class," + ",".join("abcdefghij"), *table],
        "splits": ["split,unseen_class", *splits],
    }
    for name, lines in files.items():
        (home / f"{name}.csv").write_text("\n".join(lines))
    return home


def run(method, dataset, **options):
    return compare(method, dataset, out="board/results", trials=1, progress=False, **options)


def published(folder, *options):
    assert CliRunner().invoke(app, ["publish", "--out", "board/results", *options]).exit_code == 0
    return {path.name: path.read_text(encoding="utf-8") for path in folder.parent.glob("board/**/*.md")}


def test_a_redefined_entry_is_not_averaged_with_what_it_was(folder):
    registry = folder.parent / "registry.yaml"
    registry.write_text("entries: {best: eszsl(gamma=1e9)}")
    run("best", folder, registry=registry, splits="A", seeds=3)
    registry.write_text("entries: {best: conse(top=1)}")
    assert "‡" in published(folder, "--registry", str(registry))["README.md"]
    accuracy = run("best", folder, registry=registry, splits="A").accuracy[0]
    page = published(folder)["README.md"]
    assert f"| best | {accuracy:.1f} |" in page and "2 more runs made with other code or settings" in page
    registry.write_text("entries: {best: eszsl(gamma=1e9)}")
    accuracy = run("best", folder, registry=registry, splits="A").accuracy[0]
    assert f"| best | {accuracy:.1f} |" in published(folder)["README.md"]


def test_one_dataset_under_two_names_draws_a_warning(folder, caplog):
    run("eszsl", [folder, shutil.copytree(folder, folder.with_name("copy"))], splits="A")
    assert "old (net) and copy (net) are the same data" in caplog.text


@pytest.mark.parametrize("after", ["eszsl", "sae"])
def test_a_renamed_and_corrected_dataset_has_one_page_with_the_new_facts(folder, after):
    (folder / "dataset.yaml").write_text("backbone: mistaken")
    run("eszsl", folder)
    folder = folder.rename(folder.with_name("new"))
    (folder / "dataset.yaml").write_text("backbone: corrected")
    run(after, folder, splits="A")
    pages = published(folder)
    assert sorted(pages) == ["README.md", "new.md", "quoted.md"]
    assert "corrected" in pages["new.md"] and "mistaken" not in pages["new.md"]


def test_every_aux_and_feature_set_is_run(folder, command):
    np.save(folder / "other.npy", toy_dataset(noise=1).features)
    choices = "--aux attributes --aux attributes:binary --features net --features other --format json"
    output = command(*f"compare --dataset old --split A --method sae {choices}".split())[1]
    assert [(each["features"], each["aux"]) for each in json.loads(output)] == [
        (features, aux) for features in ("net", "other") for aux in ("attributes", "attributes:binary")
    ]


def test_any_other_option_given_twice_draws_a_warning(folder):
    result = zslbench(folder.parent, *["data", "audit", "--dataset", "absent", "--dataset", "old"])
    assert result.returncode == 0 and "--dataset takes one value here" in result.stderr


def test_a_record_and_its_page_say_what_was_left_out_and_where_the_folds_came_from(folder):
    run("eszsl", folder, splits="A")
    (record,) = Store("board/results").records()
    assert record.validation_folds == ["seeded"] * 3
    assert record.left_out == {"accuracy": ["c24"], "S": ["c00"]}
    page = published(folder)["old.md"]
    assert "S leaves out 1 class with no held-out row: c00" in page and "3 seeded" in page


@pytest.mark.slow
def test_constant_predictions_draw_a_warning_each_time_they_are_shown(folder):
    write_plugin(folder.parent, flat="return lambda rows, classes: np.zeros((len(rows), len(classes)))")
    for _ in range(2):
        result = zslbench(folder.parent, *comparing("flat", "sae"), "--out", "board/results")
        assert [len(each["warnings"]) for each in json.loads(result.stdout)] == [1, 0]
        assert "flat seed 0: its predictions are constant" in result.stderr
    assert "predictions are constant" in published(folder)["README.md"]
