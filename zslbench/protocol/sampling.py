"""Samples hyperparameters from a range or a large grid with Optuna, deterministically given past trials."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from zslbench.api.arrays import named_rng
from zslbench.api.method import Grid

# On validation classes, this start and few candidates came closest to the best of a whole grid.
_FIRST_TRIALS, _CANDIDATES = 5, 6
_ATTEMPTS = 30
_STEP = 0.1  # of a list's length


@dataclass(frozen=True)
class Sampler:
    """Proposes points. Optuna sees positions in the lists of values, so their spacing sets the scale."""

    default: dict[str, Any]
    grids: Sequence[Grid]

    def latin_hypercube(self) -> Iterator[dict[str, Any]]:
        """The first trials: each setting takes a value in each fifth of its list. The grids take turns."""
        count, rng = max(_FIRST_TRIALS, len(self.grids)), named_rng("first trials")
        places = {name: (rng.permutation(count) + 0.5) / count for name in self._lists}
        for turn in range(count):
            number = turn % len(self.grids)
            own = {name: f"{number} {name}" for name in self.grids[number]}
            yield self.default | {
                name: self._lists[key][int(places[key][turn] * len(self._lists[key]))]
                for name, key in own.items()
            }

    def propose(self, tried: Sequence[tuple[dict[str, Any], float]]) -> dict[str, Any] | None:
        """An untried point from TPE, given the tried points and their scores, or None if none is found."""
        with _quiet_optuna() as optuna:
            seed, points = len(tried), [point for point, _ in tried]
            tpe = optuna.samplers.TPESampler(
                n_startup_trials=1, n_ei_candidates=_CANDIDATES, multivariate=True, seed=seed
            )
            study = optuna.create_study(direction="maximize", sampler=tpe)
            for point, mark in tried:
                if params := self._positions(point):
                    own = {name: self._distributions[name] for name in params}
                    study.add_trial(optuna.create_trial(params=params, distributions=own, value=mark))
            for attempt in range(2 * _ATTEMPTS):
                if attempt == _ATTEMPTS:  # the best region is used up
                    study.sampler = optuna.samplers.RandomSampler(seed)
                if (point := self._point(trial := study.ask())) not in points:
                    return point
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return None

    def beside(self, best: dict[str, Any], tried: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
        """An untried neighbour of `best` that differs in one number by a step or half a step, or None."""
        positions = self._positions(best)
        numeric = [key for key in positions if key != "grid" and _are_numbers(self._lists[key])]
        for share, key, sign in product((_STEP, _STEP / 2), numeric, (1, -1)):
            values, name = self._lists[key], key.partition(" ")[2]
            step = sign * max(round(share * len(values)), 1)
            place = min(max(positions[key] + step, 0), len(values) - 1)
            if (point := best | {name: values[place]}) not in tried:
                return point
        return None

    @cached_property
    def _lists(self) -> dict[str, list[Any]]:
        """By Optuna's names for them. Numbers are in order."""
        lists = {
            f"{number} {name}": sorted(values) if _are_numbers(values) else list(values)
            for number, grid in enumerate(self.grids)
            for name, values in grid.items()
        }
        return {"grid": list(range(len(self.grids))), **lists}

    @cached_property
    def _distributions(self) -> dict[str, Any]:
        from optuna.distributions import CategoricalDistribution, IntDistribution

        return {
            name: IntDistribution(0, len(values) - 1)
            if name != "grid" and _are_numbers(values)
            else CategoricalDistribution(range(len(values)))
            for name, values in self._lists.items()
        }

    def _point(self, trial: Any) -> dict[str, Any]:
        def suggest(name: str) -> Any:
            values = self._lists[name]
            if hasattr(self._distributions[name], "choices"):
                return values[trial.suggest_categorical(name, range(len(values)))]
            return values[trial.suggest_int(name, 0, len(values) - 1)]

        number = suggest("grid")
        return self.default | {name: suggest(f"{number} {name}") for name in self.grids[number]}

    def _positions(self, point: dict[str, Any]) -> dict[str, Any]:
        """In the first grid that has the point, or nothing. A default may lie between a list's numbers."""
        for number, grid in enumerate(self.grids):
            keys = {name: f"{number} {name}" for name in grid}
            found = {key: _position(self._lists[key], point[name]) for name, key in keys.items()}
            is_rest_default = all(point[name] == self.default[name] for name in point.keys() - grid.keys())
            if is_rest_default and None not in found.values():
                return {"grid": number, **found}
        return {}


def _position(values: list[Any], value: Any) -> int | None:
    if value in values:
        return values.index(value)
    if _are_numbers([value, *values]) and values[0] < value < values[-1]:
        return min(range(len(values)), key=lambda position: abs(values[position] - value))
    return None


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield optuna
    finally:
        optuna.logging.set_verbosity(verbosity)
