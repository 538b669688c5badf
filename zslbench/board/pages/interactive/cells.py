"""The figures of one column of the page, rounded and ranked as the Markdown pages show them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from zslbench.api.names import printable
from zslbench.board.pages.dataset_tables import tuned
from zslbench.report import footnotes, rows, verdicts
from zslbench.report.contest import Contest
from zslbench.report.overall import Overall
from zslbench.report.result import Pool, Result
from zslbench.report.rivals import standing
from zslbench.report.run_table import Reader
from zslbench.report.statistics import Difference

Json: TypeAlias = dict[str, Any]
Entry: TypeAlias = tuple[str, Pool]
Cells: TypeAlias = dict[Entry, Json]


def rounded(value: float) -> float:
    return float(f"{value:z.1f}")


def exact(value: float) -> float:
    """Close enough to take differences of, and clear of the last bits, which vary by machine."""
    return round(value, 4) + 0.0


def overall_cells(overall: Overall) -> Cells:
    cells = _ranked(
        [[overall.results[e] for e in pool] for pool in overall.pools.values()], overall.means, overall.ranks
    )
    for (name, _), cell in cells.items():
        older = max(rows.older_mark(contest, contest.results[name]) for contest in overall.contests)
        if marks := older + rows.caveat_marks(overall.results[name]):
            cell["marks"] = marks
    return _with_tests(cells, overall)


def accuracy_cells(contest: Contest) -> Cells:
    """Each entry's accuracy with its tests, settings and times, or else why it has none."""
    cells = _with_tests(figure_cells(contest, contest.scored[0].ranked_figure), contest)
    for result in contest.results.values():
        cell = cells.setdefault((result.entry, result.pool), {"state": result.state})
        if result.scored:
            chosen, *_, tuning, fit = map(printable, tuned(result))
            cell["run"] = [chosen, str(len(result.seeds)) if result.stochastic else "any", tuning, fit]
        if problems := printable(" ".join(footnotes.problems_of(result))):
            cell["problems"] = problems
    return cells


def _with_tests(cells: Cells, among: Contest | Overall) -> Cells:
    for (name, _), cell in cells.items():
        if gap := among.gaps.get(name):
            cell["gap"] = _tested(gap, verdicts.gap_verdict(gap))
        if gain := among.gains.get(name):
            cell["gain"] = _tested(
                gain, rows.KEPT_ALL if among.kept_all(name) else verdicts.gain_verdict(gain)
            )
    return cells


def _tested(difference: Difference, verdict: str) -> Json:
    mean, margin = difference.mean, difference.margin
    if margin is None or difference.nil:
        return {"mean": rounded(mean), "verdict": verdict}
    return {
        "mean": rounded(mean),
        "interval": [rounded(mean - margin), rounded(mean + margin)],
        "verdict": verdict,
    }


def figure_cells(contest: Contest, figure: Reader) -> Cells:
    means = {result.entry: mean for result in contest.scored if (mean := result.mean(figure)) is not None}
    cells = _ranked(contest.pools, means, contest.ranks_by(means))
    several_seeds = bool(rows.seed_counts([contest]))
    for (name, _), cell in cells.items():
        result = contest.results[name]
        if spread := rounded(result.spread_of(figure) or 0.0):
            cell["spread"] = spread
        marks = rows.one_seed_mark(result, several_seeds) + rows.older_mark(contest, result)
        if marks := marks + rows.caveat_marks(result):
            cell["marks"] = marks
    return cells


def _ranked(
    pools: Sequence[Sequence[Result]], figures: Mapping[str, float], ranks: Mapping[str, str]
) -> Cells:
    """Each figure with its rank in its pool, and its place there, which no two entries share."""
    cells = {}
    for pool in pools:
        own = sorted((r for r in pool if r.entry in figures), key=lambda r: standing(r, figures[r.entry]))
        for place, result in enumerate(own, start=1):
            value, rank = figures[result.entry], ranks[result.entry]
            cell = {"value": rounded(value), "exact": exact(value), "rank": rank, "place": place}
            cells[result.entry, result.pool] = cell | (
                {"best": True} if len(own) > 1 and rank.lstrip("=") == "1" else {}
            )
    return cells
