"""An outsider's path: declare a board, run a method at its budget, merge and publish."""

import json
import re
import shutil
from pathlib import Path

import pytest

import zslbench
from tests.commands import write_plugin
from zslbench.board.declaration import Board
from zslbench.records.store import Store

REGISTRY = """\
plugins: [plugin.py]
suites:
  board:
    trials: 4
    folds: 2
    preprocess: [none, center]
    runs:
      - {datasets: small, methods: eszsl}
      - {datasets: small, methods: rival, seeds: 2}
      - {datasets: small, methods: rival, splits: folds2, track: papers}
"""
LOADED = ("--registry", "registry.yaml")
SAVED = Path(__file__).parents[1] / "records/saved/schema-2/results"


@pytest.fixture
def declared(command, tmp_path, monkeypatch):
    """A folder with leaderboard/board.yaml."""
    write_plugin(tmp_path, rival="", mine="")
    Path("registry.yaml").write_text(REGISTRY)
    monkeypatch.setenv("ZSLBENCH_DATA", str(tmp_path / "data"))
    assert command("board", "declare", *LOADED)[:2] == (0, "Wrote leaderboard/board.yaml with 2 columns.\n")
    return Path("leaderboard/board.yaml")


def rows(entry):
    """The figures in each of the entry's table rows, on every page."""
    found = []
    for page in sorted(Path("leaderboard").rglob("*.md")):
        for line in page.read_text(encoding="utf-8").splitlines():
            figures = re.findall(r"\d+\.\d+", line)
            if figures and entry in [cell.strip(" *`") for cell in line.split("|")]:
                found.append((page.name, figures))
    return found


def test_a_new_method_is_ranked_and_a_small_budget_moves_nothing(command, declared):
    zslbench.compare(suite="board", registry="registry.yaml", out="leaderboard/results", progress=False)
    assert command("publish")[0] == 0
    before = [(page, figures[0]) for page, figures in rows("eszsl")]

    code, output, _ = command("board", "run", *LOADED, "--method", "mine", "--out", "ours")
    assert code == 0 and "unless you give --track papers" in output and "zslbench merge ours" in output
    assert {(r.split, r.seed, r.protocol) for r in Store("ours").records()} == {
        ("PS", seed, Board.read(declared.parent).columns[0].budget) for seed in (0, 1)
    }
    assert "Ranked: mine on small features attributes PS (equal-help), 2 runs." in command("merge", "ours")[1]
    assert command("publish")[0] == 0
    after = {entry: rows(entry) for entry in ("eszsl", "rival", "mine")}
    assert "README.md" in dict(after["mine"]).keys() & dict(before)
    # A row's later figures include tests against the leader, which a new rival may rightly change.
    assert [(page, figures[0]) for page, figures in after["eszsl"]] == before

    zslbench.compare("eszsl", "small", trials=3, folds=1, plugins="plugin.py", out="quick", progress=False)
    assert "Not ranked: eszsl on small" in command("merge", "quick")[1]
    assert "Listed apart, since no column of the board fits: 1 run." in command("publish")[1]
    for entry, own in after.items():
        assert [row for row in rows(entry) if row in own] == own


def test_data_that_is_missing_or_differs_is_named_and_not_run(command, declared):
    first = Board.read(declared.parent).columns[0]
    changes = [
        {"dataset": "clinc150", "pin": "0" * 20, "fetch": ("clinc150",)},
        {"pin": "1" * 20},
        {"protocol": 1},
    ]
    declared.write_text(Board(columns=[first.model_copy(update=change) for change in changes]).text())
    code, output, _ = command("board", "run", "--plugin", "plugin.py", "--data", "my data")
    assert code == 0 and "To run: 0 of the board's 3 columns." in output
    assert "Get it with: zslbench data fetch clinc150 --data 'my data'" in output
    assert f"Yours has the pin {first.pin}" in output and "The board has protocol 1" in output
    assert not Path("my data").exists() and not Path("leaderboard/results").exists()
    code, _, errors = command("board", "declare", *LOADED)
    assert code == 2 and "was not made by zslbench board declare" in errors


def test_overall_runs_just_what_the_rank_needs_and_says_how_to_fetch_it(command, declared):
    run = ("board", "run", *LOADED, "--method", "mine", "--out", "ours", "--overall")
    code, _, errors = command(*run)
    assert code == 2 and "does not say which datasets" in errors
    board = Board.read(declared.parent)
    others = [
        board.columns[0].model_copy(update={"dataset": name, "pin": digit * 20, "fetch": (name,)})
        for digit, name in zip("012", ("clinc150", "banking77", "cifar100"), strict=True)
    ]
    declared.write_text(
        Board(columns=[*board.columns, *others], datasets={"cifar100": {"overall": False}}).text()
    )
    code, output, _ = command(*run)
    assert code == 0 and "cifar100" not in output and {r.split for r in Store("ours").records()} == {"PS"}
    for said in (output, command(*run[:-1], "--dry-run")[1]):
        assert "needs 3 columns of 3 datasets; --overall runs just those" in said
        assert "lacks with: zslbench data fetch clinc150 banking77\n" in said
    assert command(*run, "--track", "papers")[0] == 2


def test_merge_says_what_lacks_seeds_or_splits(command, declared):
    assert command("board", "run", *LOADED, "--method", "mine", "--track", "all", "--out", "ours")[0] == 0
    for path, record in zip(Store("ours").record_paths(), Store("ours").records(), strict=True):
        if record.seed == 1 or record.member == "2":
            path.rename(path.with_name(f"{path.stem} (1).json"))
    output = command("merge", "ours")[1]
    assert "It has 1 of the column's 2 seeds." in output and "No seed has all 2 splits" in output


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda run: {"accuracy": run["accuracy"] + 0.1}, "but its hits and counts give"),
        (lambda run: {"hits": run["hits"][1:]}, "for each class"),
        (lambda run: {"hits": [count + 1 for count in run["counts"]]}, "do not lie between"),
        (lambda run: {"counts": [count + 1 for count in run["counts"]]}, "but its split has"),
        (lambda run: {"key": "0" * 20}, "not the file's name"),
        (lambda run: {"protocol": run["protocol"] | {"trials": 50}}, "not that of its entry"),
        (lambda run: {"status": "failed"}, "it has figures"),
        (lambda run: {"generalised": run["generalised"] | {"ausuc": 101}}, "between 0 and 100"),
        (lambda run: {"seed": "first"}, "is not a whole record"),
    ],
)
def test_merge_names_a_faulty_record_and_copies_nothing(command, edit, fault):
    store = Store(shutil.copytree(SAVED, "theirs"))
    path = next(path for path in store.record_paths() if store.record(path.stem).generalised)
    run = json.loads(path.read_text())
    path.write_text(json.dumps(run | edit(run)))
    code, _, errors = command("merge", "theirs")
    assert code == 2 and path.name in errors and fault in errors
    assert not Path("leaderboard").exists()


def test_merge_without_a_declaration_only_counts(command):
    runs = len(Store(SAVED).records())
    assert command("merge", SAVED, SAVED)[:2] == (0, f"{SAVED}: {runs} runs added\n{SAVED}: 0 runs added\n")
