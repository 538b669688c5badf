"""A board with roles, kinds, a reference and questions: when it is complete, and while it fills."""

import re

import pytest

from tests.report.simulated import today, unfinished
from tests.report.test_board import row
from tests.report.wide import BUDGET, column, made, pin, wide
from zslbench.board.pages.contents import board
from zslbench.catalog.registry import Question

RECORDS, DECLARED = wide()
BUILT_IN = {part.name: {} for record in RECORDS for part in record.parts}


def published(records=RECORDS, **declared):
    return board(records, today(), declared=DECLARED.model_copy(update=declared), built_in=BUILT_IN)


def under(page, heading):
    return page.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def number(cell):
    return float(re.search(r"[+-]?\d+\.\d", cell)[0])


@pytest.fixture(scope="module")
def pages():
    return published()


def test_the_headline_is_from_confirmation_with_development_beside_it(pages):
    front = pages["README.md"]
    assert re.search(r"On 6 confirmation sets the best inductive entry is \*\*(old|close)\*\*", front)
    assert re.search(r"In development it ranks =?[23], at 6\d\.\d, and ours leads", front)
    assert [number(cell) for cell in row(front, "ours")[:2]] == pytest.approx([60, 70], abs=1)
    assert "Provisional" not in front and len(front.split()) <= 680


def test_a_counted_answer_says_whose_the_gains_are(pages):
    assert "1 gain (weak+pick), 2 kept all and 1 unresolved" in pages["README.md"]


def test_several_entries_that_always_keep_all_are_a_note():
    kept = [r.model_copy(update={"method": "old+skip"}) for r in RECORDS if r.method == "old+pick"]
    kept = [record.model_copy(update={"key": record.key[::-1]}) for record in kept]
    asked = Question(title="Gains?", entries=["old+pick", "weak+pick", "old+skip"], splits=["SS", "PS"])
    answer = under(published([*RECORDS, *kept], questions=[asked])["README.md"], "Gains?")
    assert "Kept all everywhere: old+pick and old+skip." in answer
    assert "| weak+pick |" in answer and "| old+pick |" not in answer


def test_the_page_says_so_if_a_contender_lacks_a_column(pages):
    said, whole = "Entries that lack a column are no rivals here.", [r for r in RECORDS if r.method != "raw"]
    assert said in pages["README.md"] and said not in published(whole, core=["ours", "old"])["README.md"]


def test_a_kinds_leader_is_that_of_all_its_datasets():
    others = [record for record in RECORDS if record.dataset != "beasts"]
    beasts = [made("ours", "beasts", "PS", 5), made("weak", "beasts", "PS", 95)]
    assert "weak (attributes" in published([*others, *beasts])["README.md"]


def test_copies_and_controls_are_no_rivals_and_take_no_rank(pages):
    assert "It is ahead of 4 of 5 rivals" in pages["README.md"] and "luck" not in pages["README.md"]
    ranks = {e: row(pages["ranking.md"], e)[1].split()[-1] for e in ("ours", "weak+luck", "old", "twin")}
    assert (ranks["ours"], ranks["weak+luck"]) == ("(3)", "(control)") and ranks["old"] == ranks["twin"]
    assert row(pages["datasets/cars.md"], "weak+luck")[0] == "control"
    assert row(pages["datasets/cars.md"], "ours")[0] == "3"


def test_the_overall_figure_leaves_out_what_the_kinds_take_in(pages):
    ranking = pages["ranking.md"]
    assert "- Overall: birds, intents, scenes, cars, pets, news, forums, tasks." in ranking
    assert number(row(ranking, "ours")[0]) == pytest.approx((2 * 70 + 6 * 60) / 8, abs=0.5)
    assert "- on audio: sounds." in ranking and "- from attributes: birds, scenes." in ranking
    assert "- from attributes, all: birds, beasts, scenes." in ranking
    assert re.search(r"Leaders by kind, untested: .*raw \(text\)", pages["README.md"])


def test_rankings_are_correlated_over_the_rivals(pages):
    table = under(pages["ranking.md"], "How well one dataset's ranking predicts another's")
    assert "the 6 ranked rivals" in table and "beasts" not in table
    assert row(table, "birds")[0] == "–" and 0.7 < float(row(table, "birds")[3]) < 0.9
    assert re.search(r"and 0\.[78]\d between development and confirmation", pages["README.md"])


def test_the_reference_stands_beside_its_columns_in_any_track_and_against_the_leader():
    cheap = {"protocol": BUDGET.model_copy(update={"trials": 4})}
    other = column("as-published", "news", "published", entries=["old"]).model_copy(update={"trials": 4})
    records = [*RECORDS, made("old", "news", "published", 50, **cheap)]
    pages = published(records, columns=(*DECLARED.columns, other))
    figure = f"{number(row(pages['datasets/news.md'], 'raw')[1]):.1f}"
    assert row(pages["ranking.md"], "raw (reference)")[3:5] == ["–", figure]
    assert row(pages["as-published.md"], "raw (reference)")[0] == figure
    assert f"The reference, raw, has {figure}." in pages["datasets/news.md"]
    assert re.search(r"Minus raw \| Confirmation<br>3 sets.*\n.*\n.* -\d\.\d\suntested", pages["README.md"])
    assert pages["plots/overall.png"].data["rows"][0] == ("raw", "reference")


