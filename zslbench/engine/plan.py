"""From the user's choices to the list of runs. Bad input is found here, before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from zslbench.api.dataset import FetchRequest
from zslbench.api.errors import InputError, find_name, log
from zslbench.api.names import printable
from zslbench.catalog.catalog import Catalog, data_root
from zslbench.catalog.entries import Entry, PartSpace
from zslbench.catalog.offers import offered
from zslbench.catalog.registry import Block, Suite
from zslbench.engine.cases import Case, Cases, Choices
from zslbench.identity.keys import run_key, tuning_key
from zslbench.protocol.problem import Problem
from zslbench.protocol.tuning import DEFAULT_FOLDS, DEFAULT_TRIALS, PROTOCOL_VERSION
from zslbench.records.schema import Protocol, Subject

DEFAULT_SUITE = "default"
_LIMITS = {"seeds": 1000, "trials": 100_000, "folds": 100}
_OF_BLOCK = ("splits", "features", "aux")
_OF_SUITE = ("seeds", "trials", "folds", "preprocess", "attributes")  # a block may override them


@dataclass(frozen=True, eq=False)
class Run:
    case: Case
    entry: Entry
    protocol: Protocol
    seed: int

    @property
    def failure(self) -> str:
        return self.case.failure or self.entry.failure

    @property
    def problem(self) -> Problem:
        if self.case.problem is None:
            raise InputError(self.case.failure)
        return self.case.problem

    @property
    def twin_warnings(self) -> list[str]:
        return self.case.problem.twin_warnings if self.case.problem else []

    def tuning_key(self, spaces: Sequence[PartSpace]) -> str:
        """The cache key for tuning these parts. Seeds, and entries that begin alike, share it."""
        tokens = [space.token for space in spaces]
        data = self.case.balanced or self.case.subject.fingerprint
        return tuning_key(data, self.protocol, tokens, bool(self.twin_warnings))

    @cached_property
    def key(self) -> str:
        tuned, data = self.tuning_key(self.entry.spaces), self.case.subject
        return run_key(tuned, data.experiment, self.entry.label, data.aux, data.split, self.seed)

    @property
    def group(self) -> str:
        """A key for the runs of one base method on one case. They share a worker, and so its cached fits."""
        return self.tuning_key(self.entry.spaces[:1])


def plan(catalog: Catalog, choices: Choices, unfetched: Mapping[str, str] = {}) -> list[Run]:
    suite = _suite(catalog, choices)
    blocks = [(block, [*map(catalog.entry, block.methods)]) for block in _blocks(catalog, suite, choices)]
    if not any(entry.failure for _, entries in blocks for entry in entries):
        broken = [item for item in catalog.discovery.broken if item.by_user]
        blocks[0][1].extend(
            Entry(Path(item.origin).name, None, (), f"failed to load: {item.reason}") for item in broken
        )
    cases, runs = Cases(catalog, unfetched), {}
    for block, entries in blocks:
        protocol = protocol_of(block)
        for case in cases.of(block, protocol.folds):
            on = case.subject
            for entry, seed in product(entries, range(block.seeds or 1)):
                run = Run(case, entry, protocol, seed)
                runs[run.key, on.dataset, on.features, on.member, entry.label] = run
    _warn_of_copies([run.case.subject for run in runs.values()])
    return list(runs.values())


def warn_of_twins_in(runs: Sequence[Run]) -> None:
    found = ((run.case.subject, warning) for run in runs for warning in run.twin_warnings)
    for line in dict.fromkeys(f"{on.dataset} with {on.aux}: {warning}." for on, warning in found):
        log.warning("%s", printable(line))


def fetch_first(catalog: Catalog, choices: Choices) -> dict[str, str]:
    """Run the fetchers of a suite that has `fetch_first`. Returns the message of each dataset that failed."""
    suite = _suite(catalog, choices)
    chosen = {name.casefold() for name in choices.datasets if isinstance(name, str)}
    blocks = [b for b in suite.runs if not choices.datasets or chosen & set(map(str.casefold, b.datasets))]
    names = tuple(name for block in blocks for name in block.fetch) if suite.fetch_first else ()
    failures = catalog.fetch(FetchRequest(names, data_root(choices.data), None), needs_all=False)
    return {
        dataset.casefold(): failures[name.casefold()]
        for block in blocks
        for name, dataset in product(block.fetch, block.datasets)
        if name.casefold() in failures
    }


def _suite(catalog: Catalog, choices: Choices) -> Suite:
    """The suite, without its examples if the user chose the data, the entries or the class information."""
    suites = catalog.registry.suites
    suite = suites[find_name("suite", choices.suite or DEFAULT_SUITE, suites)]
    if choices.datasets or choices.methods or choices.aux:
        return suite.model_copy(update={"runs": [block for block in suite.runs if not block.example]})
    return suite


def _warn_of_copies(subjects: Sequence[Subject]) -> None:
    names: dict[str, dict[str, None]] = {}
    for subject in subjects:
        names.setdefault(subject.experiment, {})[f"{subject.dataset} ({subject.features})"] = None
    for copies in {" and ".join(each) for each in names.values() if len(each) > 1}:
        log.warning("%s are the same data, so a board will show them as one.", copies)


def protocol_of(choices: Choices) -> Protocol:
    _check_counts(trials=choices.trials, folds=choices.folds)
    protocol = Protocol(
        version=PROTOCOL_VERSION,
        trials=choices.trials or DEFAULT_TRIALS,
        folds=choices.folds or DEFAULT_FOLDS,
        preprocess=offered("preprocess", choices.preprocess),
        attributes=offered("attributes", choices.attributes),
    )
    if protocol.trials < (needed := 1 + sum(len(values) - 1 for values in protocol.offered.values())):
        log.warning("It takes %d trials to try each offered choice once, so some are left out.", needed)
    return protocol


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not 1 <= count <= _LIMITS[name]:
            raise InputError(f"{name} must be from 1 to {_LIMITS[name]:,}, not {count:,}.")


def shard_of(runs: Sequence[Run], shard: str) -> list[Run]:
    """Shard `I/N`. Shard 0 is shard N, so a job array may count from 0 or from 1.

    Groups are dealt in the plan's order, which unlike their keys is the same whatever a node holds.
    """
    index, _, count = shard.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(count) >= max(1, int(index))):
        raise InputError(f"--shard takes I/N with I at most N, such as 2/8, not {shard!r}.")
    groups = set([*dict.fromkeys(run.group for run in runs)][(int(index) - 1) % int(count) :: int(count)])
    return [run for run in runs if run.group in groups]


def _blocks(catalog: Catalog, suite: Suite, choices: Choices) -> list[Choices]:
    """The suite's blocks under the user's choices. A dataset or method in the suite selects its blocks."""
    _check_counts(seeds=choices.seeds, trials=choices.trials, folds=choices.folds)
    own = [plugin.name for plugin in catalog.discovery.plugins["method"].values() if plugin.by_user]
    blocks = []
    for block in suite.runs:
        given = {name: getattr(choices, name) or getattr(block, name) for name in _OF_BLOCK + _OF_SUITE}
        given |= {name: given[name] or getattr(suite, name) for name in _OF_SUITE}
        given |= {key: _selected(getattr(choices, key), block, suite, key) for key in ("datasets", "methods")}
        given["methods"] += [] if choices.suite or choices.methods or block.example else own
        merged = replace(choices, **given)
        _check_counts(seeds=merged.seeds)
        if merged.datasets and merged.methods:
            blocks.append(merged)
    if not blocks:
        raise InputError(
            "Nothing to run: no part of the suite has both a chosen dataset and a chosen method."
        )
    return blocks


def _selected(chosen: Sequence[Any], block: Block, suite: Suite, key: str) -> list[Any]:
    def lists(where: Block, item: Any) -> bool:
        return isinstance(item, str) and item.casefold() in map(str.casefold, getattr(where, key))

    if not chosen:
        return list(getattr(block, key))
    return [
        item for item in chosen if lists(block, item) or not any(lists(other, item) for other in suite.runs)
    ]
