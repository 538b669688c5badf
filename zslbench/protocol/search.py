"""Hyperparameter search within a budget: a full grid, coordinate search or sampling, by the space's size."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from zslbench.api.method import Grid, Range, points_of
from zslbench.protocol.sampling import Sampler

Point: TypeAlias = dict[str, Any]  # a value for every setting
Line: TypeAlias = tuple[Grid, str]  # the values of one setting in one grid
Marks: TypeAlias = tuple[float, ...]  # one for each aim, such as accuracy and H; higher is better

_CROSSED_SHARE = 0.6  # of the budget
_LARGE = 10  # times the budget; on validation classes, the lines did as well in smaller spaces
_FIRST_FOR_ACCURACY = 20  # fewer trials than this teach a sampler too little to beat the lines


@dataclass
class Search:
    """One part's search. `offered` has the values that every entry gets, which replace the grids' own."""

    default: Point
    grids: Sequence[Grid]
    offered: Grid
    budget: int
    judge: Callable[[list[Point]], list[Marks]]  # gets several at once, so that they can share work
    tried: list[tuple[Point, Marks]] = field(default_factory=list)

    def run(self) -> None:
        # An entry's own default has no head start on the offered choices.
        self.default = self.default | {name: values[0] for name, values in self.offered.items()}
        size = sum(
            math.prod(len(grid[name]) for name in grid.keys() - self.offered.keys()) for grid in self.grids
        )
        self.grids = [{**self.offered, **grid, **self.offered} for grid in self.grids]
        if sum(math.prod(map(len, grid.values())) for grid in self.grids) <= 4 * self.budget:
            every = _distinct([self.default, *(self.default | point for point in points_of(self.grids))])
            if len(every) <= self.budget:
                self.budget = len(every)
                return self._try(every)
        lines: list[Line] = [
            (grid, name) for grid in self.grids for name in _own_settings(grid, self.offered)
        ]
        lines = self._cross(lines) + [(self.grids[0], name) for name in self.offered]
        has_range = any(isinstance(values, Range) for grid in self.grids for values in grid.values())
        if has_range or size >= _LARGE * self.budget >= _LARGE * _FIRST_FOR_ACCURACY:
            return self._sample()
        for aim in range(len(self.tried[0][1])):
            while self._applies(aim) and self._round(lines, aim):
                pass

    def best(self, aim: int = 0) -> int:
        """The index of the best trial for this aim (0 is accuracy, 1 is H). A tie goes to the earlier."""
        return max(range(len(self.tried)), key=lambda index: self.tried[index][1][aim])

    def _applies(self, aim: int) -> bool:
        return aim == 0 or len({marks[aim] for _, marks in self.tried}) > 1

    def _sample(self) -> None:
        """Spread a few trials over the space, let Optuna propose more, and then step around the best.

        A third of those beyond the first 20 go to the second aim.
        """
        later = max(0, self.budget - _FIRST_FOR_ACCURACY) // 3
        sampler = Sampler(self.default, self.grids)
        self._try(_distinct(sampler.latin_hypercube()))
        while (left := self.budget - len(self.tried)) > 0:
            aim, points = int(left <= later and self._applies(1)), [point for point, _ in self.tried]
            is_local = not aim and len(points) >= max(self.budget - later, _FIRST_FOR_ACCURACY) // 2
            point = sampler.beside(points[self.best()], points) if is_local else None
            point = point or sampler.propose([(each, marks[aim]) for each, marks in self.tried])
            if point is None:
                return
            self._try([point])

    def _cross(self, lines: list[Line]) -> list[Line]:
        """Try each offered choice. A preprocessing moves the best value of the first setting, so that is
        searched under each. Returns the lines in the order in which to go on."""
        several = [name for name, values in self.offered.items() if len(values) > 1]
        if not several:
            self._try([self.default])
            return lines
        first, *others = several
        for_others = sum(len(self.offered[name]) - 1 for name in others)
        room = min(int(_CROSSED_SHARE * self.budget), self.budget - for_others)
        more = room // len(self.offered[first]) - 1
        along = _evenly_spaced(self._line(self.default, *lines[0]), more) if lines and more > 0 else []
        for value in self.offered[first]:
            self._try([point | {first: value} for point in (self.default, *along)])
        for name in others:
            self._try([self.tried[self.best()][0] | {name: value} for value in self.offered[name]])
        return [*lines[1:], *lines[:1]] if along else lines

    def _round(self, lines: Sequence[Line], aim: int) -> bool:
        """Vary one setting after another from the best point so far. Returns whether anything was new."""
        before = len(self.tried)
        for done, (grid, name) in enumerate(lines):
            centre = self.tried[self.best(aim)][0]
            share = max(1, (self.budget - len(self.tried)) // (len(lines) - done))
            self._try(_evenly_spaced(self._line(centre, grid, name), share))
        return len(self.tried) > before

    def _line(self, centre: Point, grid: Grid, name: str) -> list[Point]:
        """The grid's untried points that differ from `centre` in this setting alone, as far as it has any."""
        if name not in self.offered:
            centre = self.default | {
                key: _nearest(values, centre[key], self.default[key]) for key, values in grid.items()
            }
        known = [self.default, *(point for point, _ in self.tried)]
        return [point for value in grid[name] if (point := centre | {name: value}) not in known]

    def _try(self, points: Iterable[Point]) -> None:
        known = [point for point, _ in self.tried]
        if fresh := [point for point in points if point not in known][: self.budget - len(known)]:
            self.tried += zip(fresh, self.judge(fresh), strict=True)


def _own_settings(grid: Grid, offered: Mapping[str, Any]) -> list[str]:
    """The grid's settings that vary and are not offered, or else its first, so that the grid is tried."""
    own = [name for name in grid if name not in offered]
    return [name for name in own if len(grid[name]) > 1] or own[:1]


def _nearest(values: Sequence[Any], *wanted: Any) -> Any:
    return next((value for value in wanted if value in values), values[len(values) // 2])


def _evenly_spaced(points: list[Point], count: int) -> list[Point]:
    """At most `count` of them, evenly spaced."""
    count = min(count, len(points))
    return [points[int((step + 0.5) * len(points) / count)] for step in range(count)]


def _distinct(points: Iterable[Point]) -> list[Point]:
    return list({tuple(point.values()): point for point in points}.values())
