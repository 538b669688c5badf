"""A board that declares no question is asked what its wrappers gain on the best base that has any."""

from tests.report.test_board import row
from tests.report.test_declared import columns, pages_of, runs
from zslbench.board.declaration import Board

BASES = {"best": 70, "weak": 40}
PAIRED = BASES | {"best+w": 76, "weak+w": 60, "best+v": 78, "weak+v": 50}
THINNED = {"provenance": {"imbalance": "a long tail"}, "own_notes": ["imbalance"]}


def published(skills, thinned=None, unchanged=(), **declared):
    """The answers on wrappers, and the ranking. Each `unchanged` entry kept all, so scores as its base."""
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
    others = runs(thinned or {}, places=[("birds", "PS:tail10", 30)], **THINNED)
    board = Board(columns=columns("equal-help", main) + columns("controls", others, closed=True), **declared)
    pages = pages_of(main + others, board)
    return pages["README.md"].partition("What do wrappers gain")[2], pages["ranking.md"]


def test_a_weak_base_gives_no_headline():
    front, ranking = published(PAIRED | {"weak+x": 69, "unwrapped": 80})
    assert [row(front, entry) for entry in ("best+v", "best+w")] == [["+8.0 untested"], ["+6.0 untested"]]
    assert "weak+" not in front and "imbalanced" not in front
    assert row(ranking.partition("Gain of each wrapped entry")[2], "weak+x")[0] == "+29.0"
    assert published(BASES)[0] == ""


def test_gains_under_imbalance_follow():
    imbalanced = published(PAIRED, {"best": 70, "best+v": 69})[0].partition("imbalanced test classes?")[2]
    assert row(imbalanced, "best+v")[0].startswith("-1.0") and row(imbalanced, "best+w") == ["–"]


def test_a_control_that_kept_all_shows_no_gain_of_zero():
    control = "z(keep=like(w))"
    unchanged = [f"{base}+{wrapper}" for base in BASES for wrapper in ("w", control)]
    front, ranking = published(BASES | {"best+z": 70}, unchanged=unchanged, control_wrappers=[control])
    assert f"Kept all everywhere: best+w and best+{control}." in front
    assert "so does its control, and nothing is measured" in ranking
