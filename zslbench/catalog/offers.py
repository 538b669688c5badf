"""Checks and orders the values of `--preprocess` and `--attributes`, which tuning offers every entry."""

from collections.abc import Sequence
from typing import get_args

from zslbench.api.classes import Form
from zslbench.api.errors import find_name
from zslbench.api.preprocessing import Preprocessing

CALLED = {"preprocess": "preprocessing", "attributes": "form of class vectors"}


def offered(setting: str, typed: Sequence[str]) -> tuple[str, ...]:
    """The values in one order and spelling however they were typed, since the order settles ties."""
    kind, known = CALLED[setting], get_args(Preprocessing if setting == "preprocess" else Form)
    names = {find_name(kind, name, known) for text in typed for name in str(text).split(",") if name.strip()}
    return tuple(name for name in known if name in names)
