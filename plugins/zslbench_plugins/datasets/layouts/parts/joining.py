"""Matching the rows of a feature file to the samples: by a key where both have one, and checking labels."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zslbench.api import Floats, InputError, Ints, find_name
from zslbench_plugins.datasets.layouts.columns import is_key_heading, is_label_heading
from zslbench_plugins.datasets.layouts.formats.cells import counts_up, heading_key, is_file_heading, is_number
from zslbench_plugins.datasets.layouts.formats.matrix import NO_KEY
from zslbench_plugins.datasets.layouts.formats.name_lists import lists_classes
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.parts.labels import conflicts, describe_conflicts, refuse_repeats
from zslbench_plugins.datasets.layouts.parts.samples import Samples
from zslbench_plugins.wording import some

ByHeading = Mapping[str, Sequence[str]]  # columns of text


@dataclass(frozen=True, eq=False)
class Key:
    """A column of the feature file, and one of the samples, that name the same rows."""

    heading: str
    names: Sequence[str]
    listed_heading: str
    listed: Sequence[str]

    @property
    def is_text(self) -> bool:
        return not all(map(is_number, self.names[:50]))

    @property
    def are_headed(self) -> bool:
        return not self.heading.startswith("#") and not self.listed_heading.startswith("#")

    @property
    def is_in_order(self) -> bool:
        return list(self.names) == list(self.listed)

    @property
    def can_join(self) -> bool:
        own, listed = set(self.names), set(self.listed)
        is_unique = len(own) == len(self.names) and len(listed) == len(self.listed)
        return listed <= own if is_unique else self.is_in_order

    def plainly(self) -> "Key":
        """Ignore folders, suffixes and leading zeros (`photos/007.jpg` is `7`) if the names then match."""
        if self.can_join:
            return self
        plain = replace(self, names=[*map(_plain, self.names)], listed=[*map(_plain, self.listed)])
        return plain if plain.can_join and len(set(plain.names)) == len(plain.names) else self


def _plain(name: str) -> str:
    return re.sub(r"^.*[/\\]|\.[a-zA-Z]\w{1,3}$", "", name).lstrip("0") or "0"


def join(source: Source, columns: ByHeading, numeric: ByHeading, samples: Samples) -> tuple[Key, Ints] | None:
    """Find the key, and the file's row for each sample. None means that rows are matched by position.

    `numeric` are columns of values that could be a key, since they hold another whole number in each row.
    """
    stated = source.setting("key_column")
    if stated.casefold() == NO_KEY:
        return None
    keys = _stated_keys(source, stated, columns, samples) or list(_keys(source, columns, numeric, samples))
    if not keys:
        return None
    key = max(keys, key=lambda key: (key.can_join, key.is_text))
    if key.can_join:
        rows = {name: row for row, name in enumerate(key.names)}
        order = range(len(key.names)) if key.is_in_order else [rows[name] for name in key.listed]
        return key, np.array(order)

    both = f"column {key.heading!r} of {source.label}"
    both += f" and column {key.listed_heading!r} of {samples.listed_in}"
    mend = "Give each row one name in both, or write `key_column: none` in dataset.yaml to go by position"
    shared = set(key.names).intersection(key.listed)
    pairs = zip(key.names, key.listed, strict=False)
    is_in_step = all(own == listed or not {own, listed} & shared for own, listed in pairs)
    is_counter = counts_up(key.names) or counts_up(key.listed)
    if len(key.names) == len(key.listed) and not stated and (is_in_step or is_counter):
        source.inventory.warn(f"{both} name the rows differently, so they were matched by position", mend)
        return None
    if absent := [repr(name) for name in key.listed if name not in shared]:
        raise InputError(f"Cannot join {both}: {source} has no row for {some(absent)}. {mend}.")
    twice = [repr(name) for names in (key.names, key.listed) for name, n in Counter(names).items() if n > 1]
    refuse_repeats(key.listed, key.listed, samples.classes, samples.listed_in)
    raise InputError(f"Cannot join {both}: their orders differ, and {twice[0]} names several rows. {mend}.")


def _stated_keys(source: Source, stated: str, columns: ByHeading, samples: Samples) -> list[Key]:
    if not (stated or samples.key) or not (columns or source.stated("key_column")):
        return []
    own = find_name(f"key_column of {source}:", stated or samples.key, columns)
    listed = samples.key or find_name(f"key_column of {samples.listed_in}:", stated, samples.columns)
    return [Key(own, columns[own], listed, samples.columns[listed]).plainly()]


def _keys(source: Source, columns: ByHeading, numeric: ByHeading, samples: Samples) -> Iterator[Key]:
    classes = len(set(samples.classes))

    def naming(found: ByHeading) -> ByHeading:
        return {h: each for h, each in found.items() if len(set(each)) > classes and not is_label_heading(h)}

    for listed_heading, listed in naming(samples.columns).items():
        for heading, names in naming({**columns, **numeric}).items():
            key = Key(heading, names, listed_heading, listed).plainly()
            if heading in numeric and key.is_in_order:
                continue  # it may be a feature that the samples repeat
            if _is_meant(key):
                yield key
            elif key.can_join and not key.is_in_order and not key.are_headed:
                source.inventory.warn(
                    f"column {heading!r} of {source.label} has the numbers of column {listed_heading!r} of "
                    f"{samples.listed_in} in another order, but the rows were matched by position",
                    "To join by them, give both one heading. Else write `key_column: none` in dataset.yaml",
                )


def _is_meant(key: Key) -> bool:
    """Whether two columns are a real key. Numeric ones need fitting headings, as any may hold 1 to n."""
    is_twin = key.are_headed and heading_key(key.heading) == heading_key(key.listed_heading)
    are_keys = is_key_heading(key.heading.rpartition("/")[2]) and is_key_heading(key.listed_heading)
    if key.is_text:
        is_alike = lists_classes(key.names, set(key.listed))
        return is_alike or is_twin or (are_keys and not is_number(key.listed[0]))
    if counts_up(key.names) and counts_up(key.listed):
        return False
    if key.can_join:
        return is_twin or are_keys or (key.are_headed and not counts_up(key.names))
    return is_twin and are_keys


def check_labels(own: Sequence[str], where: str, samples: Samples, mend: str) -> bool:
    """Return whether these are labels of the samples' classes, and raise if any row then disagrees.

    They agree if they are the same names, or if they are codes and each class has its own.
    """
    distinct, listed = set(own), None
    for names in filter(None, (samples.classes, samples.numbers)):
        if distinct == set(names) or (lists_classes(distinct, set(names)) and not is_number(own[0])):
            listed = names
    if listed is not None:
        expected = list(listed)
    elif len(distinct) == len(set(samples.classes)):
        usual, spare = dict[str, str](), set(distinct)
        for (name, code), _ in Counter(zip(samples.classes, own, strict=True)).most_common():
            if name not in usual and code in spare:
                usual[name] = code
                spare.remove(code)
        expected = [usual.get(name, "") for name in samples.classes]
    else:
        return False
    if wrong := [row for row, (code, right) in enumerate(zip(own, expected, strict=True)) if code != right]:
        raise InputError(
            f"Sample {wrong[0] + 1} is of class {own[wrong[0]]!r} in {where}, but "
            f"{samples.classes[wrong[0]]!r} in {samples.listed_in}, and {len(wrong):,} rows disagree in all. "
            f"Put both in one order, or give both a column that names the rows. "
            f"If these are no labels, {mend}."
        )
    return True


def check_repeated_rows(inventory: Inventory, samples: Samples, features: Floats) -> None:
    """Warn of, or refuse, rows with the same name and features but different classes."""
    for heading, names in samples.columns.items():
        if (is_key_heading(heading) or is_file_heading(heading)) and conflicts(names, samples.classes):
            # A name alone is not enough, since each class may have its own 1.jpg.
            rows = [(name, hash(row.tobytes())) for name, row in zip(names, features, strict=True)]
            refuse_repeats(rows, names, samples.classes, samples.listed_in)
            if copies := describe_conflicts(rows, names, samples.classes):
                mend = "Multi-label data is out of scope, so each copy is a sample"
                inventory.warn(f"{samples.listed_in} {copies}", mend)
