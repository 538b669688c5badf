"""One entry's records on one split, averaged over seeds and over the members of a split family."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from statistics import fmean, stdev

from zslbench.identity.keys import spelling
from zslbench.records.schema import Record
from zslbench.report.grouping import grouped
from zslbench.report.run_table import Reader


class Pool(IntEnum):
    """Entries that saw different rows are ranked apart, in this order."""

    INDUCTIVE = 0
    TRANSDUCTIVE = 1
    FEW_SHOT = 2
    TRANSDUCTIVE_FEW_SHOT = 3

    @property
    def words(self) -> str:
        return self.name.lower().replace("_shot", "-shot").replace("_", " ")


def class_accuracies(record: Record) -> dict[str, float]:
    tallies = zip(record.classes, record.hits, record.counts, strict=True)
    return {name: 100 * hits / count for name, hits, count in tallies if count}


def _means(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The mean of the values that share a name."""
    return {name: fmean(value for _, value in own) for name, own in grouped(pairs, lambda p: p[0]).items()}


@dataclass(frozen=True, eq=False)
class Result:
    """An entry's runs and their mean figures, which exist only if it is `scored`."""

    entry: str
    records: list[Record]  # one per seed and member
    older: bool = False  # the entry's code or settings have changed since
    set_aside: int = 0  # runs of other code or settings that would have added a seed or a member
    other_method: str = ""  # the plugins that made it, if the entry has since been given to others
    control: bool = False  # it explains another entry, and is no rival
    by_harmonic: bool = False  # its `accuracy` is the H of a base-to-new split

    @cached_property
    def seeds(self) -> dict[int, list[Record]]:
        """The runs by seed, for the seeds in which every member of the family finished."""
        finished = (r for r in self.records if r.status == "ok" and r.accuracy is not None)
        by_seed = grouped(finished, lambda record: record.seed)
        return {seed: runs for seed, runs in by_seed.items() if len(runs) >= runs[0].members}

    @cached_property
    def runs(self) -> list[Record]:
        return [record for runs in self.seeds.values() for record in runs]

    @property
    def scored(self) -> bool:
        return bool(self.seeds)

    @property
    def state(self) -> str:
        """The word that tables show when there is no figure."""
        statuses = {record.status for record in self.records}
        return next((status for status in ("failed", "n/a") if status in statuses), "incomplete")

    @property
    def base(self) -> str | None:
        return next((record.base for record in self.records if record.base), None)

    @property
    def wrapper(self) -> str:
        """What the entry adds to its base, such as "+ias"."""
        entry, base = spelling(self.entry), spelling(self.base or "")
        if entry.startswith(base + "+"):
            return entry.removeprefix(base)
        return "+" + next((record.parts[-1].name for record in self.records if record.parts), entry)

    @cached_property
    def sees(self) -> set[str]:
        return {what for record in self.records for what in record.sees}

    @cached_property
    def assumptions(self) -> set[str]:
        return {part.assumes for record in self.runs for part in record.parts if part.assumes}

    @cached_property
    def compact(self) -> bool:
        return any(part.compact for record in self.runs for part in record.parts)

    @property
    def transductive(self) -> bool:
        return "test rows" in self.sees

    @property
    def pool(self) -> Pool:
        return Pool(self.transductive + 2 * ("examples" in self.sees))

    @property
    def stochastic(self) -> bool:
        return any(record.stochastic for record in self.runs)

    def ranked_figure(self, record: Record) -> float:
        new, base = record.accuracy or 0.0, record.base_accuracy or 0.0
        return 2 * base * new / (base + new) if self.by_harmonic and new else new

    @cached_property
    def accuracy(self) -> float:
        return fmean(map(self.ranked_figure, self.runs))

    @property
    def accuracy_per_image(self) -> float | None:
        return self.mean(lambda record: record.accuracy_per_image)

    @property
    def spread(self) -> float | None:
        return self.spread_of(self.ranked_figure)

    def spread_of(self, figure: Reader) -> float | None:
        """The standard deviation over seeds; None if there is one seed, or the seed plays no part."""
        if len(self.seeds) < 2 or not self.stochastic or self.mean(figure) is None:
            return None
        return stdev(fmean(figure(record) or 0.0 for record in runs) for runs in self.seeds.values())

    @cached_property
    def by_class(self) -> dict[str, float]:
        return _means(pair for record in self.runs for pair in class_accuracies(record).items())

    @cached_property
    def tallies(self) -> dict[str, dict[str, tuple[float, int]]]:
        """By member and class: the accuracy, averaged over seeds, and the number of test rows.

        It is empty for H, since records do not hold the base classes' hits.
        """
        found = {}
        for member, runs in grouped([] if self.by_harmonic else self.runs, lambda run: run.member).items():
            rows = {name: n for run in runs for name, n in zip(run.classes, run.counts, strict=True) if n}
            figures = _means(pair for run in runs for pair in class_accuracies(run).items())
            found[member] = {name: (figure, rows[name]) for name, figure in figures.items()}
        return found

    @cached_property
    def by_member(self) -> dict[str, float]:
        return _means((record.member, record.accuracy or 0.0) for record in self.runs)

    def mean(self, figure: Reader) -> float | None:
        """A figure's mean over the runs; None unless each of them has it."""
        values = [value for record in self.runs if (value := figure(record)) is not None]
        return fmean(values) if values and len(values) == len(self.runs) else None

    def seconds(self, time: Callable[[Record], float]) -> float:
        """The mean time per member for the slowest seed, since the others reuse its cached work."""
        return max(fmean(map(time, runs)) for runs in self.seeds.values())

    def at(self, seeds: Iterable[int]) -> "Result":
        """The result of these seeds alone."""
        return replace(self, records=[record for seed in seeds for record in self.seeds[seed]])
