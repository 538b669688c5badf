"""Paired significance tests over classes or over datasets, and corrections for multiple tests."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum, sqrt
from statistics import StatisticsError, correlation, fmean, stdev
from typing import TypeAlias, TypeVar

from zslbench.report.student import critical_t, two_sided_p

ALPHA = 0.05
FEWEST_DATASETS = 5  # for a test over datasets: with fewer, it would rest on the normal law alone
_Z = 1.959964  # the normal quantile of a 95% interval
_NOISE = 1e-9  # in points of accuracy: anything smaller is rounding error

Key = TypeVar("Key")
# For each class of one split: two entries' accuracies in percent, and the number of test rows.
Scores: TypeAlias = Mapping[str, tuple[float, float, int]]


@dataclass(frozen=True)
class Difference:
    """A mean paired difference, in points."""

    mean: float
    margin: float | None  # half the 95% interval; None with too few classes or datasets
    p: float  # two-sided, and corrected if it is one of a family
    image_margin: float | None = field(default=None, compare=False)  # the same for these classes only
    own_p: float = field(default=1.0, compare=False)  # never corrected, so no other entry moves it

    @property
    def clear(self) -> bool:
        """Whether the difference is significant."""
        return self.p < ALPHA

    @property
    def nil(self) -> bool:
        """Whether no class differs, as when a wrapper changed nothing."""
        return self.margin == 0 and abs(self.mean) < _NOISE


@dataclass(frozen=True)
class Contrast:
    """The input of a test: a mean difference on one dataset, and each class's contribution, if known."""

    mean: float
    shares: Mapping[str, float] = field(default_factory=dict)  # of the mean; they sum to 1
    terms: Mapping[str, float] = field(default_factory=dict)  # their squares sum to its variance over classes
    noise: Mapping[str, float] = field(default_factory=dict)  # the same for its variance over test rows


def contrast(members: Sequence[Scores]) -> Contrast:
    """First minus second: the mean over each member's classes, and then over the members."""
    shares, sums, noise = (defaultdict[str, float](float) for _ in range(3))
    for scores in members:
        share = 1 / (len(scores) * len(members))
        for name, (ours, theirs, rows) in scores.items():
            shares[name] += share
            sums[name] += share * (ours - theirs)
            # Records do not pair the rows. A recurring class has the same rows, so its errors add in full.
            noise[name] += share * sqrt((ours * (100 - ours) + theirs * (100 - theirs)) / max(rows - 1, 1))
    mean = fsum(sums.values())
    if len(shares) < 2:
        return Contrast(mean)
    if are_linked_pairs(members):
        terms = _jackknife(members, list(shares))
    else:
        terms = {name: (sums[name] - share * mean) / sqrt(1 - share) for name, share in shares.items()}
    return Contrast(mean, shares, terms, noise) if terms else Contrast(mean)


def are_linked_pairs(members: Sequence[Mapping[str, object]]) -> bool:
    """Whether each member has two classes, and classes recur. Then a class sways its partner's score."""
    return all(len(own) == 2 for own in members) and len(set().union(*members)) < 2 * len(members)


def _jackknife(members: Sequence[Scores], names: Sequence[str]) -> dict[str, float]:
    """Leaves out each class in turn, with every member that has it. Empty if that leaves too little."""
    figures = [fmean([ours - theirs for ours, theirs, _ in scores.values()]) for scores in members]
    rest = {
        name: [figure for figure, scores in zip(figures, members, strict=True) if name not in scores]
        for name in names
    }
    if not all(rest.values()):
        return {}
    without = {name: fmean(left) for name, left in rest.items()}
    centre, scale = fmean(without.values()), sqrt(1 - 1 / len(names))
    return {name: scale * (centre - value) for name, value in without.items()}


