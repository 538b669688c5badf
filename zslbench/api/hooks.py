"""The four hooks. Each returns a mapping from name to factory; pluggy only discovers them."""

from collections.abc import Mapping
from typing import Protocol

import pluggy

from zslbench.api.auxiliary import Auxiliary
from zslbench.api.dataset import DatasetLoader
from zslbench.api.method import Method, PostProcessor

PROJECT = "zslbench"
hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


class Hooks(Protocol):
    @_hookspec
    def zslbench_datasets(self) -> Mapping[str, DatasetLoader]:
        """Loaders for `--dataset NAME`."""

    @_hookspec
    def zslbench_auxiliaries(self) -> Mapping[str, Auxiliary]:
        """Class information for `--aux NAME`."""

    @_hookspec
    def zslbench_methods(self) -> Mapping[str, type[Method]]:
        """Methods for `--method NAME`."""

    @_hookspec
    def zslbench_postprocessors(self) -> Mapping[str, type[PostProcessor]]:
        """Wrappers for `--method BASE+NAME`."""
