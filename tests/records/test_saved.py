"""What users stored with a release opens whole. The folders under saved/ are never rewritten."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.commands import zslbench
from zslbench.catalog.catalog import Catalog
from zslbench.engine.plan import Choices, plan
from zslbench.records.store import Store


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).parent / "saved" / "schema-1", tmp_path / "saved")


def test_every_field_of_every_record_is_read(saved):
    store = Store(saved / "results")
    assert Counter(record.status for record in store.records()) == {"ok": 8, "n/a": 2, "failed": 1}
    for path in store.path.glob("*/*.json"):
        key, _, kind = path.stem.partition(".")
        read = store.tuning(key) if kind else store.record(key)
        assert read.model_dump(mode="json") == json.loads(path.read_bytes())


def test_predictions_give_their_records_accuracy(saved):
    labels = np.loadtxt(saved / "shapes/samples.csv", str, delimiter=",", skiprows=1, usecols=0)
    for record in Store(saved / "results").records():
        if record.status == "ok":
            with np.load(saved / "results/shapes" / f"{record.key}.npz") as file:
                right = file["classes"][file["predicted"]] == labels[file["rows"]]
            assert 100 * right.mean() == pytest.approx(record.accuracy_per_image)


def test_the_registry_and_the_dataset_folder_still_describe_those_runs(saved):
    runs = plan(Catalog.load(saved / "registry.yaml"), Choices(saved, suite="saved"))
    planned = {(run.entry.label, run.seed, run.case.fields["fingerprint"]) for run in runs}
    assert planned == {
        (each.method, each.seed, each.fingerprint) for each in Store(saved / "results").records()
    }


def test_the_store_merges_and_publishes(saved):
    assert Store(saved / "board/results").merge(Store(saved / "results")) == 11
    assert zslbench(saved, "publish", "--out", "board/results").returncode == 0
    (ridge,) = (record for record in Store(saved / "results").records() if record.method == "ridge")
    assert f"{ridge.accuracy:.1f}" in (saved / "board/README.md").read_text(encoding="utf-8")
