"""The figures of one column of the page, rounded and ranked as the Markdown pages show them."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from zslbench.records.schema import Generalised, Record
from zslbench.report import rows
from zslbench.report.contest import Contest, grouped
from zslbench.report.overall import Overall
from zslbench.report.statistics import Difference

Json: TypeAlias = dict[str, Any]
Entry: TypeAlias = tuple[str, bool]  # its name, and whether it is transductive
Cells: TypeAlias = dict[Entry, Json]


def rounded(value: float) -> float:
    return float(f"{value:z.1f}")


def overall_cells(overall: Overall) -> Cells:
    cells = _ranked(
        {(name, overall.results[name].transductive): mean for name, mean in overall.means.items()}
    )
    for (name, _), cell in cells.items():
        if gap := overall.gaps.get(name):
            cell["gap"] = _tested(gap, "behind")
    return cells


def accuracy_cells(contest: Contest) -> Cells:
    """With the tests against the leader and the base; an entry without a figure has its state."""
    cells = _figure_cells(contest, lambda record: record.accuracy)
    for result in contest.results.values():
        cell = cells.setdefault((result.entry, result.transductive), {"state": result.state})
        if gap := contest.gaps.get(result.entry):
            cell["gap"] = _tested(gap, "behind")
        if gain := contest.gains.get(result.entry):
            cell["gain"] = _tested(gain, "significant")
    return cells


def harmonic_cells(contest: Contest, calibrated: bool) -> Cells:
    def harmonic(figures: Generalised) -> float | None:
        balance = figures.calibrated if calibrated else figures.raw
        return balance.harmonic if balance else None

    return _figure_cells(contest, lambda record: harmonic(record.generalised) if record.generalised else None)


def _tested(difference: Difference, if_clear: str) -> Json:
    mean, margin = difference.mean, difference.margin
    if margin is None or difference.nil:
        return {"mean": rounded(mean), "verdict": "no class differs" if difference.nil else "untested"}
    return {
        "mean": rounded(mean),
        "interval": [rounded(mean - margin), rounded(mean + margin)],
        "verdict": if_clear if difference.clear else "unresolved",
    }


def _figure_cells(contest: Contest, figure: Callable[[Record], float | None]) -> Cells:
    means = {(result.entry, result.transductive): result.mean(figure) for result in contest.scored}
    cells = _ranked({entry: mean for entry, mean in means.items() if mean is not None})
    several_seeds = bool(rows.seed_counts([contest]))
    for (name, _), cell in cells.items():
        result = contest.results[name]
        if spread := rounded(result.spread_of(figure) or 0.0):
            cell["spread"] = spread
        lone = several_seeds and result.stochastic and len(result.seeds) == 1
        older = result.older and not contest.all_older
        if marks := "†" * lone + "‡" * older + "§" * bool(result.assumptions):
            cell["marks"] = marks
    return cells


def _ranked(figures: Mapping[Entry, float]) -> Cells:
    """Each figure with its rank in its pool, and its place there, which no two entries share."""
    cells = {}
    for pool in grouped(figures, lambda entry: entry[1]).values():
        ranks = rows.ranks({name: figures[name, transductive] for name, transductive in pool})
        pool.sort(key=lambda entry: (-round(figures[entry], 9), entry))
        for place, entry in enumerate(pool, start=1):
            cells[entry] = {"value": rounded(figures[entry]), "rank": ranks[entry[0]], "place": place}
            if len(pool) > 1 and ranks[entry[0]].lstrip("=") == "1":
                cells[entry]["best"] = True
    return cells
