"""Sorts records into contests, the only sets within which entries are compared."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import fmean
from typing import TypeVar

from zslbench.identity.keys import spelling
from zslbench.records.schema import Protocol, Record
from zslbench.report.escaping import counted
from zslbench.report.result import Result, class_accuracies
from zslbench.report.statistics import (
    Contrast,
    Difference,
    against_leader,
    are_linked_pairs,
    contrast,
    holm,
    tested,
)
from zslbench.report.versions import Definitions, agree, is_older, latest

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Contest:
    """Entries that share the data, features, class information, split and protocol."""

    dataset: str
    features: str
    aux: str
    split: str
    experiment: str
    protocol: Protocol
    label: str  # the split, and what tells it from another contest on a split of that name
    results: dict[str, Result]
    lent: Mapping[str, Result] = field(default_factory=dict)  # bases that another column ranks

    @cached_property
    def records(self) -> list[Record]:
        return [record for result in self.results.values() for record in result.records]

    @cached_property
    def scored(self) -> list[Result]:
        """The entries that have a figure, best first."""
        scored = (result for result in self.results.values() if result.scored)
        return sorted(scored, key=lambda result: (-round(result.accuracy, 9), result.entry))

    @property
    def members(self) -> list[Record]:
        """One finished run of each member, which tells its classes; none if nothing is scored."""
        return next(iter(self.scored[0].seeds.values())) if self.scored else []

    @cached_property
    def all_older(self) -> bool:
        """Then one sentence says so, in place of a mark on each of several figures."""
        return len(self.scored) > 1 and all(result.older for result in self.scored)

    @property
    def imbalance(self) -> str:
        """How its test rows were thinned, if they were."""
        return (
            self.records[0].provenance.get("imbalance", "")
            if "imbalance" in self.records[0].own_notes
            else ""
        )

    @property
    def chance(self) -> float | None:
        sizes = [len(record.classes) for record in self.members if record.classes]
        return fmean(100 / size for size in sizes) if sizes else None

    @property
    def budget(self) -> str:
        settings, folds = counted(self.protocol.trials, "setting"), self.protocol.folds
        return f"at most {settings} on {counted(folds, 'validation fold')}"

    @property
    def test(self) -> str:
        """How a difference is tested here."""
        linked = self.scored and are_linked_pairs(list(self.scored[0].tallies.values()))
        return "leave-one-class-out jackknife" if linked else "paired t over classes"

    @cached_property
    def classes(self) -> set[str]:
        """Those that are tested."""
        return {name for record in self.members for name in class_accuracies(record)}

    def pool(self, transductive: bool) -> list[Result]:
        """The entries that are ranked together, best first."""
        return [result for result in self.scored if result.transductive == transductive]

    def difference(self, first: Result, second: Result) -> Difference:
        return tested([contrasted(first, second)])

    @cached_property
    def gaps(self) -> dict[str, Difference]:
        """Each entry against the leader of its pool, corrected within the pool. Leaders have none."""
        gaps: dict[str, Difference] = {}
        for pool in (self.pool(False), self.pool(True)):
            gaps |= against_leader({result.entry: self.difference(result, pool[0]) for result in pool[1:]})
        return gaps

    @cached_property
    def over_base(self) -> dict[str, Contrast]:
        """Each wrapped entry minus its base, on the seeds that both have."""
        found, known = {}, {**self.lent, **self.results}
        for result in self.scored:
            base = known.get(base_among(result.base, known) or "")
            if base is None or not base.scored:
                continue
            if not agree(result.runs[0].parts[:-1], base.runs[0].parts):
                continue
            if not base.stochastic:  # any one of its runs stands for every seed
                found[result.entry] = contrasted(result, base)
            elif seeds := sorted(result.seeds.keys() & base.seeds.keys()):
                found[result.entry] = contrasted(result.at(seeds), base.at(seeds))
        return found

    @cached_property
    def gains(self) -> dict[str, Difference]:
        """Those differences, tested, and corrected over all of them."""
        return holm({entry: tested([own]) for entry, own in self.over_base.items()})

    def kept_all(self, entry: str) -> bool:
        """Whether the entry is its base, because its wrapper chose to change nothing."""
        gain = self.gains.get(entry)
        return bool(gain and abs(gain.mean) < 1e-9 and all(run.kept_all for run in self.results[entry].runs))


def contrasted(first: Result, second: Result) -> Contrast:
    """First minus second, with seeds averaged within each class."""
    members = [
        {name: (figure, theirs[name][0], rows) for name, (figure, rows) in ours.items() if name in theirs}
        for member, ours in first.tallies.items()
        for theirs in [second.tallies.get(member, {})]
    ]
    return contrast(members) if all(members) else Contrast(first.accuracy - second.accuracy)


def base_among(base: str | None, entries: Iterable[str]) -> str | None:
    """The entry that is this base."""
    if base is None:
        return None
    return next((entry for entry in entries if spelling(entry) == spelling(base)), None)


def by_wrapper(found: Iterable[Contest]) -> list[str]:
    """The entries that have a gain, with those of one wrapper together."""
    wrappers = {entry: contest.results[entry].wrapper for contest in found for entry in contest.gains}
    return sorted(wrappers, key=lambda entry: (wrappers[entry], entry))


def newest_runs(records: Iterable[Record], definitions: Definitions) -> dict[str, Record]:
    """For each entry, the record that says how it is spelt and which version is its latest."""
    by_entry = grouped(records, lambda r: spelling(r.method))
    return {entry: latest(own, definitions) for entry, own in by_entry.items()}


def contests(
    records: Iterable[Record],
    definitions: Definitions = lambda entry: None,
    newest: Mapping[str, Record] | None = None,
) -> list[Contest]:
    """The contests in these records, in an order that does not depend on theirs.

    If they are only a part of a board, `newest` is the `newest_runs` of all of it.
    """
    records, definitions, found = list(records), cache(definitions), []
    newest = newest or newest_runs(records, definitions)
    for (dataset, features, aux, split), named in grouped(
        records, lambda r: (r.dataset, r.features, r.aux, r.split)
    ).items():
        variants = grouped(named, lambda r: (r.experiment, r.protocol))
        for (experiment, protocol), runs in variants.items():
            label = (split or "no split") + _distinction(experiment, protocol, list(variants))
            entries = sorted(grouped(runs, lambda r: spelling(r.method)).items())
            results = {newest[e].method: _result(own, newest[e], definitions) for e, own in entries}
            found.append(Contest(dataset, features, aux, split, experiment, protocol, label, results))
    # The standard split is older than the proposed one, and papers print it first.
    return sorted(
        found,
        key=lambda c: (
            c.dataset.casefold(),
            c.dataset,
            c.features,
            c.aux,
            c.split != "SS",
            c.label,
            c.experiment,
        ),
    )


def panels(found: Iterable[Contest]) -> list[list[Contest]]:
    """Contests of one track that differ only in their split, and so stand side by side."""
    return list(
        grouped(found, lambda c: (c.dataset, c.features, c.aux, *c.protocol.offered.items())).values()
    )


def _result(records: list[Record], newest: Record, definitions: Definitions) -> Result:
    """One version of the entry: seeds join only if their code and settings agree."""
    version, chosen = latest(records, definitions), []
    for runs in grouped((r for r in records if agree(r.parts, version.parts)), lambda r: r.member).values():
        params = latest([r for r in runs if r.status == "ok"] or runs, definitions).params
        alike = (r for r in runs if r.params == params or r.status != "ok")
        chosen += [latest(rivals, definitions) for rivals in grouped(alike, lambda r: r.seed).values()]
    chosen.sort(key=lambda r: (r.seed, r.member))
    older = is_older(version, definitions) or not agree(version.parts, newest.parts)
    set_aside = len({(r.seed, r.member) for r in records}) - len(chosen)
    then, now = ("+".join(part.name for part in record.parts) for record in (version, newest))
    return Result(newest.method, chosen, older, set_aside, then if then != now else "")


def _distinction(experiment: str, protocol: Protocol, variants: Sequence[tuple[str, Protocol]]) -> str:
    def traits(experiment: str, protocol: Protocol) -> list[str]:
        budget = [counted(protocol.trials, "trial"), counted(protocol.folds, "fold")]
        offers = [
            f"{name} {'/'.join(protocol.offered.get(name, ['own']))}" for name in ("preprocess", "attributes")
        ]
        return [f"data {experiment[:8]}", f"protocol {protocol.version}", *budget, *offers]

    others = [traits(*variant) for variant in variants]
    own = [trait for trait in traits(experiment, protocol) if any(trait not in other for other in others)]
    return f" ({', '.join(own)})" if own else ""
