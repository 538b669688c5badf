"""What each plot shows, as plain data. `drawing` draws it; `publish --check` needs only its hash."""

import json
from dataclasses import dataclass
from importlib.resources import files
from math import ceil
from statistics import fmean, median
from typing import Any, Literal

from zslbench.board.pages.sections import Section
from zslbench.report.contest import Contest
from zslbench.report.escaping import digest, shortened
from zslbench.report.overall import Overall
from zslbench.report.result import Pool, Result
from zslbench.report.run_table import FIGURES

_MOST_ROWS = 30
_MOST_DATASETS = 24
_MOST_CURVES = 8


@dataclass(frozen=True)
class Plot:
    kind: Literal["overview", "time", "curves", "classes"]
    data: dict[str, Any]  # the arguments of its function in `drawing`

    @property
    def digest(self) -> str:
        """A hash of the data and the drawing code. Unlike the pixels, it is the same on any machine."""
        code = files(__package__).joinpath("drawing.py").read_text(encoding="utf-8")
        return digest(json.dumps([self.kind, self.data, code]))


def _label(name: str) -> str:
    return shortened(name, 36)


def _named(result: Result) -> str:
    return _label(result.entry) + (" (few-shot)" if "examples" in result.sees else "")


def _place(contest: Contest) -> str:
    return shortened(f"{contest.dataset} {contest.split}", 24)


def _round(value: float) -> float:
    return round(value, 2) + 0.0  # adding zero turns -0.0 into 0.0


def overview(section: Section) -> Plot | None:
    """Methods by datasets, each against the dataset's best entry of the first pool."""
    every = Overall(section.balanced)
    names = sorted(every.datasets, key=lambda name: section.facts(name).role or "~")[:_MOST_DATASETS]
    results = {entry: contest.results[entry] for contest in every.contests for entry in contest.contenders}
    if len(results) < 2:
        return None
    figures = {entry: every.by_dataset(entry) for entry in results}
    first = min(result.pool for result in results.values())
    peers = [figures[entry] for entry, result in results.items() if result.pool == first]
    best = {name: max(own.get(name, 0) for own in peers) for name in names}
    reference = next((contest.reference for contest in every.contests if contest.reference), None)
    lines = [
        (_label(entry) + " (compact)" * results[entry].compact, results[entry].pool.words, figures[entry])
        for entry in sorted(_overview_rows(section, figures, best), key=lambda entry: results[entry].pool)
        if not (reference and entry == reference.entry)
    ]
    if reference:
        whole = {name: own for name, own in every.datasets.items() if all(c.reference for c in own)}
        means = {name: fmean(c.reference.accuracy for c in own if c.reference) for name, own in whole.items()}
        lines.insert(0, (_label(reference.entry), "reference", means))
    data = {
        "columns": [(shortened(name, 16), section.facts(name).role) for name in names],
        "rows": [(label, group) for label, group, _ in lines],
        "values": [[_round(own[name]) if name in own else None for name in names] for *_, own in lines],
        "best": list(map(_round, best.values())),
        "anchor": first.words,
    }
    return Plot("overview", data) if lines else None


def _overview_rows(
    section: Section, figures: dict[str, dict[str, float]], best: dict[str, float]
) -> list[str]:
    """The top of each pool of the headline ranking, and then unranked entries that lead a dataset."""
    headline = section.means[section.headline]
    pools = [
        [e for e in pool if e in headline.contenders and e in figures] for pool in headline.pools.values()
    ]
    share = min(1, _MOST_ROWS / max(1, sum(map(len, pools))))
    shown = [entry for pool in pools for entry in pool[: ceil(share * len(pool))]]
    others = sorted(figures.keys() - shown, key=lambda entry: (-len(figures[entry]), entry))
    return shown + [entry for entry in others if figures[entry].items() & best.items()]


def time(contest: Contest) -> Plot | None:
    """Accuracy against time. Wrapped entries are left out, since they reuse their base's fit."""
    shown = [result for result in contest.scored if result.entry not in contest.gains]
    seconds = {r: max(_round(r.seconds(lambda run: run.fit_seconds)), 0.01) for r in shown}
    points = [(_named(r), seconds[r], _round(r.accuracy), r.transductive) for r in shown]
    note = f"{_place(contest)}: shared work is timed only once"
    note += ", and wrappers are left out" if contest.gains else ""
    return Plot("time", {"points": points, "note": note}) if len(points) > 1 else None


def curves(contest: Contest) -> Plot | None:
    """Seen-unseen curves of the entries with the largest AUSUC: one run each, as curves have no mean."""
    areas = {r: area for r in contest.scored if (area := r.mean(FIGURES["ausuc"])) is not None}
    crowded = len(areas) > _MOST_CURVES
    ranked = sorted((r for r in areas if not (crowded and r.entry in contest.gains)), key=lambda r: -areas[r])
    lines = []
    for result in ranked[:_MOST_CURVES]:
        if generalised := result.runs[0].generalised:
            chosen = generalised.calibrated
            point = (_round(chosen.unseen), _round(chosen.seen)) if chosen else None
            curve = [(_round(unseen), _round(seen)) for unseen, seen in generalised.curve]
            lines.append((_named(result), curve, point, result.transductive))
    largest = f"the {len(lines)} base methods with the largest AUSUC, one run each"
    note = f"{_place(contest)}: {largest if crowded else 'one run of each entry'}"
    return Plot("curves", {"lines": lines, "note": note}) if lines else None


def classes(contest: Contest) -> Plot | None:
    """A heat map of accuracy: entries as rows, best first, and classes as columns, hardest first."""
    results = [result for pool in contest.pools for result in pool]
    names = set.intersection(*(set(result.by_class) for result in results))
    judges = contest.pool(Pool.INDUCTIVE) or results
    order = sorted(names, key=lambda name: (median(result.by_class[name] for result in judges), name))
    data = {
        "entries": [_label(result.entry) for result in results],
        "names": [shortened(name, 28) for name in order],
        "values": [[_round(result.by_class[name]) for name in order] for result in results],
        "inductive": len(contest.pool(Pool.INDUCTIVE)),
    }
    return Plot("classes", data) if names else None
