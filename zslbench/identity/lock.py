"""The lock file, which lets a built-in keep its cache keys through edits that leave its scores unchanged."""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

LOCK_FILE = Path(__file__).with_name("builtins.lock")


class Locked(TypedDict):
    identity: str  # the hash that keys use
    accepted: str  # the hash of the code that `make accept` last found equal to it
    probes: dict[str, list[float] | str]


@cache
def read_lock() -> dict[str, Locked]:
    return json.loads(LOCK_FILE.read_bytes())


def identity_of(name: str, code_hash: str) -> str:
    """The hash that stands for a plugin's code in keys: its own, unless it is a built-in's accepted code."""
    locked = read_lock().get(name)
    return locked["identity"] if locked and locked["accepted"] == code_hash else code_hash


def is_built_in(name: str, identity: str | None) -> bool:
    return name in read_lock() and read_lock()[name]["identity"] == identity
