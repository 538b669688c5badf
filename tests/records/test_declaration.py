"""board.yaml: which column a record belongs to, what a typed file may get wrong, and the committed board."""

from pathlib import Path

import pytest

from zslbench.api import InputError
from zslbench.board.declaration import Board
from zslbench.board.from_suite import declared
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.registry import Suite
from zslbench.records.schema import Protocol, Record
from zslbench.records.store import Store

CHECKOUT = Path(__file__).parents[2]
PIN = "0123456789abcdef0123"
DATA = (
    f"dataset: Birds, features: f, aux: attributes, split: PS, pin: {PIN}, protocol: 2, trials: 50, folds: 3"
)
TYPED = f"""\
columns:
  - {{track: Equal-Help, {DATA}, seeds: 3, preprocess: [Center, none]}}
  - {{track: controls, {DATA}, preprocess: "none,center", entries: "sae(preprocess=none)"}}
  - {{track: as-published, {DATA}, entries: [sae-paper]}}
"""
BUDGET = {"version": 2, "trials": 50, "folds": 3, "preprocess": ("none", "center")}


def read(folder, text):
    (folder / "board.yaml").write_text(text)
    return Board.read(folder)


def record(budget=None, **changes):
    fields = {"dataset": "Birds", "features": "f", "aux": "attributes", "split": "PS", "experiment": PIN}
    fields |= {"fingerprint": "", "key": "", "status": "ok", "method": "sae", "seed": 0}
    return Record(**fields | changes, protocol=Protocol(**BUDGET | (budget or {})))


@pytest.mark.parametrize(
    ("made", "track", "reason"),
    [
        (record(), "equal-help", ""),
        (record(dataset="a copy", features="g", seed=2, status="failed"), "equal-help", ""),
        (record(method="SAE(preprocess = none)"), "controls", ""),
        (record({"preprocess": ()}, method="sae-paper"), "as-published", ""),
        (
            record({"preprocess": ()}),
            None,
            "no --preprocess; the equal-help column has --preprocess none,center",
        ),
        (record({"trials": 3, "folds": 1}), None, "3 trials and 1 fold; the equal-help column has 50 trials"),
        (record({"version": 1}), None, "Made with protocol 1"),
        (record(seed=3), None, "only seeds 0 to 2"),
        (record(experiment="f" * 20), None, "not the board's, although it has the same name"),
        (record(split="SS", experiment="f" * 20), None, "no column for this data"),
    ],
)
def test_a_record_has_one_column_or_a_reason(tmp_path, made, track, reason):
    board = read(tmp_path, TYPED)
    assert getattr(board.column_of(made), "track", None) == track
    assert reason in board.why_unranked(made) and bool(reason) == bool(board.why_unranked(made))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TYPED, "", "columns: Field required"),
        (TYPED, "columns: []", "at least one column"),
        ("Equal-Help", "equal", "Did you mean equal-help"),
        ("seeds: 3", "seed: 3", "Did you mean seeds"),
        ("seeds: 3", "seeds: 0", "seeds: Input should be greater than 0"),
        ("Center", "centre", "Did you mean center"),
        (PIN, "123", "20 hexadecimal digits"),
        (', entries: "sae(preprocess=none)"', "", "one of them must name its `entries`"),
        ("seeds: 3", "entries: ['sae(preprocess=none)']", "only one of them can have the entry"),
        ("[sae-paper]", "[sae(lam=1,preprocess=l2)]", "Put quotes around"),
        ("columns:", "datasets: {Bird: {role: development}}\ncolumns:", "Did you mean Birds"),
        ("columns:", "datasets: {Birds: {role: confirm}}\ncolumns:", "Did you mean confirmation"),
        (
            "columns:",
            "datasets: {Birds: {overall: maybe}}\ncolumns:",
            "overall: Input should be a valid boolean",
        ),
        ("columns:", "questions: [{title: Why, splits: SS}]\ncolumns:", "split of the track equal-help 'SS'"),
        ("columns:", "questions: [{title: Why, track: examples}]\ncolumns:", "track of the board 'examples'"),
        ("columns:", "questions: [{title: Why, against: [sae(a=1,b=2)]}]\ncolumns:", "Put quotes around"),
        ("[sae-paper]", "[sae-paper", "line 4 is not valid YAML"),
    ],
)
def test_a_mistyped_file_gets_its_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=r"board\.yaml") as error:
        read(tmp_path, TYPED.replace(old, new))
    assert message in str(error.value)


