"""One check of records serves merge, publish and reuse, and one name stands for one entry."""

import json
import shutil
from pathlib import Path

import pytest

import zslbench
from tests.commands import write_plugin
from tests.report.simulated import run
from tests.toys import toy_dataset
from zslbench.board.name_clashes import undecided, unrelated
from zslbench.catalog.catalog import Catalog
from zslbench.records.store import Store

SAVED = Path(__file__).parent / "saved"
STORE, OTHER_KEY = "leaderboard/results", "0" * 20


def compare(method="sae", dataset=None, out=STORE, **options):
    return zslbench.compare(
        method, dataset or toy_dataset(), trials=1, folds=1, out=out, progress=False, **options
    )


def edited(figures, **changes):
    return {"generalised": figures | changes}


EDITS = {
    "accuracy": lambda run: {"accuracy": 99},
    "no number": lambda run: {"accuracy": float("nan")},
    "entry": lambda run: {"method": "copycat"},
    "seed": lambda run: {"seed": 1},
    "split": lambda run: {"split": "SS"},
    "copy": lambda run: {"method": "copycat", "key": OTHER_KEY},
    "AUSUC": lambda run: edited(run["generalised"], ausuc=1),
    "U, S and H": lambda run: edited(run["generalised"], raw={"unseen": 1, "seen": 1, "harmonic": 1}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_faulty_record_is_not_published_merged_or_reused(command, caplog, edit):
    honest = compare()["accuracy"][0]
    (path,) = Store(STORE).record_paths()
    record = json.loads(path.read_text())
    record |= EDITS[edit](record)
    path = path.with_stem(record["key"])
    path.write_text(text := json.dumps(record))
    for arguments in (["publish"], ["publish", "--check"], ["merge", STORE, "--out", "other"]):
        code, _, errors = command(*arguments)
        assert code == 2 and path.name in errors
    assert not Path("leaderboard/README.md").exists() and not Path("other").exists()
    assert compare()["accuracy"][0] == honest
    if edit != "copy":
        assert [kept.read_text() for kept in path.parent.glob("*.faulty")] == [text]
        assert len(Store(STORE).records()) == 1


def test_a_copy_is_found_where_the_key_cannot_be_checked(command):
    compare(splits="PS:tail2")
    (path,) = Store(STORE).record_paths()
    copy = json.loads(path.read_text()) | {"method": "copycat", "key": OTHER_KEY}
    path.with_stem(OTHER_KEY).write_text(json.dumps(copy))
    code, _, errors = command("publish")
    assert code == 2 and "one run under two keys" in errors


def contribute(folder, body, out=None):
    Path(folder).mkdir()
    compare("mine", out=out or f"{folder}/results", plugins=write_plugin(Path(folder), mine=body))


def test_merge_refuses_a_namesake_unless_it_is_called_a_new_version(command):
    contribute("ann", "first = 1")
    contribute("bob", "second = 2")
    code, _, errors = command("merge", "ann/results", "bob/results")
    assert code == 2 and "bob/results" in errors and "--new-version mine" in errors
    assert Store(STORE).records() == Store("ann/results").records()
    assert command("merge", "bob/results", "--new-version", "Mine")[:2] == (0, "bob/results: 1 run added\n")


def test_an_edit_that_was_run_into_the_same_store_merges_and_publish_names_it(command, caplog):
    contribute("ann", "first = 1")
    assert command("merge", "ann/results")[0] == 0
    contribute("edit", "first = 2", out="ann/results")
    assert command("merge", "ann/results")[0] == 0
    code, _, errors = command("publish")
    assert code == 0 and "different code under the name 'mine'" in errors + caplog.text
    assert not undecided(Store(STORE).records(), Catalog.load(plugins=["edit/plugin.py"]))


def with_part(record, **changes):
    return record.model_copy(update={"parts": [record.parts[0].model_copy(update=changes)]})


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (run("mine"), run("Mine", source="v2", dataset="cars"), ["mine"]),
        (run("sae+mine"), run("eszsl+mine", source="v2"), ["mine"]),
        (run("mine"), with_part(run("mine(c=1)"), name="mine", definition="other settings"), []),
        (with_part(run("ours"), name="sae"), with_part(run("ours", source="v2"), name="eszsl"), ["ours"]),
        (run("sae"), run("sae", source="v2"), []),
        (run("sae"), with_part(run("sae", source="v2"), citation="Roe 2025"), ["sae"]),
    ],
)
def test_what_counts_as_a_namesake(ours, theirs, names):
    assert unrelated([ours], [theirs]) == names


def test_the_stores_of_earlier_releases_merge(command):
    shutil.copytree(SAVED / "schema-1/results", STORE)
    assert command("merge", SAVED / "schema-2/results", SAVED / "board-1/results")[0] == 0
