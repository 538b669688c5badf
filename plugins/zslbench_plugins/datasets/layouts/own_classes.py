"""The classes of a folder in the own layout: naming the numbered ones, and checking the labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from zslbench.api import Floats, InputError, Ints, labelled_rows
from zslbench_plugins.datasets.layouts.columns import is_key_heading
from zslbench_plugins.datasets.layouts.files import TABLES
from zslbench_plugins.datasets.layouts.formats.cells import is_file_heading
from zslbench_plugins.datasets.layouts.formats.name_lists import (
    ANY_CLASS_LIST,
    LIST_ROLE,
    lists_classes,
    name_numbers,
    read_list,
)
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.own_splits import read_own_splits
from zslbench_plugins.datasets.layouts.parts.class_tables import NamedTable
from zslbench_plugins.datasets.layouts.parts.descriptions import DESCRIPTIONS, texts_by_class
from zslbench_plugins.datasets.layouts.parts.labels import (
    are_numbers,
    conflicts,
    describe_conflicts,
    named,
    plain_number,
    refuse_repeats,
)
from zslbench_plugins.datasets.layouts.parts.samples import Samples
from zslbench_plugins.wording import some


def name_classes(inventory: Inventory, samples: Samples, free: Sequence[Source]) -> tuple[Samples, Ints]:
    """Replace class numbers by names. Return the samples, and the rows that have a class.

    `free` are the files without a role so far, among which a class table may know the numbers as names.
    """
    labels = sorted(set(samples.classes))
    numbers = [label for label in labels if plain_number(label).isdecimal()]
    if numbers and are_numbers(labels) and not _in_tables(free, labels):
        if listed := inventory.find(ANY_CLASS_LIST):
            names = name_numbers([*map(plain_number, numbers)], listed, samples.listed_in)
            by_number = dict(zip(numbers, names, strict=True))
            samples = _renamed(samples, [by_number.get(label, "") for label in samples.classes], str(listed))
            samples = replace(samples, roles={**samples.roles, listed: LIST_ROLE})
        elif samples.names and not _needs_numbers(inventory, labels):
            samples = _renamed(samples, samples.names, samples.listed_in)
        labels = sorted(set(samples.classes))
    described = _in_tables(free, labels) | _in_json(inventory, labels)
    rows = labelled_rows(samples.classes, str(inventory.path / samples.listed_in), described)
    if left_out := len(samples.classes) - len(rows):
        # For the record only, as `labelled_rows` has warned.
        inventory.log.warnings[f"{left_out:,} unlabelled rows of {samples.listed_in} were left out"] = True
    return samples, rows


def notice_left_out(listed: Source, class_names: Sequence[str]) -> None:
    """Warn of the classes in a class list that the dataset does not have."""
    if spare := sorted(set(read_list(listed, class_names)) - set(class_names)):
        fact = f"{listed.label} lists {some(spare)}, which have no sample and were left out"
        listed.inventory.warn(fact, "To keep them for `zslbench fit`, describe them in attributes.csv", False)


def check_repeated_rows(inventory: Inventory, samples: Samples, features: Floats) -> None:
    """Warn of, or refuse, rows with the same name and features but different classes."""
    for heading, names in samples.columns.items():
        if (is_key_heading(heading) or is_file_heading(heading)) and conflicts(names, samples.classes):
            rows = [(name, hash(row.tobytes())) for name, row in zip(names, features, strict=True)]
            refuse_repeats(rows, names, samples.classes, samples.listed_in)
            if found := conflicts(rows, samples.classes):
                fact = f"{samples.listed_in} {describe_conflicts(found, names, samples.classes)}"
                inventory.warn(fact, "Multi-label data is out of scope, so each copy is a sample")


def plainly_listed(source: Source, sampled: Sequence[str]) -> list[str]:
    table = NamedTable(source)
    table.open_plain(sampled)
    return table.listed(sampled)


def _renamed(samples: Samples, names: Sequence[str], where: str) -> Samples:
    return replace(samples, classes=named(samples.classes, names, where), numbers=samples.classes)


def _needs_numbers(inventory: Inventory, labels: Sequence[str]) -> bool:
    """Whether the splits, the descriptions or a file of vectors may refer to the classes by number."""
    with suppress(InputError):
        if read_own_splits(inventory, np.arange(len(labels)), labels, None)[0]:
            return True
    has_vectors = any(each.name == "attributes" and each.suffix not in TABLES for each in inventory.sources)
    return has_vectors or bool(_in_json(inventory, labels))


def _in_tables(sources: Sequence[Source], labels: Sequence[str]) -> set[str]:
    """The class names of the first table that lists these labels."""
    for source in sources:
        if source.suffix in TABLES and source.name != "features":
            with suppress(InputError):
                listed = plainly_listed(source, labels)
                is_per_class = source.name == "descriptions" or len(set(listed)) == len(listed)
                if is_per_class and lists_classes(listed, labels):
                    return set(listed)
    return set()


def _in_json(inventory: Inventory, labels: Sequence[str]) -> set[str]:
    """The labels that descriptions.json describes."""
    with suppress(InputError):
        if (source := inventory.find(DESCRIPTIONS)) and source.suffix == ".json":
            return set(labels).intersection(texts_by_class(source, labels)[0])
    return set()
