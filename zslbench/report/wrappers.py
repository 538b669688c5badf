"""Compares wrappers like for like: on the same bases, with the best plain method among them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from zslbench.identity.keys import spelling
from zslbench.report.contest import Contest
from zslbench.report.overall import Overall
from zslbench.report.result import Pool
from zslbench.report.statistics import Difference, holm
from zslbench.report.versions import agree


@dataclass(frozen=True, eq=False)
class Wrappers:
    """A weak base leaves more to gain, so a wrapper that was not run on the best base is not compared."""

    overall: Overall
    others: Sequence[Contest] = ()  # the board's contests, among which those with imbalanced test classes

    @cached_property
    def entries(self) -> dict[str, dict[str, str]]:
        """Each wrapper's entries, by the `spelling` of their bases."""
        results = self.overall.results
        return {
            wrapper: {spelling(results[entry].base or ""): entry for entry in own}
            for wrapper, own in self.overall.wrapped.items()
        }

    @cached_property
    def plain(self) -> list[str]:
        """The methods without a wrapper, best first. They are the inductive ones, if there are any."""
        pools = ([e for e in self.overall.pool(pool) if not self.overall.results[e].base] for pool in Pool)
        return next(filter(None, pools), [])

    @cached_property
    def best(self) -> str:
        """The best base: of the best plain method and those level with it, the one with the most wrappers.

        It is empty if none of them has a wrapper.
        """
        counts = Counter(base for own in self.entries.values() for base in own)
        wrapped = sorted((e for e in self.plain if counts[spelling(e)]), key=lambda e: -counts[spelling(e)])
        return next(filter(self._is_level, wrapped), "")

    def _is_level(self, method: str) -> bool:
        """Whether its gap to the best is unresolved: overall, or on each dataset if they are too few."""
        pair = [(method, self.plain[0])]
        gaps = [self.overall.difference(pair)]
        if gaps[0].margin is None:
            gaps = [Overall(own).difference(pair) for own in self.overall.datasets.values()]
        return method == self.plain[0] or all(
            g.margin is not None and not (g.clear and g.mean < 0) for g in gaps
        )

    @cached_property
    def compared(self) -> list[str]:
        """The wrappers that have the best base: the inductive ones first, and the larger gain first."""
        found = self.gains([self.best]) if self.best else {}
        return sorted(found, key=lambda name: (self.pool_of(name), -round(found[name].mean, 9), name))

    @property
    def unpaired(self) -> list[str]:
        return [wrapper for wrapper in self.entries if wrapper not in self.compared]

    @cached_property
    def bases(self) -> list[str]:
        """The bases of the mean gain: those that more than half of the compared wrappers have."""
        counts = Counter(base for wrapper in self.compared for base in self.entries[wrapper])
        return [e for e in self.plain if 2 * counts[spelling(e)] > len(self.compared)]

    @cached_property
    def imbalance(self) -> list[Contest]:
        """The contests with imbalanced test classes, each group after the balanced one that it thins.

        That one is left out if it is the only ranked contest, since the overall figure is then its own.
        """
        found: list[Contest] = []
        for balanced in (contest for contest in self.overall.contests if not contest.imbalance):
            thinned = [c for c in self.others if c.imbalance and _origin(c) == _origin(balanced)]
            found += [balanced, *thinned] if thinned and len(self.overall.contests) > 1 else thinned
        return found

    def pool_of(self, wrapper: str) -> Pool:
        return self.overall.results[self.on(wrapper, [self.best])[0]].pool

    def on(self, wrapper: str, bases: Sequence[str]) -> list[str]:
        """The wrapper's entry for each of the bases; empty if it lacks any."""
        entries = [self.entries[wrapper].get(spelling(base), "") for base in bases]
        return entries if all(entries) else []

    def gains(self, bases: Sequence[str], within: Overall | None = None) -> dict[str, Difference]:
        """The mean gain of each wrapper that has all the bases, corrected over these wrappers."""
        within = within or self.overall
        found = {wrapper: self._paired(wrapper, bases, within) for wrapper in self.entries}
        return holm({wrapper: within.gain(entries) for wrapper, entries in found.items() if entries})

    def kept_all(self, wrapper: str, bases: Sequence[str], within: Overall | None = None) -> bool:
        within = within or self.overall
        return all(map(within.kept_all, self._paired(wrapper, bases, within)))

    def _paired(self, wrapper: str, bases: Sequence[str], within: Overall) -> list[str]:
        """The wrapper's entries, if each has a gain `within`, and by the same code as in the ranking."""
        entries, ranked = self.on(wrapper, bases), self.overall.results
        is_paired = all(
            entry in contest.over_base
            and agree(contest.results[entry].runs[0].parts, ranked[entry].runs[0].parts)
            for entry in entries
            for contest in within.contests
        )
        return entries if is_paired else []


def _origin(contest: Contest) -> tuple[object, ...]:
    """What a split shares with its imbalanced forms, such as PS with PS:tail10."""
    split = contest.split.rpartition(":")[0] if contest.imbalance else contest.split
    return contest.dataset, contest.features, contest.aux, contest.protocol, split
