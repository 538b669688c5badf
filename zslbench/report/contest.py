"""Groups records into contests: the runs on the same data, split and budget, which may be compared."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import fmean

from zslbench.identity.keys import spelling
from zslbench.records.schema import IMBALANCE, Protocol, Record
from zslbench.report import rivals, statistics
from zslbench.report.grouping import distinguishing, grouped
from zslbench.report.result import Pool, Result, class_accuracies
from zslbench.report.statistics import Contrast, Difference, against_leader, holm, tested
from zslbench.report.versions import Definitions, agree, is_older, latest
from zslbench.report.wording import bracketed, counted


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
    lent: Mapping[str, Result] = field(default_factory=dict)  # bases and rivals that another column ranks
    reference: Result | None = None  # the board's, if it has a figure on this data

    @cached_property
    def records(self) -> list[Record]:
        return [record for result in self.results.values() for record in result.records]

    @cached_property
    def scored(self) -> list[Result]:
        """The entries that have a figure, best first."""
        scored = (result for result in self.results.values() if result.scored)
        return sorted(scored, key=lambda result: rivals.standing(result, result.accuracy))

    @property
    def members(self) -> list[Record]:
        """One finished run for each member of the split family; empty if no entry has a figure."""
        return next(iter(self.scored[0].seeds.values())) if self.scored else []

    @cached_property
    def all_older(self) -> bool:
        """Whether several entries have figures, and older code made them all. One note then says so."""
        return len(self.scored) > 1 and all(result.older for result in self.scored)

    @property
    def imbalance(self) -> str:
        """How the test rows were thinned or batched to imbalance the classes; empty if they were not."""
        return self.note(IMBALANCE)

    def note(self, key: str) -> str:
        """What the split or the class information says under this key."""
        first = self.records[0]
        return first.provenance.get(key, "") if key in first.own_notes else ""

    @property
    def place(self) -> str:
        return f"{self.dataset} {self.label} ({self.features} features, {self.aux})"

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
        """The name of the significance test that applies to this split."""
        linked = self.scored and statistics.are_linked_pairs(list(self.scored[0].tallies.values()))
        return "leave-one-class-out jackknife" if linked else "paired t over classes"

    @cached_property
    def classes(self) -> set[str]:
        """The names of the unseen classes that have test rows."""
        return {name for record in self.members for name in class_accuracies(record)}

    def pool(self, pool: Pool) -> list[Result]:
        """The entries that are ranked together, best first."""
        return [result for result in self.scored if result.pool == pool]

    @property
    def pools(self) -> list[list[Result]]:
        return list(filter(None, map(self.pool, Pool)))

    @cached_property
    def contenders(self) -> list[str]:
        """The entries that count as rivals."""
        return [e for own in self.pools for e in rivals.distinct({r.entry: [r] for r in own}, self.kept_all)]

    def ranks_by(self, figures: Mapping[str, float]) -> dict[str, str]:
        """The rank in its pool of each entry that has one of these figures."""
        pools = ([result for result in pool if result.entry in figures] for pool in self.pools)
        return {e: rank for pool in pools for e, rank in rivals.ranks(figures, pool, self.contenders).items()}

    @cached_property
    def ranks(self) -> dict[str, str]:
        return self.ranks_by({result.entry: result.accuracy for result in self.scored})

    def find(self, entry: str) -> Result | None:
        """The figure of an entry, however it is spelt. It may be lent."""
        return self._known.get(spelling(entry))

    @cached_property
    def _known(self) -> dict[str, Result]:
        return {spelling(e): result for e, result in {**self.lent, **self.results}.items() if result.scored}

    def difference(self, first: Result, second: Result) -> Difference:
        return tested([contrasted(first, second)])

    @cached_property
    def gaps(self) -> dict[str, Difference]:
        """Each entry against its pool's leader, corrected in the pool. Leaders and controls have none."""
        gaps: dict[str, Difference] = {}
        for pool in self.pools:
            gaps |= against_leader({r.entry: self.difference(r, pool[0]) for r in pool[1:] if not r.control})
        return gaps

    @cached_property
    def over_base(self) -> dict[str, Contrast]:
        """Each wrapped entry minus its base, on the seeds that both have."""
        found = {}
        for result in self.scored:
            base = self.find(result.base or "")
            if not (base and agree(result.runs[0].parts[:-1], base.runs[0].parts)):
                continue
            if not base.stochastic:  # any one of its runs stands for every seed
                found[result.entry] = contrasted(result, base)
            elif seeds := sorted(result.seeds.keys() & base.seeds.keys()):
                found[result.entry] = contrasted(result.at(seeds), base.at(seeds))
        return found

    @cached_property
    def gains(self) -> dict[str, Difference]:
        """The significance test of each `over_base` difference, with Holm's correction."""
        return holm({entry: tested([own]) for entry, own in self.over_base.items()})

    def kept_all(self, entry: str) -> bool:
        """Whether the entry's wrapper changed nothing, so that it scores exactly as its base does."""
        gain = self.gains.get(entry)
        return bool(gain and abs(gain.mean) < 1e-9 and all(run.kept_all for run in self.results[entry].runs))


