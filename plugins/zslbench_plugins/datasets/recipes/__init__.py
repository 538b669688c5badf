"""Public datasets by name. Each is declared in builtin.yaml or in a user's registry."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from zslbench.api import AuxiliaryRequest, ClassVectors, Dataset, DatasetRequest, FetchRequest, hookimpl
from zslbench_plugins.datasets.recipes import backbones, cub_resnet
from zslbench_plugins.datasets.recipes.declaration import declaration_of
from zslbench_plugins.datasets.recipes.declared import DeclaredSet


class Recipes:
    """A loader and a fetcher for each declaration. The harness makes one of a registry's `recipes`."""

    def __init__(self, declarations: Mapping[str, Any], where: str) -> None:
        self._sets = [DeclaredSet(name, declaration_of(name, it, where)) for name, it in declarations.items()]

    @hookimpl
    def zslbench_datasets(self) -> dict[str, Callable[[DatasetRequest], Dataset]]:
        return {each.name: _described(each.load, each) for each in self._sets}

    @hookimpl
    def zslbench_fetchers(self) -> dict[str, Callable[[FetchRequest], None]]:
        return {each.name: _described(each.fetch, each) for each in self._sets}


def _described(method: Callable[[Any], Any], of: DeclaredSet) -> Callable[[Any], Any]:
    """The method as a function with the docstring that `zslbench list` shows."""

    def function(request: Any) -> Any:
        return method(request)

    function.__doc__ = f"{of.declaration.citation}. Terms: {of.declaration.terms}."
    return function


@cache
def builtin() -> dict[str, Any]:
    return dict(yaml.load(Path(__file__).with_name("builtin.yaml").read_bytes(), yaml.CBaseLoader))


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return Recipes(builtin(), "builtin.yaml").zslbench_datasets() | {cub_resnet.NAME: cub_resnet.load}


@hookimpl
def zslbench_fetchers() -> dict[str, Callable[[FetchRequest], None]]:
    return Recipes(builtin(), "builtin.yaml").zslbench_fetchers() | {cub_resnet.NAME: cub_resnet.fetch}


@hookimpl
def zslbench_auxiliaries() -> dict[str, Callable[[AuxiliaryRequest], ClassVectors]]:
    return {"text-minilm": backbones.minilm, "text-siglip": backbones.siglip}
