"""The name and citations of each entry in a paper's table, and whether it is the author's own."""

from collections.abc import Iterator, Mapping, Sequence

from zslbench.api.errors import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.syntax import parse_entry
from zslbench.identity.keys import spelling
from zslbench.records.papers import Credit
from zslbench.records.schema import Record


def credits_of(catalog: Catalog, records: Sequence[Record], ours: Sequence[str] = ()) -> dict[str, Credit]:
    """Each entry's credit. The author's entries are `ours`, or else those with a part not built in."""
    runs, own = {record.method: record for record in records}, set(map(spelling, ours))
    if strangers := own - set(map(spelling, runs)):
        raise InputError(f"--ours names {min(strangers)}, which is not among the entries compared.")
    papers = {name.casefold(): paper for paper in catalog.registry.papers for name in paper.names}
    labels = {name.casefold(): paper.names[name] for paper in catalog.registry.papers for name in paper.names}
    named = {name.casefold(): text for name, text in reversed(catalog.registry.entries.items())}
    plugins = catalog.discovery.plugins["method"] | catalog.discovery.plugins["postprocessor"]
    foreign = {name for name, plugin in plugins.items() if plugin.origin not in catalog.discovery.built_in}
    credits = {}
    for entry, record in runs.items():
        parts = []
        for typed in parse_entry(entry) if record.parts else []:
            cited = [papers[name] for name in _with_parts(typed.name.casefold(), named) if name in papers]
            shown = _name(typed.name, labels) + typed.text.removeprefix(typed.name)
            parts.append((shown, tuple({paper.key: paper for paper in cited if paper.title}.values())))
        is_own = spelling(entry) in own if own else any(part.name in foreign for part in record.parts)
        credits[entry] = Credit(tuple(parts) or ((entry, ()),), is_own)
    return credits


def _with_parts(name: str, named: Mapping[str, str]) -> Iterator[str]:
    """The name and, if it is a named entry, all that it is made of, however deeply such entries nest."""
    yield name
    for part in parse_entry(named[name]) if named.get(name) else []:
        yield from _with_parts(part.name.casefold(), named)


def _name(typed: str, labels: Mapping[str, str]) -> str:
    name, base = typed.casefold(), typed.casefold().removesuffix("-paper")
    return labels.get(name, f"{labels[base]}, as published" if base in labels else typed)
