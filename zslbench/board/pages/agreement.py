"""How well the ranking on one dataset predicts that on another."""

from collections.abc import Mapping
from itertools import combinations

from zslbench.board.pages.sections import OVERALL, Section
from zslbench.report import rows
from zslbench.report.overall import Overall
from zslbench.report.statistics import rank_correlation
from zslbench.report.table import Row, Table
from zslbench.report.wording import joined

_FEWEST_ENTRIES = 5


def _entries(section: Section) -> list[str]:
    """The ranked rivals of one pool. A second pool would add agreement that says nothing of methods."""
    overall = section.means[OVERALL]
    return [entry for entry in overall.first_pool if entry in overall.contenders]


def _correlation(figures: Mapping[str, Mapping[str, float]], first: str, second: str) -> float | None:
    both = [own for own in figures.values() if first in own and second in own]
    sides = ([own[name] for own in both] for name in (first, second))
    return rank_correlation(*sides) if len(both) >= _FEWEST_ENTRIES else None


def between_datasets(section: Section) -> dict[tuple[str, str], float]:
    every = Overall(section.balanced)
    figures = {entry: every.by_dataset(entry) for entry in _entries(section)}
    found = {pair: _correlation(figures, *pair) for pair in combinations(every.datasets, 2)}
    return {pair: value for pair, value in found.items() if value is not None}


def between_roles(section: Section) -> float | None:
    figures = {e: {role: own.means[e] for role, own in section.means.items()} for e in _entries(section)}
    return _correlation(figures, "Development", "Confirmation")


def table(section: Section) -> Table:
    pairs, roles = between_datasets(section), between_roles(section)
    pairs |= {(second, first): value for (first, second), value in pairs.items()}
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    body = [
        Row(a, *(f"{pairs[a, b]:z.2f}" if (a, b) in pairs else rows.MISSING for b in names)) for a in names
    ]
    note = joined(
        f"Spearman's correlation, over those of the {len(_entries(section))} ranked rivals that ran on both "
        f"datasets, if there are {_FEWEST_ENTRIES}. 1 is the same order, and 0 an unrelated one.",
        "" if roles is None else f"Between the development and the confirmation means it is {roles:z.2f}.",
    )
    return Table("How well one dataset's ranking predicts another's", ["Dataset", *names], body, [note])
