"""Public datasets by name: each has a fetcher that makes it from pinned files, and a loader."""

from collections.abc import Callable

from zslbench.api import Dataset, DatasetRequest, FetchRequest, hookimpl
from zslbench_plugins.datasets.recipes import banking77, cifar100, clinc150, cub_resnet

_PUBLIC_SETS = {"clinc150": clinc150, "banking77": banking77, "cifar100": cifar100, "cub-resnet": cub_resnet}


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return {name: module.load for name, module in _PUBLIC_SETS.items()}


@hookimpl
def zslbench_fetchers() -> dict[str, Callable[[FetchRequest], None]]:
    return {name: module.fetch for name, module in _PUBLIC_SETS.items()}