def blended(contrasts: Sequence[Contrast]) -> Contrast:
    """The mean of several differences on one dataset. A class that is in several of them is one unit."""
    mean = fmean([each.mean for each in contrasts])
    if not all(each.terms for each in contrasts):
        return Contrast(mean)

    def merged(parts: Callable[[Contrast], Mapping[str, float]]) -> dict[str, float]:
        total = defaultdict[str, float](float)
        for each in contrasts:
            for name, value in parts(each).items():
                total[name] += value / len(contrasts)
        return total

    return Contrast(mean, merged(lambda c: c.shares), merged(lambda c: c.terms), merged(lambda c: c.noise))


def tested(datasets: Sequence[Contrast]) -> Difference:
    """A paired t test: over the classes of one dataset, or else over the datasets, which weigh alike."""
    mean, count = fmean([own.mean for own in datasets]), len(datasets)
    # Where no class differs, the rows' errors are taken to be the same ones.
    differing = [own for own in datasets if abs(own.mean) + sqrt(_squares(own.terms)) >= _NOISE]
    known = all(own.terms for own in datasets)
    image_margin = _Z * sqrt(fsum(_squares(own.noise) for own in differing)) / count if known else None
    if known and not differing:
        error = freedom = 0.0
    elif known and count == 1:
        error, freedom = sqrt(_squares(datasets[0].terms)), 1 / _squares(datasets[0].shares) - 1
    elif count >= FEWEST_DATASETS:
        error, freedom = stdev([own.mean for own in datasets]) / sqrt(count), count - 1
    else:
        return Difference(mean, None, 1.0)
    if error < _NOISE:
        p = float(abs(mean) < _NOISE)
        return Difference(mean, 0.0, p, image_margin, p)
    p = two_sided_p(mean / error, freedom)
    return Difference(mean, error * critical_t(ALPHA, freedom), p, image_margin, p)


def against_strongest(differences: Mapping[Key, Difference]) -> tuple[Key, Difference]:
    """Of an entry's differences to its rivals, the least. It is a gain only if each of them is one.

    A loss gets Bonferroni's correction, since luck also picks that rival.
    """
    rival = min(differences, key=lambda key: round(differences[key].mean, 9))
    least, every = differences[rival], differences.values()
    p = max(each.p for each in every) if least.mean > 0 else min(1.0, least.p * len(every))
    return rival, replace(least, p=p)


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's coefficient; None if either side has no order."""

    def places(figures: Sequence[float]) -> list[int]:
        return [sum((a - b > _NOISE) - (b - a > _NOISE) for b in figures) for a in figures]

    try:
        return correlation(places(first), places(second))
    except StatisticsError:
        return None


def _squares(values: Mapping[str, float]) -> float:
    return fsum([value * value for value in values.values()])


def holm(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """The same differences with p-values corrected over the family. The intervals stay as they are."""
    return _step_down(family, lambda left: left)


def against_leader(gaps: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """Holm's correction, made stricter since luck also picks the leader. Simulated, not proved.

    Each entry still in the running counts as tested, on one side, against each that could have led.
    """
    contenders = 1 + sum(p >= ALPHA for p in _live(gaps).values())
    return _step_down(gaps, lambda left: max(left, (left + 1) * contenders / 2))


def _identity(each: Difference) -> tuple[float, float]:
    return round(each.mean, 8), round(each.margin or 0, 8)


def _live(family: Mapping[Key, Difference]) -> dict[tuple[float, float], float]:
    """The p-values to correct for. Zero and untested differences are left out, and copies count once."""
    return {_identity(each): each.p for each in family.values() if each.margin is not None and not each.nil}


def _step_down(family: Mapping[Key, Difference], tests: Callable[[int], float]) -> dict[Key, Difference]:
    live, corrected, highest = _live(family), {}, 0.0
    for passed, key in enumerate(sorted(live, key=live.__getitem__)):
        corrected[key] = highest = max(highest, min(1.0, tests(len(live) - passed) * live[key]))
    return {
        key: each if each.margin is None else replace(each, p=corrected.get(_identity(each), 1.0))
        for key, each in family.items()
    }
