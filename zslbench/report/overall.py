"""Mean figures and significance tests over several contests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from zslbench.report import rivals
from zslbench.report.contest import Contest, contrasted
from zslbench.report.grouping import grouped
from zslbench.report.result import Pool, Result
from zslbench.report.statistics import (
    FEWEST_DATASETS,
    Contrast,
    Difference,
    against_leader,
    blended,
    holm,
    tested,
)
from zslbench.report.versions import agree


@dataclass(frozen=True, eq=False)
class Overall:
    """The mean over contests: first within each dataset, and then over the datasets, which weigh alike."""

    contests: Sequence[Contest]

    @cached_property
    def datasets(self) -> dict[str, list[Contest]]:
        return grouped(self.contests, lambda contest: contest.dataset)

    @property
    def weighting(self) -> str:
        if (count := len(self.datasets)) == 1:
            return "The columns of the one dataset are averaged, and tests are over its classes."
        tests = "are the units of the tests" if count >= FEWEST_DATASETS else "are too few for a test"
        return f"A dataset's columns are averaged. The {count} datasets weigh alike, and {tests}."

    @cached_property
    def results(self) -> dict[str, Result]:
        """The entries that one version has scored in every contest, each with its first result."""
        return {
            first.entry: first
            for first in self.contests[0].scored
            if all(
                (own := contest.results.get(first.entry))
                and own.scored
                and agree(own.runs[0].parts, first.runs[0].parts)
                for contest in self.contests
            )
        }

    @cached_property
    def means(self) -> dict[str, float]:
        """Each entry's overall accuracy."""
        return {entry: fmean(self.by_dataset(entry).values()) for entry in self.results}

    def by_dataset(self, entry: str) -> dict[str, float]:
        """The entry's accuracy on each dataset of which it has every column."""
        found = {name: [c.results.get(entry) for c in own] for name, own in self.datasets.items()}
        complete = {name: own for name, own in found.items() if all(r and r.scored for r in own)}
        return {name: fmean(r.accuracy for r in own if r) for name, own in complete.items()}

    def mean(self, entry: str, figure: Callable[[Result], float | None]) -> float | None:
        """The mean of any figure; None unless every contest has it."""
        means = []
        for own in self.datasets.values():
            results = [r for c in own if (r := c.results.get(entry)) and r.scored]
            if len(values := [v for r in results if (v := figure(r)) is not None]) < len(own):
                return None
            means.append(fmean(values))
        return fmean(means)

    @property
    def pools(self) -> dict[Pool, list[str]]:
        return {pool: entries for pool in Pool if (entries := self.pool(pool))}

    @property
    def first_pool(self) -> list[str]:
        """The inductive entries, if there are any."""
        return next(iter(self.pools.values()), [])

    def pool(self, pool: Pool) -> list[str]:
        """The entries that are ranked together, best first."""
        own = (entry for entry, result in self.results.items() if result.pool == pool)
        return sorted(own, key=lambda entry: rivals.standing(self.results[entry], self.means[entry]))

    @cached_property
    def contenders(self) -> list[str]:
        """The entries that count as rivals, by pool and best first."""
        pools = ({e: [c.results[e] for c in self.contests] for e in pool} for pool in self.pools.values())
        return [entry for pool in pools for entry in rivals.distinct(pool, self.kept_all)]

    @cached_property
    def ranks(self) -> dict[str, str]:
        pools = ([self.results[entry] for entry in pool] for pool in self.pools.values())
        return {
            e: rank for pool in pools for e, rank in rivals.ranks(self.means, pool, self.contenders).items()
        }

    def pooled(self, contrasts: Callable[[Contest], Sequence[Contrast]]) -> Difference:
        """Test the mean of the differences that `contrasts` gives for each contest."""
        return tested([blended([blended(contrasts(c)) for c in own]) for own in self.datasets.values()])

    def difference(self, pairs: Sequence[tuple[str, str]]) -> Difference:
        """First minus second, averaged over these pairs of entries."""
        return self.pooled(lambda c: [contrasted(c.results[a], c.results[b]) for a, b in pairs])

    def gain(self, entry: str) -> Difference:
        return self.pooled(lambda contest: [contest.over_base[entry]])

    @cached_property
    def gaps(self) -> dict[str, Difference]:
        """Each entry against its pool's leader, corrected in the pool. Leaders and controls have none."""
        gaps: dict[str, Difference] = {}
        for pool in self.pools.values():
            others = (entry for entry in pool[1:] if not self.results[entry].control)
            gaps |= against_leader({entry: self.difference([(entry, pool[0])]) for entry in others})
        return gaps

    @cached_property
    def gains(self) -> dict[str, Difference]:
        """Each wrapped entry against its base, corrected over all of them, and sorted by wrapper."""
        entries = (e for e in self.results if all(e in contest.over_base for contest in self.contests))
        return holm({e: self.gain(e) for e in sorted(entries, key=lambda e: (self.results[e].wrapper, e))})

    def kept_all(self, entry: str) -> bool:
        return all(contest.kept_all(entry) for contest in self.contests)