def test_gains_are_answered_by_role_and_split(pages):
    answer = under(pages["README.md"], "Does picking help?")
    assert "Confirmation<br>scenes SS | Confirmation<br>scenes PS | Development<br>birds SS" in answer
    assert list(map(number, row(answer, "weak+pick"))) == pytest.approx([6, 6, 8, 8], abs=2)
    assert row(answer, "old+pick") == ["kept all"] * 4


def test_a_rival_gets_its_best_reading_among_those_that_saw_no_more(pages):
    answer = under(pages["README.md"], "Is ours best?")
    assert row(answer, "ours")[0].endswith("loss vs old") and row(answer, "ours")[1].endswith(
        "untested vs old"
    )
    assert row(answer, "ours-t")[0].endswith("loss vs old-t")
    assert row(under(pages["ranking.md"], "Is ours best?"), "ours")[:2] == ["old", "confirmation"]


def test_a_rival_with_few_results_is_named_and_a_question_without_any_says_so():
    records = [
        r for r in RECORDS if r.split != "published:shots1" and (r.method != "old" or r.dataset == "cars")
    ]
    front = published(records)["README.md"]
    assert "gain vs ridge" in row(under(front, "Is ours best?"), "ours")[0]
    assert "Too few results to weigh: old." in front and "not made yet" in under(front, "One example?")


def test_an_answer_mixes_no_versions():
    edited = made("ours", "cars", "published", 5, source="v0", created="2020")
    records = [edited if (r.method, r.experiment) == ("ours", edited.experiment) else r for r in RECORDS]
    assert row(under(published(records)["README.md"], "Is ours best?"), "ours")[0].endswith("vs old (6 sets)")


def test_examples_are_set_against_the_plain_split_unless_the_base_ran_beside_them(pages):
    answer = under(pages["README.md"], "One example?")
    assert number(row(answer, "ours+examples")[0]) == pytest.approx(8, abs=1) and "plain split" in answer
    beside = [made("ours", dataset, "published:shots1", 65, wobble=0) for dataset in ("cars", "pets")]
    answer = under(published(RECORDS + beside)["README.md"], "One example?")
    assert row(answer, "ours+examples") == ["+3.0 untested"] and "plain split" not in answer


def test_base_to_new_is_ranked_by_the_harmonic_mean_and_not_tested_on_the_new_classes(pages):
    page = pages["base-to-new.md"]
    assert row(page, "old")[:2] == ["**60.0** (1)"] * 2 and row(page, "ours")[0] == "42.0 (2)"
    tested = row(pages["datasets/cars.md"].partition("## Base to new, ")[2], "ours")
    assert (tested[4], tested[-1]) == ("-18.0", "untested")


def test_contributors_who_lead_a_column_are_on_the_front_page_without_a_rank():
    leaders = [made("mine", "pets", "published", 90), made("yours", "cars", "published:shots1", 50)]
    front = published([*RECORDS, *leaders, made("theirs", "pets", "published", 50)])["README.md"]
    assert "leading a column: **mine** (pets published), **yours** (examples: cars published:shots1)" in front
    assert "theirs" not in front


def test_a_dataset_joins_the_means_once_the_core_has_run_whatever_the_outcome():
    records = [r for r in RECORDS if (r.dataset, r.method) != ("pets", "ridge")]
    pages = published(records)
    assert (
        "complete on 7 of the 8 datasets" in pages["README.md"] and "On 5 confirmation" in pages["README.md"]
    )
    assert row(pages["ranking.md"], "ridge")[0] != "–"
    place = {"dataset": "pets", "split": "published", "experiment": pin("pets", "published")}
    front = published([*records, unfinished("ridge", "failed", "no memory", **place)])["README.md"]
    assert "Provisional" not in front and "No rank, as a run failed: ridge." in front


@pytest.mark.parametrize("count", [0, 1, 5, 13, 30, 50, 70])
def test_a_board_that_is_filling_says_what_it_lacks(count):
    pages = published(RECORDS[:count])
    front = pages["README.md"]
    assert len(front.split()) <= 680 and "not made yet" in under(front, "One example?")
    assert count == 0 or ("Provisional" in front and "sounds published." in pages["ranking.md"])
    assert (count > 0 and count < 70) == ("The ranking is on development sets" in front)


def test_too_many_questions_move_to_the_tracks_pages():
    asked = [
        Question(title=f"Question {n} " * 9, entries=["ours", "old"], against=["ridge"]) for n in range(20)
    ]
    pages = published(questions=asked)
    assert len(pages["README.md"].split()) <= 680 and "more answers" in pages["README.md"]
    assert "Which method to use?" in pages["README.md"] and "## Question 19" in pages["ranking.md"]