@pytest.fixture(scope="module")
def catalog():
    return Catalog.load()


def test_missing_data_keeps_its_pins_and_an_entry_has_one_track(tmp_path, catalog):
    earlier, on = read(tmp_path, TYPED), {"datasets": "Birds", "splits": "PS"}

    def declare(*blocks):
        return declared(catalog, Suite(runs=[on | block for block in blocks]), tmp_path, earlier)

    board = declare(
        {"methods": "dap", "track": "papers"},
        {"methods": "sae", "fetch": "birds"},
        {"methods": "latem", "seeds": 3},
        {"methods": "sae-paper", "track": "as-published", "folds": 1},
    )
    assert [(c.track, c.pin, c.seeds, c.entries, c.fetch) for c in board.columns] == [
        ("papers", PIN, 1, ("dap",), ("birds",)),
        ("equal-help", PIN, 3, (), ("birds",)),
        ("as-published", PIN, 1, ("sae-paper",), ("birds",)),
    ]
    assert read(tmp_path, board.text()) == board
    with pytest.raises(InputError, match="only one of them can have the entry sae"):
        declare({"methods": "sae"}, {"methods": "sae", "track": "controls"})
    with pytest.raises(InputError, match="Cannot pin Birds without its data"):
        declare({"methods": "sae", "splits": "SS"})


def test_a_suite_hands_on_its_facts_and_questions_and_its_core_is_what_runs_everywhere(tmp_path, catalog):
    other = DATA.replace(PIN, PIN[::-1])
    columns = [DATA, other.replace("Birds", "Fish"), other.replace("Birds", "Cars").replace("PS", "SS")]
    earlier = read(tmp_path, "columns:\n" + "".join(f"  - {{track: equal-help, {c}}}\n" for c in columns))
    runs = [
        {"datasets": ["Birds", "Fish"], "splits": "PS", "methods": ["sae", "sae+ias"]},
        {"datasets": "Birds", "splits": "PS", "methods": "latem"},
        {"datasets": "Cars", "splits": "SS", "methods": "sae"},
    ]
    keys = {
        "datasets": {"birds": {"role": "Development", "modality": "images"}, "Cars": {"overall": "no"}},
        "questions": [{"title": "Does it help?", "entries": "SAE+ias", "splits": "ps"}],
        "reference": "latem",
    }
    board = declared(catalog, Suite(runs=runs, **keys), tmp_path, earlier)
    assert board.core == ("sae", "sae+ias") and [c.dataset for c in board.needed] == ["Birds", "Fish"]
    assert board.facts("Birds").role == "development" and read(tmp_path, board.text()) == board
    with pytest.raises(InputError, match=r"entry of the suite 'latm'\. Did you mean latem"):
        declared(catalog, Suite(runs=runs, **keys | {"reference": "latm"}), tmp_path, earlier)


def test_the_committed_declaration_is_that_of_the_suite(tmp_path, catalog):
    board, suite = Board.read(CHECKOUT / "leaderboard"), catalog.registry.suites["board"]
    assert declared(catalog, suite, tmp_path, board) == board, "Run zslbench board declare."


@pytest.mark.parametrize(
    "store",
    [
        "leaderboard",
        *(f"tests/records/saved/{name}" for name in ("schema-1", "schema-2", "protocol-3", "board-1")),
    ],
)
def test_committed_records_pass_the_checks_of_merge(store):
    assert Store(CHECKOUT / store / "results").records()
