"""Decides which columns hold values, from dataset.yaml and by detecting row ids and class numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api import InputError, Ints, near_matches
from zslbench_plugins.datasets.layouts.formats.cells import heading_key, is_number, is_quantity
from zslbench_plugins.datasets.layouts.formats.cells import is_label_heading as is_label_heading
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.wording import some

# A heading alone decides nothing. It settles a doubt that the column's values have raised.
_KEY = re.compile(r"(?i:ids?|idx|index|key|no\.?|nr\.?|number|row|image|.*[ _-](id|idx))|.*[a-z]I[dD]")
_FEWEST = 4  # with fewer rows or classes, small numbers fall in such patterns by chance


def is_key_heading(heading: str) -> bool:
    return bool(_KEY.fullmatch(heading)) and not is_label_heading(heading)


@dataclass(frozen=True)
class Choice:
    """The positions of a file's columns that `use_columns` and `drop_columns` list."""

    used: frozenset[int] = frozenset()  # these are never doubted
    dropped: frozenset[int] = frozenset()

    @classmethod
    def of(cls, source: Source, headings: Sequence[str]) -> "Choice":
        used, dropped = (_listed(source, key, headings) for key in ("use_columns", "drop_columns"))
        return cls(used - dropped, dropped | (frozenset(range(len(headings))) - used if used else set()))


def is_dropped(source: Source, heading: str) -> bool:
    """Whether `drop_columns` lists a column, which is then not even compared with the labels."""
    return any(_fits(heading, name) for name in source.settings("drop_columns"))


def how_to_drop(source: Source, heading: str) -> str:
    return f"write {source.example('drop_columns', f'[{heading!r}]')} in dataset.yaml"


def _fits(heading: str, name: str) -> bool:
    return heading.casefold() == name.casefold() or fnmatchcase(heading.casefold(), name.casefold())


def _listed(source: Source, key: str, headings: Sequence[str]) -> frozenset[int]:
    found = set[int]()
    for name in source.settings(key):
        own = {n for n, heading in enumerate(headings) if name == f"#{n + 1}" or _fits(heading, name)}
        if not own and source.stated(key):
            offered = some(near_matches(name, headings) or headings)
            raise InputError(
                f"{key} in dataset.yaml lists {name!r}, which is no column of {source}. "
                f"Write a list in brackets, with names such as {offered}."
            )
        found |= own
    return frozenset(found)


@dataclass(frozen=True)
class Doubt:
    """A suspicion that a column holds no values, with whether it is strong enough to leave it out."""

    heading: str
    reason: str
    is_left_out: bool
    can_be_kept: bool = True

    def tell(self, source: Source, kind: str) -> str:
        """Warn, and return the fact for the record."""
        fact = f"column {self.heading!r} of {source.label} {self.reason}"
        drop = source.example("drop_columns", f"[{self.heading!r}]")
        use = source.example("use_columns", "['*']")
        fact += ", so it was left out" if self.is_left_out else f", but was kept as {kind}"
        keep = f"{use} keeps it" if self.can_be_kept else "numbers in its place would be read"
        source.inventory.warn(fact, f"Settle it in dataset.yaml: {drop} leaves it out, and {keep}")
        return fact


def text_doubt(heading: str, cells: Sequence[str]) -> Doubt | None:
    """Flag a column of text, such as remarks. One that has any number is not flagged, but refused later."""
    words = [cell for cell in cells if cell]
    if not words or any(is_number(word) or is_quantity(word.split()[0]) for word in words):
        return None
    return Doubt(heading, f"holds text, such as {words[0][:30]!r}", True, can_be_kept=False)


def attribute_doubt(heading: str, values: NDArray[Any], rows: Ints, classes: Sequence[str]) -> Doubt | None:
    """Flag an attribute column that may only number the classes. `rows` has each class's row.

    A rank is a true attribute with the same values as a counter, so it stays unless its heading tells.
    """
    if len(values) < _FEWEST or not is_whole(values) or len(np.unique(values)) < len(values):
        return None
    is_named = is_key_heading(heading) or (is_label_heading(heading) and heading_key(heading) != "y")
    if np.ptp(values - rows) == 0:
        return Doubt(heading, "counts the rows", is_named)
    if is_named or (_is_run(values) and values.min() in (0, 1)) or as_texts(values) == list(classes):
        return Doubt(heading, "numbers the classes", is_named)
    return None


def feature_doubt(heading: str, values: NDArray[Any], labels: Ints, is_odd: bool) -> Doubt | None:
    """Flag an integer column that may hold ids or labels. `is_odd`: most other columns hold fractions."""
    distinct, sizes = np.unique(values), _sizes(labels)
    if len(distinct) < _FEWEST:
        return None
    if len(distinct) == len(values):
        if _is_run(distinct):
            return Doubt(heading, "counts the rows", True)
        is_rising = len(values) > 2 * _FEWEST and np.array_equal(values, distinct)
        if is_odd or is_key_heading(heading) or is_rising:
            return Doubt(heading, "has another whole number in each row", is_key_heading(heading))
    elif len(distinct) == len(sizes):
        if len(set(zip(values.tolist(), labels.tolist(), strict=True))) == len(sizes):
            is_sure = is_odd or _is_run(distinct) or is_label_heading(heading) or is_key_heading(heading)
            return Doubt(heading, "encodes the class", is_sure)
        if _sizes(values) == sizes and (is_odd or _is_run(distinct)):
            return Doubt(heading, "looks like the classes of these samples in another order", False)
    if is_label_heading(heading) and len(distinct) <= 2 * len(sizes):
        return Doubt(heading, "is headed like labels, though not those of the samples", False)
    return None


def may_number_classes(values: NDArray[Any], labels: Ints) -> bool:
    """Whether these could be the classes' numbers, in whatever order the rows are."""
    return float(values.max()) - float(values.min()) <= labels.max() or _sizes(values) == _sizes(labels)


def _sizes(values: NDArray[Any]) -> list[int]:
    return sorted(np.unique(values, return_counts=True)[1].tolist())


def is_whole(values: NDArray[Any]) -> bool:
    return bool(np.isfinite(values).all() and (values == np.floor(values + 0.0)).all())


def as_texts(whole: NDArray[Any]) -> list[str]:
    return [str(int(value)) for value in whole.tolist()]


def _is_run(distinct: NDArray[Any]) -> bool:
    return float(distinct.max()) - float(distinct.min()) + 1 == len(distinct)
