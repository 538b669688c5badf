"""What index.html holds, read without a browser."""

import base64
import hashlib
import re
from html.parser import HTMLParser

import pytest

from tests.report.interactive.boards import (
    AWKWARD,
    awkward,
    embedded,
    many_classes,
    page_of,
    sections,
    two_tracks,
)
from tests.report.simulated import generalised, run, unfinished
from tests.report.wide import wide
from zslbench.board.declaration import Board
from zslbench.board.pages.interactive.data import MOST_CLASSES
from zslbench.report import rows


def column(track, name, field="value"):
    index = [each["id"] for each in track["columns"]].index(name)
    cells = {entry["id"]: entry["cells"][index] for entry in track["entries"]}
    return {entry: cell[field] for entry, cell in cells.items() if cell and field in cell}


def tags(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.fixture(scope="module")
def page():
    return page_of(*two_tracks())


def test_tracks_and_pools_are_ranked_apart(page):
    main, published = embedded(page)
    assert (main["id"], published["id"]) == ("equal-help", "as-published")
    ranks = {"ridge": "1", "ridge+pick": "2", "partial": "3", "weak": "4", "ridge-t": "1"}
    assert column(main, "birds PS", "rank") == ranks
    assert column(published, "birds PS") == {"ridge-paper": 100.0, "weak": 10.0}


def test_the_mean_needs_every_column_and_a_failure_is_named(page):
    main = embedded(page)[0]
    assert column(main, "Overall") == {"ridge": 60.0, "ridge+pick": 70.0, "weak": 35.0, "ridge-t": 93.3}
    assert column(main, "fish PS", "state") == {"partial": "failed"}


def test_gaps_are_those_of_the_markdown_pages():
    page = page_of(*wide())
    section, main = sections(*wide())[0], embedded(page)[0]
    for name, gaps in (("birds SS", section.contests[0].gaps), ("Overall", section.overall.gaps)):
        shown = column(main, name, "gap")
        assert shown.keys() == gaps.keys()
        for entry, gap in ((entry, gap) for entry, gap in gaps.items() if not gap.nil):
            figures = [gap.mean, gap.mean - gap.margin, gap.mean + gap.margin]
            own = [shown[entry]["mean"], *shown[entry]["interval"]]
            assert list(map(rows.signed, own)) == list(map(rows.signed, figures))
            assert shown[entry]["verdict"] == ("behind" if gap.clear else "unresolved")
    assert not re.search(r"\btie[ds]?\b", page, re.IGNORECASE)


def test_raw_h_is_a_detail_unless_it_is_the_only_one():
    for calibrated, labels in ((True, ["PS", "PS H"]), (False, ["PS", "PS raw H"])):
        [track] = embedded(page_of([run("one", generalised=generalised(40, 60, calibrated))]))
        assert [each["label"] for each in track["columns"] if not each.get("detail")] == labels
        assert column(track, "birds PS raw H") == {"one": 17.1}


def test_a_spread_and_a_lone_seed_are_shown():
    records = [run("two", [5, 5]), run("two", [6, 6], seed=1), run("lone", [1, 1])]
    [track] = embedded(page_of([*records, run("exact", [2, 2], stochastic=False)]))
    assert column(track, "birds PS", "spread") == {"two": 7.1}
    assert column(track, "birds PS", "marks") == {"lone": "†"}


def test_one_split_at_two_budgets_gives_two_headings():
    records, declared = two_tracks()
    papers = Board(columns=[each.model_copy(update={"track": "papers"}) for each in declared.columns])
    [track] = embedded(page_of(records, papers))
    assert [each["details"] for each in track["contests"]] == ["net, 50 trials", "net", "net, 4 trials"]


def test_a_name_that_was_transductive_in_one_version_is_an_entry_of_each_pool():
    records = [run("mine"), run("mine", dataset="fish", source="v2", sees=["test rows"])]
    [track] = embedded(page_of(records))
    assert [(e["pool"] == "transductive", [bool(own) for own in e["byClass"]]) for e in track["entries"]] == [
        (False, [True, False]),
        (True, [False, True]),
    ]
    assert len({entry["id"] for entry in track["entries"]}) == 2


def test_the_page_depends_on_neither_the_order_of_records_nor_rounding_errors(page):
    records, declared = two_tracks()
    nudged = [
        record.model_copy(update={"accuracy": record.accuracy and record.accuracy + 1e-12 * index})
        for index, record in enumerate(reversed(records))
    ]
    assert page_of(nudged, declared) == page


def test_names_add_no_markup_and_come_back_whole(page):
    hostile = page_of(awkward())
    assert tags(hostile) == tags(page)
    [track] = embedded(hostile)
    assert {entry["name"] for entry in track["entries"]} == set(AWKWARD)
    assert {contest["dataset"] for contest in track["contests"]} == set(AWKWARD)
    assert set(track["contests"][0]["classes"]) == set(AWKWARD)


def test_control_characters_are_spelt_out():
    [track] = embedded(page_of([run("a\u202eb", [1], classes=["c\x00d"], dataset="e\x1bf")]))
    contest = track["contests"][0]
    shown = [track["entries"][0]["name"], *contest["classes"], contest["dataset"]]
    assert shown == ["a\\u202eb", "c\\x00d", "e\\x1bf"]


def test_the_page_refers_to_the_readme_alone_and_its_policy_admits_its_own_code(page):
    attributes = [each for _, each in tags(page)]
    assert {each[name] for each in attributes for name in ("href", "src") if name in each} == {
        "README.md",
        "data:,",
    }
    [policy] = [each["content"] for each in attributes if "http-equiv" in each]
    assert policy.startswith("default-src 'none'")
    for pattern in ("<style>(.*?)</style>", '<script type="module">(.*?)</script>'):
        code = re.search(pattern, page, re.DOTALL)[1]
        assert base64.b64encode(hashlib.sha256(code.encode()).digest()).decode() in policy


def test_20000_classes_are_sampled_but_all_count_in_the_accuracy():
    records = many_classes(20_000)
    page = page_of(records)
    [track] = embedded(page)
    [contest] = track["contests"]
    assert len(page) < 100_000
    assert (contest["total"], len(set(contest["classes"]))) == (20_000, MOST_CLASSES)
    assert track["entries"][0]["byClass"] == [[int(name[6:]) % 11 * 10 for name in contest["classes"]]]
    assert column(track, "birds PS") == {"one": 50.0, "two": 30.0}


def test_a_board_without_a_result_has_no_track():
    assert embedded(page_of([unfinished("one", "failed", "out of memory")])) == []
