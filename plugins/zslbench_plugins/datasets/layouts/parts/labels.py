"""Normalises labels, names numbered classes, and refuses multi-label data."""

import re
from collections.abc import Hashable, Sequence

from zslbench.api import InputError
from zslbench_plugins.datasets.layouts.files import multi_label
from zslbench_plugins.datasets.layouts.formats.cells import as_number, heading_key
from zslbench_plugins.datasets.layouts.formats.table import Table
from zslbench_plugins.wording import some

_FLAGS = ({"0", "1"}, {"true", "false"})
_NOISE = 0.01  # real sets have a few copies of a sample under different labels


def plain_number(label: str) -> str:
    """7 for 007, and for 7.0 and 7E+00 as a column of floats is saved. Any other label stays as it is."""
    is_whole = re.fullmatch(r"[-−]?\d{1,15}(\.\d*)?([eE]\+0\d)?", label) and as_number(label).is_integer()
    return str(int(as_number(label))) if is_whole else label


def are_numbers(labels: Sequence[str]) -> bool:
    plain = map(plain_number, set(labels))
    return all(label.removeprefix("-").isdecimal() or label.casefold() in ("nan", "n/a") for label in plain)


def names_column(heading: str, headings: Sequence[str]) -> str:
    """The column, if any, that names the numbers of the column `heading`, as label_text does for label."""
    stem = heading_key(heading).removesuffix("id").removesuffix("idx")
    by_key = {heading_key(each): each for each in headings}
    keys = (start + end for start in (stem, "label", "class") for end in ("text", "name"))
    return next((by_key[key] for key in keys if key in by_key), "")


def named(numbers: Sequence[str], names: Sequence[str], where: str) -> list[str]:
    """Replace each sample's class number by its name. Numbers and names must correspond one to one."""
    name_of, number_of = dict[str, str](), dict[str, str]()
    plain = {number: plain_number(number) for number in set(numbers)}
    numbers = [plain[number] for number in numbers]
    for number, name in dict.fromkeys(zip(numbers, names, strict=True)):
        if name and (other := number_of.setdefault(name, number)) != number:
            raise InputError(
                f"{where} gives the name {name!r} to the classes {other} and {number}, which would merge "
                "them. Give each a name of its own, or give their samples one number."
            )
        if name and (other := name_of.setdefault(number, name)) != name:
            raise InputError(f"{where} names the class {number} both {other!r} and {name!r}. Keep one name.")
    return [name_of.get(number, number) for number in numbers]


def conflicts(samples: Sequence[Hashable], labels: Sequence[str]) -> dict[int, int]:
    """Map the first row of each sample that is repeated under another label to such a later row."""
    first: dict[Hashable, int] = {}
    pairs = ((first.setdefault(sample, row), row) for row, sample in enumerate(samples))
    return {earlier: row for earlier, row in pairs if labels[earlier] != labels[row]}


def describe_conflicts(samples: Sequence[Hashable], names: Sequence[str], labels: Sequence[str]) -> str:
    """Say how many samples are repeated under different labels. It is empty if none is."""
    if not (found := conflicts(samples, labels)):
        return ""
    first, second = next(iter(found.items()))
    return (
        f"repeats {len(found):,} of its samples under different labels, such as {names[first][:60]!r} under "
        f"{labels[first]!r} and {labels[second]!r}"
    )


def refuse_repeats(
    samples: Sequence[Hashable], names: Sequence[str], labels: Sequence[str], where: str
) -> None:
    """Refuse data in which more than a few samples are repeated under different labels."""
    if len(conflicts(samples, labels)) > max(1, _NOISE * len(samples)):
        raise multi_label(f"{where} {describe_conflicts(samples, names, labels)}")


def refuse_multi_hot(table: Table) -> None:
    """Refuse a table whose columns of 1 and 0 mark several classes in one row."""
    columns = table.columns(n for n, name in enumerate(table.header) if heading_key(name) != "heldout")
    flags = {table.headings[n]: cells for n, cells in columns.items() if {*map(str.lower, cells)} in _FLAGS}
    rows = zip(*flags.values(), strict=True)
    if any(sum(cell.lower() in ("1", "true") for cell in row) > 1 for row in rows):
        raise multi_label(f"{table} has no column class, but marks several of {some(flags)} in one row")
