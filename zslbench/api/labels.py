"""Checks sample labels: refuses multi-label data, and finds the marks for unlabelled samples."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from zslbench.api.arrays import Ints
from zslbench.api.errors import InputError, log
from zslbench.api.names import some

MULTI_LABEL = "Multi-label data is out of scope: give each sample one class, or remove those with several."
_UNLABELLED = re.compile(r"(?i:unlabell?ed|#?n/a|<na>)|nan|NaN|null|NULL|\[\]")
_NUMBER_MARKS = (-1, -99, -100, -999)
_DOUBTFUL = ("none", "unknown", "missing", "?", "-")
_NUMBER = r"\d+(?:\.\d*)?(?:[eE][+-]\d+)?"
_SIGNED = re.compile(rf"[-−]?{_NUMBER}")
_LIST = re.compile(
    r"\[[^][]+,[^][]+\]|\{[^{}]+,[^{}]+\}|\([^()]+,[^()]+\)"  # as JSON and Python print one
    rf"|\[ ?({_NUMBER}|'[^']*')( ({_NUMBER}|'[^']*'))+ ?\]"  # as NumPy does
    rf"|{_NUMBER}((?:[,;|] ?| ){_NUMBER}){{2,}}"  # a multi-hot row
)
_PAIR = re.compile(r"\d+[,;|] ?\d+")
_SEPARATORS = r"[,;|+#]|(?<=\d) (?=\d)"
_IN_NAMES_TOO = r" and |[/& ]"


def labelled_rows(labels: Sequence[str], where: str, described: Collection[str] = ()) -> Ints:
    """The positions of the labels that name a class. Marks for none, such as -1, are left out with a warning.

    A label that lists several classes raises InputError. One of the `described` classes only gets a warning.
    """
    counts = Counter(labels)
    numbers = {name: float(name.replace("−", "-")) for name in counts if _SIGNED.fullmatch(name)}
    is_scale = any(number < 0 and number not in _NUMBER_MARKS for number in numbers.values())  # as -2 to 2
    number_marks = () if is_scale else _NUMBER_MARKS
    marks = [name for name in counts if _UNLABELLED.fullmatch(name) or numbers.get(name) in number_marks]
    several = [
        name
        for name in counts
        if _LIST.fullmatch(name) or _joins(name, _SEPARATORS, counts) or (numbers and _PAIR.fullmatch(name))
    ]
    if refused := [name for name in several if name not in described]:
        raise InputError(
            f"{where} has several labels for {sum(counts[name] for name in refused):,} of its samples, as in "
            f"{refused[0][:60]!r}. {MULTI_LABEL} If that is one class, give it a name of its own."
        )
    left_out = {name for name in marks if name not in described}
    if len(left_out) == len(counts) > 0:
        raise InputError(
            f"No sample of {where} has a class: the labels are {_some(marks)}. Use labelled ones."
        )
    if left_out:
        log.warning(
            "%s: %s marks a sample as unlabelled, so %d of %d were left out. If it is a class, rename it.",
            *(where, _some(sorted(left_out)), sum(counts[name] for name in left_out), len(labels)),
        )
    names = [name for name in counts if name not in left_out]
    doubts = {
        f"may list several classes. {MULTI_LABEL}": several or _may_be_several(names),
        "may mark samples as unlabelled. If so, remove those samples.": [
            name for name in names if name in marks or name.casefold() in _DOUBTFUL
        ],
        "may be one class in several spellings. If so, spell them alike.": _spelt_alike(names, numbers),
    }
    for doubt, found in doubts.items():
        if found:
            log.warning("%s: each label is taken for a class, but %s %s", where, _some(found), doubt)
    return np.flatnonzero([label not in left_out for label in labels])


def _parts(name: str, separators: str) -> set[str]:
    return {part.strip(" '\"") for part in re.split(separators, name)}


def _joins(name: str, separators: str, classes: Collection[str]) -> bool:
    """`alarm,music` joins two classes, and `tench, Tinca tinca` does not."""
    parts = _parts(name, separators)
    return len(parts) > 1 and all(part in classes for part in parts)


def _may_be_several(names: Sequence[str]) -> list[str]:
    """Names that join classes as an ordinary name might, or whose commas do not read as those of prose."""
    classes, parts = set(names), {name: _parts(name, "[,;|]") for name in names}
    uses = Counter(part for each in parts.values() for part in each)

    def is_list_like(name: str) -> bool:
        shared = [uses[part] > 1 for part in parts[name]]
        return len(shared) > 1 and (all(shared) or ", " not in name)

    return [name for name in names if is_list_like(name) or _joins(name, _IN_NAMES_TOO, classes)]


def _spelt_alike(names: Sequence[str], numbers: Mapping[str, float]) -> list[str]:
    """Single letters are exempt, since a and A are two classes of handwriting."""
    keys = {name: name.casefold().replace("_", " ") for name in names if len(name) > 1}
    keys |= {name: str(numbers[name]) for name in names if name in numbers and len(name) < 16}  # 3 and 3.0
    uses = Counter(keys.values())
    return sorted((name for name, key in keys.items() if uses[key] > 1), key=keys.__getitem__)


def _some(names: Sequence[str]) -> str:
    return some((name[:60] for name in names), most=4)
