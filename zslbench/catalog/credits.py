"""The name and citations of each entry in a paper's table, and whether it is the author's own."""

from collections.abc import Mapping, Sequence

from zslbench.api.errors import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.syntax import parse_entry
from zslbench.identity.keys import spelling
from zslbench.records.papers import Credit, Paper
from zslbench.records.schema import Record


def credits_of(catalog: Catalog, records: Sequence[Record], ours: Sequence[str] = ()) -> dict[str, Credit]:
    """Each entry's credit. The author's entries are `ours`, or else those with a part not built in."""
    runs, own = {record.method: record for record in records}, set(map(spelling, ours))
    if strangers := own - set(map(spelling, runs)):
        raise InputError(f"--ours names {min(strangers)}, which is not among the entries compared.")
    papers = {
        name.casefold(): (shown, paper)
        for paper in catalog.registry.papers
        for name, shown in paper.names.items()
    }
    plugins, credits = catalog.discovery.plugins, {}
    foreign = {
        name
        for name, plugin in (plugins["method"] | plugins["postprocessor"]).items()
        if plugin.origin not in catalog.discovery.built_in
    }
    for entry, record in runs.items():
        parts = []
        for typed in parse_entry(entry) if record.parts else []:
            # A named entry may stand for several plugins.
            names = [typed.name, *_plugins_of(typed.name, catalog)]
            cited = [papers[name.casefold()][1] for name in names if name.casefold() in papers]
            shown = _name(typed.name, papers) + typed.text.removeprefix(typed.name)
            parts.append((shown, tuple({paper.key: paper for paper in cited if paper.title}.values())))
        is_own = spelling(entry) in own if own else any(part.name in foreign for part in record.parts)
        credits[entry] = Credit(tuple(parts) or ((entry, ()),), is_own)
    return credits


def _plugins_of(name: str, catalog: Catalog) -> list[str]:
    """What a named entry is made of, however deeply such entries nest."""
    text = next(
        (text for key, text in catalog.registry.entries.items() if key.casefold() == name.casefold()), ""
    )
    inner = [part.name for part in parse_entry(text)] if text else []
    return [each for part in inner for each in (part, *_plugins_of(part, catalog))]


def _name(typed: str, papers: Mapping[str, tuple[str, Paper]]) -> str:
    name, base = typed.casefold(), typed.casefold().removesuffix("-paper")
    if name not in papers and base in papers:
        return f"{papers[base][0]}, as published"
    return papers[name][0] if name in papers else typed
