"""Finds records of different code under one name, of which a board would show only one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from zslbench.api.errors import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.syntax import parse_entry
from zslbench.identity.keys import spelling
from zslbench.records.schema import Record


def unrelated(ours: Sequence[Record], theirs: Sequence[Record]) -> list[str]:
    """The names that both sets of records use, with no version of the code in common."""

    def clashing(known: Collection[str]) -> list[str]:
        here, there = _versions(ours, known), _versions(theirs, known)
        return sorted({key[0] for key in here.keys() & there.keys() if here[key].isdisjoint(there[key])})

    return clashing(()) and clashing(_names(Catalog.load()))


def undecided(records: Sequence[Record], catalog: Catalog) -> list[str]:
    """The names that have several versions in the records, and no loaded plugin to say which is meant."""
    return sorted({name for (name, _), own in _versions(records, _names(catalog)).items() if len(own) > 1})


def _names(catalog: Catalog) -> set[str]:
    return {spelling(name) for name in (*catalog.names("method"), *catalog.names("postprocessor"))}


def _versions(records: Iterable[Record], known: Collection[str]) -> dict[tuple[str, int], set[str]]:
    """The versions of the code by name and protocol, since two protocols share no column.

    The code of a `known` plugin changes between releases, so its citation counts instead.
    """
    found = defaultdict(set)
    for record in records:
        for part in record.parts:
            name = spelling(part.name)
            version = part.citation if name in known else part.source or part.definition
            found[name, record.protocol.version].add(version)
        with suppress(InputError):  # the label of a Python object cannot be parsed
            first, *wrappers = parse_entry(record.method)
            name = spelling(first.text)
            # A name from the registry is known by the definitions of the parts that it stood for.
            is_alias = record.parts and spelling(first.name) != spelling(record.parts[0].name)
            if is_alias and name.partition("(")[0] not in known:
                version = " ".join(record.definition[: len(record.parts) - len(wrappers)])
                found[name, record.protocol.version].add(version)
    return found
