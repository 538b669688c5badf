import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from tests.report.simulated import generalised, run, unfinished
from zslbench.api import InputError
from zslbench.records.quoted import QuotedTable
from zslbench.report.formats import render
from zslbench.report.run_table import to_frame
from zslbench.report.terminal import show

RECORDS = [
    *(run("dap", [4, 4, 4], split=split, stochastic=False) for split in ("PS", "SS")),
    *(run("dap+ias", [hit] * 3, seed=seed, generalised=generalised()) for seed, hit in enumerate([5, 7])),
    run("sae", [5, 1, 9], accuracy_per_image=77.7),
    run("stzsl-t", [9, 9, 9]),
    unfinished("broken", "failed", "ValueError: no luck"),
    unfinished("sae", "n/a", "it needs class vectors", split="SS"),
]


def shown(records, *quoted, width=80):
    console = Console(file=io.StringIO(), width=width)
    show(records, console, quoted)
    return console.file.getvalue()


def line(text, start):
    return next(" ".join(line.split()) for line in text.splitlines() if line.strip().startswith(start))


def test_the_terminal_sets_splits_side_by_side_and_wrapped_entries_under_their_base():
    text = shown(RECORDS)
    assert line(text, "dap ") == "dap 40.0 40.0 40.0 40.0"
    assert line(text, "dap+ias") == "dap+ias – 60.0 ±14.1 (+20.0*) 60.0"
    assert line(text, "sae") == "sae n/a 50.0 ≈† 77.7"
    assert line(text, "chance") == "chance 33.3 33.3"
    order = ["SS", "PS", "\n dap ", "\n   dap+ias", "\n broken", "Transductive", "stzsl-t", "chance"]
    assert sorted(order, key=text.index) == order


def test_the_terminal_gives_reasons_and_conditions():
    text = " ".join(shown(RECORDS).split())
    for words in [
        "broken on PS, failed: ValueError: no luck.",
        "sae on SS, n/a: it needs class vectors.",
        "net features",
        "at most 50 settings on 3 validation folds",
        "GZSL not available: the split has no held-out seen rows.",
        "GZSL not available for dap, sae, stzsl-t",
        "dap+ias 10.0 60.0 17.1 30.0 39.6 34.1 18.8",
    ]:
        assert words in text
    assert "demo" not in text
    assert "birds is a demo" in shown([run("a", demo=True)])


def test_a_missing_calibration_is_not_shown_as_zero():
    assert "10.0 60.0 17.1 – – – 18.8" in " ".join(
        shown([run("a", generalised=generalised(calibrated=False))]).split()
    )


def test_a_figure_from_only_some_seeds_or_splits_says_so():
    records = [
        run("a"),
        unfinished("a", "failed", "boom", seed=1),
        run("b", split="pairs", member="x", members=45),
    ]
    text = shown(records)
    assert "a on PS, failed in 1 of 2 runs: boom." in text
    assert "1 of 45 splits" in text
    assert line(text, "b ") == "b – incomplete"


@pytest.mark.parametrize("width", [50, 80])
def test_long_names_never_cut_a_figure(width):
    name = "eszsl(gamma=1000,lam=0.1,preprocess=none)"
    records = [
        run(entry, [hit, hit], split=split, seed=seed)
        for entry, hits in [(name, [7, 9]), (f"{name}+random(keep=0.2)", [1, 5])]
        for seed, hit in enumerate(hits)
        for split in ("SS", "PS", "other")
    ]
    text = shown(records, width=width)
    assert "…" not in text
    assert text.count("(-50.0*)") == 3
    assert width < 80 or text.count("30.0 ±28.3 (-50.0*)") == 3


def test_json_has_one_strict_object_per_run_in_order():
    odd = run("é", params={"c": float("inf")}, diagnostics={"losses": [float("nan")]})
    runs = json.loads(render([*RECORDS, odd], "json"), parse_constant=pytest.fail)
    fields = [
        "dataset",
        "features",
        "split",
        "aux",
        "method",
        "seed",
        "status",
        "accuracy",
        "params",
        "seconds",
    ]
    assert [[item[f] for f in fields] for item in runs[:-1]] == [
        [getattr(r, f) for f in fields] for r in RECORDS
    ]
    assert (runs[-1]["params"], runs[-1]["diagnostics"]) == ({"c": None}, {"losses": [None]})
    assert json.loads(render([], "json")) == []


