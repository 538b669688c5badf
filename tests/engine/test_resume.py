"""What is recomputed, and what is not."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import zslbench
from tests.commands import write_plugin
from tests.toys import toy_dataset
from zslbench.api import InputError
from zslbench.records.store import Store
from zslbench.testing.probe import NearestMean

COUNTING = 'with open(HERE / "fits", "a") as log: log.write(".")'


@pytest.fixture
def fits(tmp_path):
    """Runs a comparison, and tells how many fits it took."""
    write_plugin(tmp_path, first=COUNTING, second=COUNTING)

    def count(methods="first", dataset=None, out="store", **options):
        (tmp_path / "fits").write_text("")
        options |= {"plugins": tmp_path / "plugin.py", "out": tmp_path / out, "progress": False}
        zslbench.compare(methods, dataset or toy_dataset(), **options)
        return len((tmp_path / "fits").read_text())

    return count


def test_only_what_is_missing_runs(fits):
    assert fits(["first", "second"]) == 8  # each: three folds to calibrate, and one final
    assert fits(["second", "FIRST"], replace(toy_dataset(), name="moved")) == 0
    assert fits(["first", "second"], seeds=2) == 2


def test_a_changed_setting_source_or_dataset_is_recomputed(fits, tmp_path):
    fits()
    assert fits("first(preprocess=l2)") == fits(dataset=toy_dataset(noise=0.31)) == fits(trials=2) == 4
    with (tmp_path / "plugin.py").open("a") as file:
        file.write("import helper_of_resume_test\n")
    for text in ("A = 1", "A = 2"):
        (tmp_path / "helper_of_resume_test.py").write_text(text)
        assert (fits(), fits()) == (4, 0)


def test_a_truncated_record_is_named_by_reports_and_rerun_by_compare(fits, tmp_path):
    fits()
    (path,) = [file.with_suffix(".json") for file in tmp_path.glob("store/*/*.npz")]
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=path.name):
        Store(tmp_path / "store").records()
    assert fits() == 1 and Store(tmp_path / "store").records()[0].status == "ok"


def test_a_method_with_no_source_file_is_never_read_back(tmp_path):
    accuracies = []
    for sign in (1, -1):

        class Mine(NearestMean):
            def fit(self, task, rng, sign=sign):
                scorer = super().fit(task, rng)
                return lambda rows, classes: sign * scorer(rows, classes)

        accuracies.append(zslbench.compare(Mine, toy_dataset(), out=tmp_path, progress=False).accuracy[0])
    assert accuracies[0] > 50 > accuracies[1]


def test_shards_divide_the_plan_and_their_stores_merge(fits, tmp_path):
    choices = {"methods": ["first", "second"], "splits": "folds3", "seeds": 2}
    # These splits hold out no seen rows, so nothing is calibrated.
    assert [fits(out=f"machine{i}", shard=f"{i}/3", **choices) for i in range(3)] == [4, 4, 4]
    merged = Store(tmp_path / "store")
    assert [merged.merge(Store(tmp_path / f"machine{i}")) for i in (0, 1, 2, 2)] == [4, 4, 4, 0]
    assert fits(**choices) == 0


def test_merging_prefers_a_result_to_a_failure(fits, tmp_path):
    fits(out="good")
    shutil.copytree(tmp_path / "good", tmp_path / "bad")
    (record,) = Store(tmp_path / "good").records()
    failure = {"status": "failed", "accuracy": None, "hits": [], "generalised": None}
    Store(tmp_path / "bad").put_record(record.model_copy(update=failure), {})
    assert Store(tmp_path / "good").merge(Store(tmp_path / "bad")) == 0
    assert Store(tmp_path / "bad").merge(Store(tmp_path / "good")) == 1
    assert Store(tmp_path / "bad").records() == [record]


def test_predictions_lie_beside_the_record_and_give_its_accuracy(fits, tmp_path):
    dataset = toy_dataset(noise=1)
    fits(dataset=dataset)
    (path,) = tmp_path.glob("store/*/*.npz")
    saved, record = np.load(path, allow_pickle=False), json.loads(path.with_suffix(".json").read_text())
    assert sorted(saved) == [
        "best_seen",
        "best_unseen",
        "classes",
        "gap",
        "generalised_rows",
        "generalised_true",
        "predicted",
        "rank",
        "rows",
        "true",
    ]
    right = (
        saved["classes"][saved["predicted"]] == np.array(dataset.class_names)[dataset.labels[saved["rows"]]]
    )
    assert right.sum() == sum(record["hits"]) and 100 * right.mean() == pytest.approx(
        record["accuracy_per_image"]
    )
