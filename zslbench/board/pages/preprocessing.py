"""The effect of preprocessing alone, such as `sae(preprocess=whiten)` minus `sae(preprocess=none)`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from zslbench.board.pages.sections import Section
from zslbench.identity.keys import spelling
from zslbench.report.grouping import grouped
from zslbench.report.overall import Overall
from zslbench.report.statistics import Difference, holm

_NONE = "none"


@dataclass(frozen=True)
class Effect:
    """The gain from one preprocessing over none."""

    preprocess: str
    mean: Difference  # over the methods
    by_method: dict[str, Difference]
    overall: Overall  # the contests that it rests on


def fixed_preprocessing(entry: str) -> tuple[str, str] | None:
    """The method and its preprocessing, if the entry fixes that and nothing else."""
    found = re.fullmatch(r"""([^()+]+)\(preprocess=['"]?(\w+)['"]?\)""", spelling(entry))
    return (found[1], found[2]) if found else None


def effects(section: Section) -> list[Effect]:
    """Each preprocessing's effect, largest first, on the budget and columns that have the most pairs."""
    pairs = {
        contest: own
        for contest in section.scored
        if not contest.imbalance and (own := _pairs([result.entry for result in contest.scored]))
    }
    if not pairs:
        return []
    budgets = grouped(pairs, lambda contest: contest.protocol).values()
    found = max(budgets, key=lambda own: sum(len(pairs[contest]) for contest in own))
    most = max(len(pairs[contest]) for contest in found)
    overall = Overall([contest for contest in found if 2 * len(pairs[contest]) >= most])
    complete = _pairs(list(overall.results))
    each = holm({key: overall.difference([pair]) for key, pair in complete.items()})
    by_kind = grouped(complete, lambda key: key[1])
    means = holm({kind: overall.difference([complete[key] for key in own]) for kind, own in by_kind.items()})
    return [
        Effect(kind, means[kind], {key[0]: each[key] for key in by_kind[kind]}, overall)
        for kind in sorted(means, key=lambda kind: (-round(means[kind].mean, 9), kind))
    ]


def _pairs(entries: Sequence[str]) -> dict[tuple[str, str], tuple[str, str]]:
    """By method and preprocessing: that entry, and the same method's entry with none."""
    fixed = {key: entry for entry in entries if (key := fixed_preprocessing(entry))}
    return {
        (method, kind): (entry, fixed[method, _NONE])
        for (method, kind), entry in sorted(fixed.items())
        if kind != _NONE and (method, _NONE) in fixed
    }
