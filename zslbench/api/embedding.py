"""The embedder interface: from what a user gives `zslbench predict` to feature rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from zslbench.api.arrays import Floats


@dataclass(frozen=True)
class EmbedRequest:
    inputs: tuple[Any, ...]  # paths or texts, as typed, or Pillow images; a missing value is ""
    provenance: Mapping[str, str]  # of the dataset that the model was fitted on
    width: int  # of its features
    backbone: str | None = None  # `--backbone`
    device: str = "cpu"
    literal: bool = False  # whether each string is a text, and never the name of a file
    feature_names: tuple[str, ...] = ()  # the headings that its features had, if any


# Gives a name and a feature row for each sample.
Embedder: TypeAlias = Callable[[EmbedRequest], tuple[Sequence[str], Floats]]
