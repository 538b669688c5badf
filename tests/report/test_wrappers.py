"""The pages compare wrappers on the same bases, the best plain method among them, or else say why not."""

import pytest

from tests.report.test_board import row
from tests.report.test_declared import columns, pages_of, runs
from zslbench.board.declaration import Board

BASES = {"best": 70, "weak": 40}
PAIRED = BASES | {"best+w": 76, "weak+w": 60, "best+v": 78, "weak+v": 50}
THINNED = {"provenance": {"imbalance": "a long tail"}, "own_notes": ["imbalance"]}


def published(skills, thinned=None, unchanged=(), source="v1", **declared):
    """The front page and the ranking. Each `unchanged` entry kept all, and so scores as its base."""
    main = runs(skills)
    main += [
        record.model_copy(update=base.model_dump(include={"hits", "accuracy"}))
        for entry in unchanged
        for base in main
        if base.method == entry.partition("+")[0]
        for record in runs(
            {entry: 50}, places=[(base.dataset, base.split, len(base.hits))], diagnostics={"kept_all": True}
        )
    ]
    others = runs(thinned or {}, places=[("birds", "PS:tail10", 30)], source=source, **THINNED)
    board = Board(columns=columns("equal-help", main) + columns("controls", others, closed=True), **declared)
    pages = pages_of(main + others, board)
    return pages["README.md"], pages["ranking.md"]


def means(ranking):
    return ranking.partition("Mean wrapper gains on best and weak")[2]


def test_a_board_without_questions_is_asked_for_the_gains_on_the_best_base():
    front, ranking = published(PAIRED)
    assert [row(front, entry) for entry in ("best+v", "best+w")] == [["+8.0 untested"], ["+6.0 untested"]]
    assert "weak+" not in front and "None was run with imbalanced test classes" in ranking
    assert [row(means(ranking), name)[0] for name in ("+w", "+v")] == ["+13.0", "+9.0"]


def test_a_wrapper_without_the_best_base_gets_no_figure():
    front, ranking = published(PAIRED | {"weak+x": 69})
    assert "No gain is claimed for +x, for lack of results on best." in ranking and "+29.0" not in front
    assert row(ranking, "weak+x")[0] and "| +x " not in front + ranking


def test_a_mean_never_covers_other_bases_than_its_neighbours():
    _, ranking = published(PAIRED | {"best+x": 72, "worst": 10, "worst+w": 60})
    assert [row(means(ranking), name)[0] for name in ("+w", "+v", "+x")] == ["+13.0", "+9.0", "no result"]
    _, ranking = published(BASES | {"best+w": 76, "weak+w": 60, "best+v": 78})
    assert "there is no mean" in ranking and "+13.0" not in ranking


@pytest.mark.parametrize(("leader", "compared"), [(71, True), (80, False)])
def test_a_new_leader_ends_the_comparison_only_if_it_is_clearly_ahead(leader, compared):
    front, ranking = published(PAIRED | {"new": leader})
    assert ("What do wrappers gain" in front) == ("Wrapper gains on best" in ranking) == compared


def test_gains_under_imbalance_stand_beside_the_same_split_balanced():
    thinned = {"best": 70, "best+v": 69}
    front, ranking = published(PAIRED, thinned)
    imbalanced = front.partition("And with imbalanced test classes?")[2]
    assert row(imbalanced, "best+v")[0].startswith("-1.0") and row(imbalanced, "best+w") == ["–"]
    assert row(ranking, "+v")[-2:] == ["+8.0", "-1.0"] and row(ranking, "+w")[-2:] == ["+6.0", "no result"]
    assert row(means(ranking), "+v")[-2:] == ["+9.0", "no result"]
    assert row(published(PAIRED, thinned, source="v0")[1], "+v")[-1] == "no result"


def test_a_control_that_kept_all_shows_no_gain_of_zero():
    control = "z(keep=like(w))"
    unchanged = [f"{base}+{wrapper}" for base in BASES for wrapper in ("w", control)]
    front, ranking = published(BASES | {"best+z": 70}, unchanged=unchanged, control_wrappers=[control])
    assert row(front, f"best+{control} (control)") == ["kept all"]
    assert row(ranking, f"+{control} (control)")[0] == "kept all"
    assert "so does its control, and nothing is measured" in ranking