def contrasted(first: Result, second: Result) -> Contrast:
    """First minus second, with seeds averaged within each class."""
    members = [
        {name: (figure, theirs[name][0], rows) for name, (figure, rows) in ours.items() if name in theirs}
        for member, ours in first.tallies.items()
        for theirs in [second.tallies.get(member, {})]
    ]
    is_paired = members and all(members)
    return statistics.contrast(members) if is_paired else Contrast(first.accuracy - second.accuracy)


def base_among(base: str | None, entries: Iterable[str]) -> str:
    """Find `base` among the entries, however it is spelt; empty if it is not there."""
    return next((entry for entry in entries if base and spelling(entry) == spelling(base)), "")


def newest_runs(records: Iterable[Record], definitions: Definitions) -> dict[str, Record]:
    """Each entry's latest record, which gives its spelling and its current version."""
    by_entry = grouped(records, lambda r: spelling(r.method))
    return {entry: latest(own, definitions) for entry, own in by_entry.items()}


def contests(
    records: Iterable[Record],
    definitions: Definitions = lambda entry: None,
    newest: Mapping[str, Record] | None = None,
) -> list[Contest]:
    """Group the records into contests, in an order that does not depend on the records' order.

    If they are only a part of a board, `newest` is the `newest_runs` of all of it.
    """
    records, definitions, found = list(records), cache(definitions), []
    newest = newest or newest_runs(records, definitions)
    for names, named in grouped(records, lambda r: (r.dataset, r.features, r.aux, r.split)).items():
        for variant, runs in grouped(named, lambda r: (r.experiment, r.protocol)).items():
            label = (runs[0].split or "no split") + bracketed(distinguishing(runs[0], named, _traits))
            entries = sorted(grouped(runs, lambda r: spelling(r.method)).items())
            results = {newest[e].method: _result(own, newest[e], definitions) for e, own in entries}
            found.append(Contest(*names, *variant, label, results))
    return sorted(found, key=_order)


def _order(c: Contest) -> tuple[str | bool, ...]:
    """The standard split is older than the proposed one, and papers print it first."""
    return c.dataset.casefold(), c.dataset, c.features, c.aux, c.split != "SS", c.label, c.experiment


def panels(found: Iterable[Contest]) -> list[list[Contest]]:
    """Group the contests that differ only in their split, to be shown side by side."""
    alike = grouped(found, lambda c: (c.dataset, c.features, c.aux, *c.protocol.offered.items()))
    return list(alike.values())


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


def _traits(record: Record) -> list[str]:
    trials, folds, version, *offers = budget_traits(record.protocol)
    return [f"data {record.experiment[:8]}", version, trials, folds, *offers]


def budget_traits(budget: Protocol) -> list[str]:
    """A phrase for each part of a tuning budget."""
    effort = [counted(budget.trials, "trial"), counted(budget.folds, "fold")]
    offers = (f"{n} {'/'.join(budget.offered.get(n, ['own']))}" for n in ("preprocess", "attributes"))
    return [*effort, f"protocol {budget.version}", *offers]