def test_csv_and_the_frame_have_the_same_row_per_run():
    rows, frame = list(csv.DictReader(io.StringIO(render(RECORDS, "csv")))), to_frame(RECORDS)
    assert list(rows[0]) == list(frame.columns) == list(to_frame([]).columns)
    assert [row["method"] for row in rows] == list(frame.method) == [record.method for record in RECORDS]
    assert json.loads(rows[0]["params"]) == frame.params[0] == {"c": 10}
    assert float(rows[2]["calibrated_u"]) == frame.calibrated_u[2] == 30
    assert [row["accuracy"] == "" for row in rows] == list(frame.accuracy.isna()) == [False] * 6 + [True] * 2


def test_both_copies_of_the_best_method_are_bold():
    text = render([run("a"), run("b"), run("c", [1, 1, 1])], "markdown")
    assert [line(text, f"| {name} ").count("**") for name in "abc"] == [2, 2, 0]


def test_an_unknown_format_is_bad_input():
    with pytest.raises(InputError, match="Did you mean latex"):
        render(RECORDS, "latx")


QUOTED = QuotedTable(
    title="A survey",
    source="Doe 2020",
    features="ResNet-101",
    matches="res101",
    columns=[{"dataset": "birds", "split": "PS"}, {"dataset": "birds", "split": "PS", "metric": "U"}],
    rows={"f-VAEGAN": [99.9, "null"], "Old": [11.1, 22.2], "Not run": [1, 2]},
    entries={"Old": "dap"},
)


def test_published_figures_stand_beside_runs_on_the_same_features():
    records = [
        run(name, features="res101", generalised=generalised()) for name in ("fvaegan", "dap", "dap-paper")
    ]
    text = shown(records, QUOTED).partition("measured / published")[2]
    assert line(text, "fvaegan") == "fvaegan 70.0 / 99.9 10.0 / –"
    assert line(text, "dap") == "dap 70.0 / 11.1 10.0 / 22.2"
    assert line(text, "dap-paper") == "dap-paper 70.0 / 11.1 10.0 / 22.2"
    assert "Doe 2020" in text
    assert "not run" not in text


@pytest.mark.parametrize(
    "other", [{"features": "net"}, {"aux": "sent"}, {"split": "SS"}, {"dataset": "fish"}]
)
def test_published_figures_stay_away_from_other_experiments(other):
    assert "published" not in shown([run("dap", **{"features": "res101"} | other)], QUOTED)


def test_a_quoted_row_must_fit_its_columns():
    with pytest.raises(ValueError, match="1 figures for 2 columns"):
        QuotedTable(**QUOTED.model_dump() | {"rows": {"Old": [1.0]}})


@pytest.mark.parametrize("written", ["11.10 ± 0.20", "11.10±0.20", "11.10 +/- 0.20", "11.10 +- 0.20"])
def test_a_quoted_figure_keeps_its_digits_and_its_spread(written):
    quoted = QuotedTable(**QUOTED.model_dump() | {"rows": {"Old": [written, None]}})
    text = shown([run("dap", features="res101")], quoted).partition("measured / published")[2]
    assert line(text, "dap").startswith("dap 70.0 / 11.10 ± 0.20")


@pytest.mark.parametrize("written", ["11.1 ±", "± 0.2", "11.1 ± -0.2", "1 ± 2 ± 3", "nan", "high"])
def test_a_quoted_figure_that_is_not_one_is_refused(written):
    with pytest.raises(ValueError, match=r"rows\.Old\.0"):
        QuotedTable(**QUOTED.model_dump() | {"rows": {"Old": [written, None]}})


def test_the_terminal_and_json_import_nothing_heavy():
    script = (
        "import sys, rich\n"
        "from tests.report.simulated import run\n"
        "from zslbench.report import formats, run_table, terminal\n"
        "records = [run('a'), run('a+w', [1, 2, 9])]\n"
        "terminal.show(records, rich.get_console()), formats.render(records, 'json')\n"
        "assert not {'pandas', 'matplotlib', 'scipy.stats', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
