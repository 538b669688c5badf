"""`zslbench.compare` and `zslbench.load_dataset`."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from zslbench.api.dataset import Dataset
from zslbench.api.errors import InputError, find_name
from zslbench.catalog.catalog import Catalog, DatasetChoice, EntryChoice, PathLike, data_root
from zslbench.catalog.caveats import with_caveats
from zslbench.engine.cases import Choices, listed
from zslbench.engine.device import DEVICES, resolve_device
from zslbench.engine.plan import Run, fetch_first, plan, shard_of
from zslbench.engine.progress import late_notices
from zslbench.engine.runner import Runner
from zslbench.engine.scheduler import Resources, execute
from zslbench.records.schema import Record
from zslbench.records.store import Store
from zslbench.report.run_table import COLUMNS, to_frame

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class Comparison(Choices):
    """The options of `zslbench.compare` and `zslbench compare`, and the code that runs them."""

    plugins: Sequence[PathLike] = ()
    registry: PathLike | None = None
    jobs: int | None = None
    scheduler: str | None = None
    shard: str | None = None
    timeout: float | None = None
    out: PathLike | None = None
    progress: bool = True
    rerun: bool = False
    metrics: Sequence[str] = ()
    spreads: bool = False  # as in `Resources`

    @cached_property
    def catalog(self) -> Catalog:
        # With a scheduler, the GPUs may all be on other machines.
        device = "auto" if self.scheduler and self.device != "cpu" else self.device
        return Catalog.load(self.registry, self.plugins, resolve_device(device))

    def check_device(self) -> None:
        """Refuse a GPU that this machine lacks, before any worker starts."""
        if find_name("device", self.device, DEVICES) == "cuda" and not self.scheduler:
            resolve_device("cuda")

    def runs(self, unfetched: Mapping[str, str] = {}) -> list[Run]:
        self.check_device()
        with late_notices(self.progress):
            runs = plan(self.catalog, self, unfetched)
        return shard_of(runs, self.shard) if self.shard else runs

    def runner(self) -> Runner:
        return Runner(None if self.out is None else Store(self.out), self.timeout, self.rerun)

    def records(self) -> list[Record]:
        resources = Resources(self.jobs, self.scheduler, self.timeout, self.spreads)
        plugins = [self.catalog.plugin("metric", name) for name in self.metrics]
        if taken := [plugin.name for plugin in plugins if plugin.name in COLUMNS]:
            raise InputError(f"Every run has a column {taken[0]} already. Give the metric another name.")
        with redirect_stdout(sys.stderr):  # standard output is for the results
            unfetched = fetch_first(self.catalog, self)
        runs, runner = self.runs(unfetched), self.runner()
        metrics = {plugin.name: plugin.factory for plugin in plugins}
        records = [
            with_caveats(each, self.catalog) for each in execute(runs, runner, resources, self.progress)
        ]
        if not metrics:
            return records
        from zslbench.engine.measuring import measured

        with redirect_stdout(sys.stderr):
            return [measured(record, run, runner, metrics) for record, run in zip(records, runs, strict=True)]


def compare(
    methods: EntryChoice | list[EntryChoice] | None = None,
    datasets: DatasetChoice | Sequence[DatasetChoice] | None = None,
    *,
    data: PathLike | None = None,
    features: str | Sequence[str] | None = None,
    splits: str | Sequence[str] | None = None,
    aux: str | Sequence[str] | None = None,
    seeds: int | None = None,
    trials: int | None = None,
    folds: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    suite: str | None = None,
    plugins: PathLike | Sequence[PathLike] | None = None,
    registry: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    timeout: float | None = None,
    device: str = "cpu",
    out: PathLike | None = None,
    progress: bool = True,
    rerun: bool = False,
    metrics: str | Sequence[str] | None = None,
) -> "DataFrame":
    """Tune, fit and score every method on every split, and return a row per run.

    The arguments are those of `zslbench compare`. A method may also be a Method class (tuned), an instance
    (used as it is), a scikit-learn regressor, or a tuple of a method and its wrappers, as in
    `[Mine, (Mine, "ias")]`. A dataset may be a Dataset. Records are stored only if `out` is given. Without
    `jobs` or `timeout`, it all runs in this process.
    """
    # A tuple is one wrapped entry here, so only a list is several methods.
    entries = [methods] if isinstance(methods, tuple) else listed(methods)
    comparison = Comparison(
        data=data, datasets=listed(datasets), methods=entries, splits=listed(splits),
        features=listed(features), aux=listed(aux), seeds=seeds, trials=trials, folds=folds,
        preprocess=listed(preprocess), attributes=listed(attributes), suite=suite, device=device,
        plugins=listed(plugins), registry=registry, jobs=jobs, scheduler=scheduler, shard=shard,
        timeout=timeout, out=out, progress=progress, rerun=rerun, metrics=listed(metrics),
    )  # fmt: skip
    return to_frame(comparison.records())


def load_dataset(
    name: DatasetChoice,
    *,
    data: PathLike | None = None,
    features: str | None = None,
    plugins: PathLike | Sequence[PathLike] | None = None,
    registry: PathLike | None = None,
) -> Dataset:
    """The dataset that `--dataset NAME` or `--dataset FOLDER` would load."""
    return Catalog.load(registry, listed(plugins)).dataset(name, data_root(data), features)
