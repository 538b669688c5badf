"""`zslbench list`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from zslbench.cli import options

if TYPE_CHECKING:
    from zslbench.catalog.catalog import Catalog

_SECTIONS = ["methods", "postprocessors", "entries", "datasets", "auxiliaries", "suites", "studies"]
_SECTIONS += ["metrics", "fetchers", "extractors", "exporters", "embedders"]


def list_plugins(
    topic: Annotated[
        str | None,
        Argument(metavar="[SECTION|NAME]", help=f"{', '.join(_SECTIONS)}, or a method, wrapper or entry."),
    ] = None,
    data: options.Data = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
) -> None:
    """List what can be compared, or describe one method with its settings."""
    from rich.console import Console
    from rich.table import Table

    from zslbench.api.errors import find_name
    from zslbench.api.names import printable
    from zslbench.catalog.catalog import Catalog, data_root
    from zslbench.catalog.manual import describe

    catalog = Catalog.load(registry, plugin or ())
    plugins = catalog.discovery.plugins["method"] | catalog.discovery.plugins["postprocessor"]
    topic = topic and find_name("section or method", topic, [*_SECTIONS, *plugins, *catalog.registry.entries])
    if topic in catalog.registry.entries and topic not in _SECTIONS:
        print(printable(f"{topic} stands for {catalog.registry.entries[topic]}"), end="\n\n")
        topic = next((space.name for space in catalog.entry(topic).spaces), "methods")
        print(f"What follows describes plain {topic}. The settings above replace its defaults.", end="\n\n")
    if topic and topic not in _SECTIONS:
        return print(describe(plugins[topic]))
    console = Console(markup=False, highlight=False, emoji=False)
    for section in [topic] if topic else _SECTIONS:
        header, *rows = _rows(catalog, section, data_root(data))
        table = Table(title=section.capitalize(), title_justify="left", title_style="bold", box=None)
        for position, name in enumerate(header):
            table.add_column(name, no_wrap=position == 0, overflow="fold")
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(table, "")
    for item in catalog.discovery.broken:
        console.print(printable(f"{item.origin} failed to load: {item.reason}"))


def _rows(catalog: "Catalog", section: str, root: Path) -> Iterator[tuple[str, ...]]:
    from zslbench.catalog.catalog import FOLDER_LOADER
    from zslbench.catalog.discovery import HOOKS
    from zslbench.catalog.manual import known_studies, sight, summary

    plugins, registry = catalog.discovery.plugins, catalog.registry
    if section in ("methods", "postprocessors"):
        yield "Name", "Fidelity", "Also sees", "What it is"
        for name, plugin in sorted(plugins["method" if section == "methods" else "postprocessor"].items()):
            yield name, str(plugin.factory.fidelity), sight(plugin.factory), summary(plugin.factory)
    elif section not in ("entries", "suites", "studies"):
        yield "Name", "What it is"
        named = next(plugins[kind] for kind, hook in HOOKS.items() if hook == f"zslbench_{section}")
        yield from ((name, summary(each.factory)) for name, each in named.items() if name != FOLDER_LOADER)
        if section == "datasets":
            folders = (file.parent.name for file in sorted(root.glob("*/samples.csv")))
            yield from ((name, f"A folder in {root}") for name in folders if name not in named)
    elif section == "entries":
        yield "Name", "Stands for"
        yield from registry.entries.items()
    else:
        yield "Name", "What it runs"
        items = known_studies(catalog) if section == "studies" else registry.suites
        yield from ((name, item.description) for name, item in items.items())
