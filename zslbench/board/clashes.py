"""Names that stand for two things. A board shows one version of an entry, so the other would vanish."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from zslbench.api.errors import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.syntax import parse_entry
from zslbench.identity.keys import spelling
from zslbench.records.schema import Record


def unrelated(ours: Sequence[Record], theirs: Sequence[Record]) -> list[str]:
    """The names of which both have records, and no version in common."""

    def clashing(known: Collection[str]) -> list[str]:
        here, there = _versions(ours, known), _versions(theirs, known)
        return sorted({key[0] for key in here.keys() & there.keys() if here[key].isdisjoint(there[key])})

    return clashing(()) and clashing(_names(Catalog.load()))


def undecided(records: Sequence[Record], catalog: Catalog) -> list[str]:
    """The names with several versions, of which no loaded plugin says which is meant."""
    return sorted({name for (name, _), own in _versions(records, _names(catalog)).items() if len(own) > 1})


def _names(catalog: Catalog) -> set[str]:
    return {spelling(name) for name in (*catalog.names("method"), *catalog.names("postprocessor"))}


def _versions(records: Iterable[Record], known: Collection[str]) -> dict[tuple[str, int], set[str]]:
    """By name and protocol version, since two protocols share no column.

    The code of a `known` plugin changes between releases, so its citation counts instead.
    """
    found = defaultdict(set)
    for record in records:
        for part in record.parts:
            name = spelling(part.name)
            version = part.citation if name in known else part.source or part.definition
            found[name, record.protocol.version].add(version)
        for name, version in _named_entry(record):
            if name.partition("(")[0] not in known:
                found[name, record.protocol.version].add(version)
    return found


def _named_entry(record: Record) -> Iterator[tuple[str, str]]:
    """The registry's name that the entry begins with, if any, and the definitions that it stood for."""
    with suppress(InputError):  # the label of a Python object
        first, *wrappers = parse_entry(record.method)
        if record.parts and spelling(first.name) != spelling(record.parts[0].name):
            yield spelling(first.text), " ".join(record.definition[: len(record.parts) - len(wrappers)])
