"""Normalises, matches and prints the names that users give to classes and columns."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from zslbench.api.arrays import Ints
from zslbench.api.errors import InputError, near_matches

_SHOWN = 8
_JOINERS = "\u200c\u200d"  # invisible, but part of ordinary spelling in several scripts


def clean_name(name: object) -> str:
    """A name as text, with plain single spaces and apostrophes, and each accent in one encoding."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("’", "'").split())


def match_classes(wanted: Iterable[str], available: Sequence[str], problem: str, mend: str = "") -> Ints:
    """Each wanted name's position in `available`. An InputError lists the names that do not match."""
    names, known = list(map(cache(clean_name), wanted)), [clean_name(name) for name in available]
    positions, counts = {name: position for position, name in enumerate(known)}, Counter(known)
    faults = [name for name in dict.fromkeys(names) if counts[name] != 1]
    if not faults:
        return np.array([positions[name] for name in names], np.int64)
    spare = set(known).difference(names)

    def explain(name: str) -> str:
        if counts[name]:
            return f"{name!r} (listed {counts[name]} times)"
        near = near_matches(name, sorted(spare))
        return f"{name!r} (did you mean {near[0]!r}?)" if near else repr(name)

    more = f" and {len(faults) - _SHOWN} more" if len(faults) > _SHOWN else ""
    raise InputError(f"{problem}: {', '.join(map(explain, faults[:_SHOWN]))}{more}. {mend}".rstrip())


def printable(text: str) -> str:
    """One line, with control characters (terminal escapes, direction overrides) spelt out."""
    return "".join(
        char if char.isprintable() or char in _JOINERS else char.encode("unicode_escape").decode()
        for char in " ".join(text.split())
    )


def repeated_names(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def some(names: Iterable[str], most: int = 8) -> str:
    """The first few names, quoted, for a message."""
    listed = [*map(repr, names)]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
