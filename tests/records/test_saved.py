"""What users stored with a release opens whole. The folders under saved/ are never rewritten."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.commands import INSTRUCTION_SETS, zslbench
from zslbench.board import from_suite
from zslbench.board.declaration import Board
from zslbench.catalog.catalog import Catalog
from zslbench.engine.cases import Choices
from zslbench.engine.plan import plan
from zslbench.engine.runner import Runner
from zslbench.engine.scheduler import Resources, execute
from zslbench.library import verification
from zslbench.protocol.tuning import PROTOCOL_VERSION
from zslbench.records.store import Store

SAVED = Path(__file__).parent / "saved"
CORRECTED = ["ridge+refine"]  # entries whose algorithm has changed since, so that their records are older


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(SAVED / "schema-1", tmp_path / "saved")


@pytest.mark.parametrize(
    ("schema", "statuses"),
    [
        ("schema-1", {"ok": 8, "n/a": 2, "failed": 1}),
        ("schema-2", {"ok": 10, "n/a": 2}),
        ("protocol-3", {"ok": 10, "n/a": 2}),
        ("other-splits", {"ok": 3, "n/a": 1}),
    ],
)
def test_every_field_of_every_record_is_read(schema, statuses):
    store = Store(SAVED / schema / "results")
    assert Counter(record.status for record in store.records()) == statuses
    for path in store.path.glob("*/*.json"):
        key, _, kind = path.stem.partition(".")
        read = store.tuning(key) if kind else store.record(key)
        assert read.model_dump(mode="json", exclude_unset=True) == json.loads(path.read_bytes())


def test_predictions_give_their_records_accuracy(saved):
    labels = np.loadtxt(saved / "shapes/samples.csv", str, delimiter=",", skiprows=1, usecols=0)
    for record in Store(saved / "results").records():
        if record.status == "ok":
            with np.load(saved / "results/shapes" / f"{record.key}.npz") as file:
                right = file["classes"][file["predicted"]] == labels[file["rows"]]
            assert 100 * right.mean() == pytest.approx(record.accuracy_per_image)


def test_the_registry_and_the_dataset_folder_still_describe_those_runs(saved):
    def run_of(entry, seed, subject):
        # Schema 1 digested a graph's computed values, which are not the same on every processor.
        return entry, seed, subject.member if subject.aux.startswith("similarity") else subject.fingerprint

    runs = plan(Catalog.load(saved / "registry.yaml"), Choices(saved, suite="saved"))
    assert {run_of(run.entry.label, run.seed, run.case.subject) for run in runs} == {
        run_of(each.method, each.seed, each) for each in Store(saved / "results").records()
    }


def _tried(record):
    return [[trial.settings for trial in part.tuning.trials] for part in record.parts if part.tuning]


def test_saved_runs_give_the_same_hits_until_the_protocol_version_is_raised():
    """After raising it, save a store that the new protocol made.

    An edited plugin has another key, and may choose from another grid. It is held to what it chose then.
    """
    compared = 0
    for folder in SAVED.iterdir():
        records = [r for r in Store(folder / "results").records() if r.protocol.version == PROTOCOL_VERSION]
        if records:
            runs = plan(Catalog.load(folder / "registry.yaml"), Choices(folder, suite="saved"))
            fresh = execute(runs, Runner(), Resources(), progress=False)
            saved = {(each.method, each.seed, each.member): each for each in records}
            assert len(saved) == len(runs)
            for run, today in zip(runs, fresh, strict=True):
                record = saved[today.method, today.seed, today.member]
                if record.method in CORRECTED:
                    assert today.key != record.key
                    continue
                if today.hits != record.hits and _tried(today) != _tried(record):
                    assert today.definition != record.definition
                    (today,) = execute([verification.as_it_chose(run, record)], Runner(), Resources(), False)
                assert today.hits == record.hits
                compared += bool(record.hits)
    assert compared >= 8


def test_records_of_an_earlier_protocol_reproduce_with_the_settings_that_they_chose(saved, no_workers):
    catalog = Catalog.load(saved / "registry.yaml")
    for record in Store(saved / "results").records():
        fresh, caveats = verification.rerun(record, catalog, saved, None)
        assert verification.differences(record, fresh) == [] and "protocol 1" in caveats[-1]


def test_records_of_protocol_2_reproduce_with_both_of_their_choices(no_workers):
    folder = SAVED / "schema-2"
    catalog, records = Catalog.load(folder / "registry.yaml"), Store(folder / "results").records()
    assert any(record.generalised_params not in ({}, record.params) for record in records)
    for record in records:
        fresh, caveats = verification.rerun(record, catalog, folder, None)
        assert "protocol 2" in caveats[-1]
        if record.method in CORRECTED:
            assert "have changed since" in caveats[0]
        else:
            assert verification.differences(record, fresh) == []
    record = next(record for record in records if record.generalised)
    fresh, _ = verification.rerun(record, catalog, folder, None)
    calibrated = record.generalised.calibrated.model_copy(update={"harmonic": 1.0})
    altered = record.generalised.model_copy(update={"calibrated": calibrated})
    (difference,) = verification.differences(record.model_copy(update={"generalised": altered}), fresh)
    assert difference.startswith("calibrated H: 1.0")


def test_a_board_of_protocol_2_keeps_its_ranks_until_it_is_renewed(tmp_path, command, monkeypatch, caplog):
    folder = shutil.copytree(SAVED / "schema-2", tmp_path / "board")
    registry = ("--registry", folder / "registry.yaml")
    declare = ("board", "declare", *registry, "--suite", "saved", "--pages", folder, "--data", folder)
    publish = ("publish", *registry, "--out", folder / "results")
    with monkeypatch.context() as earlier:
        earlier.setattr(from_suite, "PROTOCOL_VERSION", 2)
        assert command(*declare)[0] == 0
    assert command(*declare)[0] == 0 and "keeps protocol 2" in caplog.text and command(*publish)[0] == 0
    ridge = next(record for record in Store(folder / "results").records() if record.method == "ridge")
    assert f"{ridge.accuracy:.1f}" in (folder / "ranking.md").read_text(encoding="utf-8")
    assert not (folder / "unranked.md").exists()
    assert command(*declare, "--renew")[0] == 0
    assert {column.protocol for column in Board.read(folder).columns} == {PROTOCOL_VERSION}


@pytest.mark.slow
@pytest.mark.parametrize("instructions", INSTRUCTION_SETS)
def test_a_record_of_a_computed_graph_verifies_on_any_processor(saved, instructions):
    record = next(each for each in Store(saved / "results").records() if each.method == "conse")
    verify = ["verify", f"results/shapes/{record.key}.json", "--data", "."]
    result = zslbench(saved, *verify, env=os.environ | instructions)
    assert (result.returncode, result.stdout.splitlines()[0][:10]) == (0, "Reproduces"), result.stderr


def test_other_samples_do_not_pass_for_those_of_such_a_record(saved):
    record = next(each for each in Store(saved / "results").records() if each.method == "conse")
    samples = saved / "shapes/samples.csv"
    samples.write_text(samples.read_text().replace(record.classes[0], record.classes[1], 1))
    result = zslbench(saved, "verify", f"results/shapes/{record.key}.json", "--data", ".")
    assert result.returncode == 2 and "is not the data" in result.stderr


def test_the_store_merges_and_publishes(saved, command):
    assert Store(saved / "board/results").merge(Store(saved / "results")) == 11
    assert command("publish", "--out", saved / "board/results")[0] == 0
    (ridge,) = (record for record in Store(saved / "results").records() if record.method == "ridge")
    assert f"{ridge.accuracy:.1f}" in (saved / "board/README.md").read_text(encoding="utf-8")


def test_a_sample_of_the_first_published_board_opens_whole_and_publishes(tmp_path, command):
    store = Store(shutil.copytree(SAVED / "board-1", tmp_path / "board") / "results")
    for path in store.path.glob("*/*.json"):
        read = store.record(path.stem).model_dump(mode="json", exclude_unset=True)
        assert read == json.loads(path.read_bytes())
    assert command("publish", "--out", "board/results")[0] == 0
    page = (tmp_path / "board/datasets/cub.md").read_text(encoding="utf-8")
    assert all(figure in page for figure in ("56.3", "48.5", "52.4"))
