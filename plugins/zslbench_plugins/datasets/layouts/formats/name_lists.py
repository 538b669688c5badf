"""Text files with a name on each line, which may be numbered as in AwA's and CUB's own downloads."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from zslbench.api import InputError, Ints, clean_name, match_classes
from zslbench_plugins.datasets.layouts.inventory import FileKind, Roles, Source
from zslbench_plugins.wording import some

CLASS_LIST = FileKind(("classes", "class_names", "classnames"), [".txt"])
ANY_CLASS_LIST = FileKind((*CLASS_LIST.names, "allclasses"), [".txt"])
LIST_ROLE = "the classes in order, for files that only number them"
SPELLING = "Spell each as the samples do, or remove it."
_NUMBERED = re.compile(r"([0-9]{1,9})[.:)]? (.+)")


def lists_classes(names: Collection[str], classes: Collection[str]) -> bool:
    """Whether more than half of the classes are among the names."""
    return 2 * len(set(names).intersection(classes)) > len(classes)


def read_lines(source: Source) -> list[str]:
    if not (lines := [name for line in source.text().split("\n") if (name := clean_name(line))]):
        raise InputError(f"{source} lists nothing. Write a name on each line.")
    return lines


def read_list(source: Source, known: Collection[str] = ()) -> list[str]:
    """Read a list of names. A numbered list is sorted by its numbers, which are removed."""
    lines = read_lines(source)
    numbered = {} if set(lines) & set(known) else _by_number(lines)  # `1 star` may be a class
    return [numbered[number] for number in sorted(numbered)] or lines


def listed_classes(source: Source, class_names: Sequence[str]) -> Ints:
    problem = f"{source} lists classes that the dataset lacks"
    return np.unique(match_classes(read_list(source, class_names), class_names, problem, SPELLING))


def read_folds(folder: Source, training: Ints, class_names: Sequence[str]) -> tuple[list[Ints], Roles]:
    """The validation classes of each valclasses*.txt, which must be among the `training` labels."""
    sources = (Source(path, folder.inventory) for path in sorted(folder.path.glob("valclasses*.txt")))
    roles = {source: "the validation classes of a fold" for source in sources if not source.is_ignored}
    folds = []
    for source in roles:
        folds.append(listed_classes(source, class_names))
        if len(unseen := np.setdiff1d(folds[-1], training)):
            raise InputError(
                f"{source} lists {class_names[unseen[0]]!r}, which is not a training class of this split. "
                "Use the class lists that came with the split, or remove them."
            )
    return folds, roles


def name_numbers(numbers: Sequence[str], source: Source, numbers_in: str) -> list[str]:
    """The name that the list gives each of these class numbers."""
    lines, used = read_lines(source), set(map(int, numbers))
    if not (names := _by_number(lines)):
        if max(used) != len(lines) - (0 in used):
            raise InputError(
                f"The classes in {numbers_in} run from {min(used)} to {max(used)}, but {source} has "
                f"{len(lines)} lines. Keep only names in it, and put its number before each."
            )
        names = dict(enumerate(lines, int(0 not in used)))
    if missing := sorted(used - names.keys()):
        raise InputError(
            f"{source} has no name for the classes {some(map(str, missing))} of {numbers_in}. "
            "Put before each name the number that the samples use."
        )
    return [names[int(number)] for number in numbers]


def _by_number(lines: Sequence[str]) -> dict[int, str]:
    """The names of a numbered list by number. It is empty unless each line has a distinct number."""
    names = {int(match[1]): match[2] for match in map(_NUMBERED.fullmatch, lines) if match}
    return names if len(names) == len(lines) else {}
