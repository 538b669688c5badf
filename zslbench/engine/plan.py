"""From the user's choices to the list of runs. Bad input is found here, before any work."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from zslbench.api.arrays import digest
from zslbench.api.dataset import Dataset
from zslbench.api.errors import InputError, find_name
from zslbench.api.memo import Memo
from zslbench.catalog.catalog import DEFAULT_AUX, Catalog, DatasetChoice, EntryChoice, PluginFailure
from zslbench.catalog.entries import Entry
from zslbench.catalog.registry import Block, Suite
from zslbench.protocol.problem import Problem
from zslbench.protocol.splits import default_splits, has_split, split_members
from zslbench.protocol.tuning import DEFAULT_FOLDS, DEFAULT_TRIALS, PROTOCOL_VERSION
from zslbench.records.schema import Protocol

DEFAULT_SUITE = "default"
_LIMITS = {"seeds": 1000, "trials": 100_000, "folds": 100}

log = logging.getLogger("zslbench")


@dataclass(frozen=True)
class Choices:
    """What to compare. What is left empty comes from the suite."""

    root: Path
    datasets: Sequence[DatasetChoice] = ()
    methods: Sequence[EntryChoice] = ()
    splits: Sequence[str] = ()
    features: str | None = None
    aux: str | None = None
    seeds: int | None = None
    trials: int | None = None
    folds: int | None = None
    suite: str | None = None
    device: str = "cpu"


@dataclass(frozen=True, eq=False)
class Case:
    """One member of a split, with the fields that describe it in a record."""

    problem: Problem | None  # None if a dataset or auxiliary plugin failed
    fields: dict[str, Any]
    failure: str = ""


@dataclass(frozen=True, eq=False)
class Run:
    case: Case
    entry: Entry
    protocol: Protocol
    seed: int

    @property
    def failure(self) -> str:
        return self.case.failure or self.entry.failure

    def tuning_key(self, depth: int) -> str:
        """Shared by every seed, and by every entry that begins with the same `depth` stages."""
        stages = [stage.token for stage in self.entry.stages[:depth]]
        return digest(self.case.fields["fingerprint"], self.protocol.model_dump_json(), *stages)

    @cached_property
    def key(self) -> str:
        names = [
            "".join(self.entry.label.split()).casefold(),
            self.case.fields["aux"],
            self.case.fields["split"],
        ]
        return digest(
            self.tuning_key(len(self.entry.stages)), self.case.fields["experiment"], *names, self.seed
        )

    @property
    def group(self) -> str:
        """Runs of one base on one case. They stay on one worker, to share its tuning and its fits."""
        return self.tuning_key(1)


def plan(catalog: Catalog, choices: Choices) -> list[Run]:
    suites = catalog.registry.suites
    suite = suites[find_name("suite", choices.suite or DEFAULT_SUITE, suites)]
    blocks = [
        (block, [catalog.entry(method) for method in block.methods])
        for block in _blocks(catalog, suite, choices)
    ]
    if not any(entry.failure for _, entries in blocks for entry in entries):
        broken = [item for item in catalog.discovery.broken if item.by_user]
        blocks[0][1].extend(
            Entry(Path(item.origin).name, None, (), f"failed to load: {item.reason}") for item in broken
        )
    cases, runs = _Cases(catalog), {}
    for block, entries in blocks:
        protocol = protocol_of(block.trials, block.folds)
        for case in cases.of(block):
            for run in (
                Run(case, entry, protocol, seed) for entry in entries for seed in range(block.seeds or 1)
            ):
                runs[run.key, case.fields["dataset"], case.fields["member"], run.entry.label] = run
    return list(runs.values())


def protocol_of(trials: int | None, folds: int | None) -> Protocol:
    _check_counts(trials=trials, folds=folds)
    return Protocol(version=PROTOCOL_VERSION, trials=trials or DEFAULT_TRIALS, folds=folds or DEFAULT_FOLDS)


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not 1 <= count <= _LIMITS[name]:
            raise InputError(f"{name} must be from 1 to {_LIMITS[name]:,}, not {count:,}.")


def shard_of(runs: Sequence[Run], shard: str) -> list[Run]:
    """Shard `I/N`. Shard 0 is shard N, so a job array may count from 0 or from 1."""
    index, _, count = shard.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(count) >= max(1, int(index))):
        raise InputError(f"--shard takes I/N with I at most N, such as 2/8, not {shard!r}.")
    groups = set(sorted({run.group for run in runs})[(int(index) - 1) % int(count) :: int(count)])
    return [run for run in runs if run.group in groups]


def _blocks(catalog: Catalog, suite: Suite, choices: Choices) -> list[Choices]:
    """The suite's blocks under the user's choices. A dataset or method in the suite selects its blocks."""
    _check_counts(seeds=choices.seeds, trials=choices.trials, folds=choices.folds)
    own = [plugin.name for plugin in catalog.discovery.plugins["method"].values() if plugin.by_user]
    blocks = []
    for block in suite.runs:
        merged = replace(
            choices,
            datasets=_selected(choices.datasets, block, suite, "datasets"),
            methods=_selected(choices.methods, block, suite, "methods")
            + ([] if choices.suite or choices.methods else own),
            splits=choices.splits or block.splits,
            features=choices.features or block.features,
            aux=choices.aux or block.aux,
            seeds=choices.seeds or block.seeds or suite.seeds,
            trials=choices.trials or block.trials or suite.trials,
            folds=choices.folds or block.folds or suite.folds,
        )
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


@dataclass
class _Cases:
    """Builds cases, loading each dataset once."""

    catalog: Catalog
    memo: Memo = field(default_factory=Memo)
    loaded: dict[tuple[DatasetChoice, str | None], Dataset] = field(default_factory=dict)

    def of(self, block: Choices) -> list[Case]:
        cases: list[Case] = []
        lacking: dict[str, list[Dataset]] = {name: [] for name in block.splits}
        for choice in block.datasets:
            try:
                dataset = self._dataset(choice, block)
                for name in block.splits or default_splits(dataset):
                    if has_split(dataset, name):
                        cases += self._members(dataset, name, block)
                    else:
                        lacking[name].append(dataset)
            except PluginFailure as failure:
                cases.append(_failed_case(choice, block, str(failure)))
        for name, datasets in lacking.items():
            if len(datasets) == len(block.datasets):
                split_members(datasets[0], name)  # raises, with near matches
            for dataset in datasets:
                log.warning("%s has no split %s.", dataset.name, name)
        return cases

    def _dataset(self, choice: DatasetChoice, block: Choices) -> Dataset:
        if (choice, block.features) not in self.loaded:
            self.loaded[choice, block.features] = self.catalog.dataset(choice, block.root, block.features)
        return self.loaded[choice, block.features]

    def _members(self, dataset: Dataset, name: str, block: Choices) -> list[Case]:
        aux = self.catalog.aux_label(dataset, block.aux or DEFAULT_AUX)
        information = self.catalog.information(dataset, aux)
        problems = [
            Problem.of(dataset, split, information, block.device, self.memo)
            for split in split_members(dataset, name)
        ]
        shared = {
            "dataset": dataset.name,
            "features": dataset.features_name,
            "aux": aux,
            "members": len(problems),
            "experiment": digest(*(problem.fingerprint for problem in problems)),
            "demo": dataset.demo,
        }
        provenance = {
            **dataset.provenance,
            **({"class information": information.note} if information.note else {}),
        }
        return [
            Case(
                problem,
                shared
                | {
                    "split": problem.split.name,
                    "member": problem.split.member,
                    "fingerprint": problem.fingerprint,
                }
                | {"provenance": {**provenance, **problem.split.notes}},
            )
            for problem in problems
        ]


def _failed_case(choice: DatasetChoice, block: Choices, failure: str) -> Case:
    name = choice.name if isinstance(choice, Dataset) else str(choice)
    described = {
        "dataset": name,
        "features": block.features or "",
        "split": "",
        "aux": block.aux or DEFAULT_AUX,
    }
    return Case(
        None, described | {"member": "", "fingerprint": digest(name), "experiment": digest(name)}, failure
    )
