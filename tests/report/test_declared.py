"""A declared board with every track: its front page, its other pages, and what a contribution changes."""

import re
from itertools import combinations

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tests.report.simulated import generalised, run, today
from tests.report.test_board import row
from zslbench.board.declaration import Board, Column
from zslbench.board.pages.contents import board
from zslbench.records.schema import Protocol
from zslbench.report.escaping import digest

EQUAL, OWN, CHEAP = (Protocol(version=1, trials=trials, folds=3) for trials in (50, 20, 4))
PLACES = [("birds", "SS", 30), ("birds", "PS", 30), ("fish", "PS", 10)]
SKILLS = {"a": 60, "b": 59, "c": 50, "c+w": 55, "c+luck": 50, "d-t": 70, "e-t": 60}
SKILLS |= {f"m{index}": 45 - index for index in range(8)}
FIXED = {"a(preprocess=none)": 50, "a(preprocess=whiten)": 58}


def runs(skills, protocol=EQUAL, places=PLACES, **fields):
    """Each entry's mean is exactly its skill."""
    records = []
    for dataset, split, classes in places:
        for entry, skill in skills.items():
            spread = np.random.default_rng(int(digest(entry + split), 16)).integers(-9, 10, classes // 2)
            data = {"dataset": dataset, "split": split, "experiment": digest(dataset + split) + "0000"}
            data |= {"generalised": generalised(skill)} if split == "PS" else {}
            records.append(
                run(entry, skill + np.r_[spread, -spread], count=100, protocol=protocol, **data | fields)
            )
    return records


def columns(track, records, closed=False):
    entries = tuple(dict.fromkeys(record.method for record in records)) * closed
    return [
        Column(
            track=track,
            pin=r.experiment,
            protocol=1,
            trials=r.protocol.trials,
            folds=3,
            entries=entries,
            **r.model_dump(include={"dataset", "features", "aux", "split"}),
        )
        for r in {record.experiment: record for record in records}.values()
    ]


PAIRS = [
    record
    for index, pair in enumerate(combinations("wxyz", 2))
    for record in runs(
        {"a": 70 + 2 * index},
        CHEAP,
        [("cars", "pairs", 2)],
        member="".join(pair),
        members=6,
        classes=list(pair),
    )
]
TRACKS = {
    "equal-help": runs(SKILLS),
    "as-published": runs({"c-paper": 40, "c-paper+w": 48}, OWN),
    "joint-space": runs({"cosine": 80, "a": 70}, OWN, [("words", "folds1", 20)]),
    "papers": PAIRS,
    "controls": runs(FIXED | {"c+other": 47}),
}
RECORDS = [record for records in TRACKS.values() for record in records]
DECLARED = Board(
    columns=[column for track, own in TRACKS.items() for column in columns(track, own, track == "controls")],
    featured=["m7"],
    control_wrappers=["luck"],
)


def pages_of(records, declared=DECLARED):
    return board(records, today(), about=True, declared=declared)


@pytest.fixture(scope="module")
def pages():
    return pages_of(RECORDS)


def test_the_front_page_answers_first(pages):
    opening = pages["README.md"].partition("\n|")[0]
    assert "best inductive entry is **a**, at 60.0. Its lead over 11 rivals is untested" in opening
    assert re.search(r"best transductive entry, .* is \*\*d-t\*\*, at 70.0", opening)
    of_one_dataset = front_page_of(runs(SKILLS, places=PLACES[:2]))
    assert "It is ahead of 11 of 12 rivals; its lead over b is unresolved" in of_one_dataset


def test_the_front_page_has_the_leaders_and_the_featured(pages):
    page = pages["README.md"]
    assert row(page, "a")[:5] == ["1", *["**60.0**"] * 4]
    assert row(page, "m7")[:2] == ["12", "38.0"] and "| m6 " not in page
    assert "2 datasets, which weigh alike" in page and page.count("![") == 1


def test_the_front_page_links_to_every_track(pages):
    links = set(re.findall(r"\]\((.*?)\)", pages["README.md"]))
    tracks = {"ranking.md", "as-published.md", "joint-space.md", "papers.md", "controls.md", "index.html"}
    assert links == tracks | {"about.md", "plots/overall.png"} and tracks < set(pages)
    assert not any(re.search(r"\btied?\b", page) for path, page in pages.items() if path.endswith(".md"))


@pytest.mark.parametrize("declare", [False, True])
@pytest.mark.parametrize(
    ("name", "datasets"), [("m{}", 3), ("{} <i> " + "a " * 40, 8)], ids=["short", "long"]
)
def test_the_front_page_has_at_most_700_words_however_much_there_is(name, datasets, declare):
    methods = [name.format(index) for index in range(10)]
    skills = {f"{method}{kind}": 50 + index for index, method in enumerate(methods) for kind in ("", "-t")}
    skills |= {f"{method}+{method}": 40 for method in methods}
    skills |= {f"{base}+{method}": 70 for base in methods[-2:] for method in methods}
    records = runs(skills, places=[(name.format(index), "PS", 2) for index in range(datasets)])
    declared = Board(columns=columns("equal-help", records), featured=methods) if declare else None
    page = pages_of(records, declared)["README.md"]
    assert 200 < len(page.split()) <= 680  # the stamp comes on top
    assert "<i>" not in MarkdownIt("commonmark").enable("table").render(page)


def test_the_papers_figures_are_per_image_with_the_error_over_splits(pages):
    assert row(pages["papers.md"], "a") == ["75.0 ±1.5"]
    assert "jackknife" in pages["datasets/cars.md"]


def test_the_controls_test_preprocessing_and_borrow_their_bases(pages):
    tested = row(pages["controls.md"].partition("What preprocessing alone gives")[2], "a")
    assert (tested[:2], tested[-1]) == (["whiten", "+8.0"], "untested")
    assert "preprocess=" not in pages["ranking.md"]
    assert row(pages["datasets/fish.md"].rpartition("Wrapper gains")[2], "c+other")[0] == "-3.0"


def test_records_outside_the_columns_are_listed_apart_and_change_nothing(pages):
    strays = runs({"a": 90, "mine": 90}, Protocol(version=1, trials=3, folds=1), PLACES[:1])
    after = pages_of([*RECORDS, *strays, *runs({"a": 90}, seed=7)])
    assert {path for path in after if after[path] != pages.get(path)} == {"README.md", "unranked.md"}
    assert after["README.md"].replace(" · [Unranked records](unranked.md)", "") == pages["README.md"]
    assert "3 trials and 1 fold" in after["unranked.md"] and "only seed 0" in after["unranked.md"]
    assert row(after["unranked.md"], "mine") == ["birds net attributes SS", "90.0", "1"]
    assert "No column has a ranking yet" in pages_of(strays)["README.md"]


@pytest.mark.parametrize(("places", "rank"), [(PLACES, "13"), (PLACES[2:], "–")])
def test_a_new_row_is_ranked_and_moves_no_other_figure(pages, places, rank):
    renamed = [r.model_copy(update={"dataset": "my copy"}) for r in runs({"mine": 20}, places=places)]
    after = pages_of([*RECORDS, *renamed])["ranking.md"]
    assert row(after, "mine")[4] == rank and (rank != "–" or row(after, "mine")[2] == "20.0 (rank 13)")
    figures = {line for line in pages["ranking.md"].splitlines() if line.startswith("|")}
    assert figures <= set(after.splitlines())


def front_page_of(records):
    return board(records, today(), declared=Board(columns=columns("equal-help", records)))["README.md"]


def test_the_front_page_names_the_columns_that_h_rests_on():
    assert "zero-shot, on birds PS, fish PS only." in front_page_of(runs(SKILLS))
    assert "generalised zero-shot." in front_page_of(runs(SKILLS, places=PLACES[1:]))


def test_a_board_is_published_although_no_entry_has_every_column():
    records = runs({"a": 60}, places=PLACES[:1]) + runs({"b": 50}, places=PLACES[2:])
    assert front_page_of(records).startswith("# Leaderboard")


def test_the_front_page_counts_only_the_columns_that_rank():
    records = runs(SKILLS, places=PLACES[:2]) + runs({"a": 60}, places=PLACES[2:])
    assert "on 2 columns of 1 dataset." in front_page_of(records)


def test_a_boards_note_stands_on_its_front_page_as_text():
    page = pages_of(RECORDS, DECLARED.model_copy(update={"note": "Tuned on <b>one</b> fold."}))["README.md"]
    assert "Tuned on &lt;b&gt;one&lt;/b&gt; fold." in MarkdownIt("commonmark").render(page)
