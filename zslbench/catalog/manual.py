"""Describes plugins from their docstrings, for `zslbench list`. Run this module to print docs/methods.md."""

import inspect
from functools import partial
from typing import Any

from zslbench.api.method import Part, Range, Scaled
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.discovery import Plugin
from zslbench.catalog.registry import StudySpec
from zslbench.catalog.settings import settings_of
from zslbench.catalog.spaces import declared_grids

_INTRODUCTION = """\
# Methods

This page is generated from the plugins by `make docs`; `zslbench list NAME` prints one section of it.
The harness tunes each setting over the values listed, unless the entry fixes it. A re-derivation is built
from the paper's idea because its details were not available, and claims no reproduction."""


def summary(factory: Any) -> str:
    """The docstring's first line."""
    return docstring_of(factory).partition("\n")[0]


def known_studies(catalog: Catalog) -> dict[str, StudySpec]:
    """The registry's, and those of plugins that it does not name. A docstring is the default description."""
    hooked = {name: summary(plugin.factory) for name, plugin in catalog.discovery.plugins["study"].items()}
    studies = {name: StudySpec(run=name) for name in hooked} | catalog.registry.studies
    return {
        name: study.model_copy(update={"description": study.description or hooked.get(study.run, "")})
        for name, study in studies.items()
    }


def sight(factory: type[Part]) -> str:
    """What the plugin sees while it learns, beyond the seen classes."""
    rows = {Needs.TEST_ROWS: "test rows", Needs.EXAMPLES: "examples"}
    seen = " and ".join(name for need, name in rows.items() if need in factory.needs)
    return seen or ("unseen classes" if factory.needs else "")


def describe(plugin: Plugin) -> str:
    """A method or wrapper as a Markdown section."""
    factory = plugin.factory
    grids, sees = declared_grids(factory), sight(factory)
    facts = [factory.citation, f"Fidelity: {factory.fidelity}", sees and f"Sees the {sees}"]
    lines = [f"## {_entry_name(plugin)}", "", ". ".join(filter(None, facts)) + ".", ""]
    if docstring := docstring_of(factory):
        lines += ["```text", docstring, "```", ""]
    lines += ["| Setting | Default | Tuned over |", "|---|---|---|"]
    for name, default in settings_of(factory()).items():
        lists = ([own.text] if isinstance(own := grid.get(name, ()), Range) else own for grid in grids)
        values = dict.fromkeys(_shown(value) for listed in lists for value in listed)
        powers = (scaled.power for grid in grids if isinstance(scaled := grid.get(name), Scaled))
        unit = next((f", times the rows' length to the power {power:g}" for power in powers), "")
        lines.append(f"| `{name}` | {_shown(default)} | {', '.join(values)}{unit} |")
    return "\n".join(lines)


def methods_page(catalog: Catalog) -> str:
    methods, wrappers = catalog.discovery.plugins["method"], catalog.discovery.plugins["postprocessor"]
    plugins = [plugin for _, plugin in sorted(methods.items()) + sorted(wrappers.items())]
    index = ["| Name | Source | Fidelity | Also sees |", "|---|---|---|---|"] + [
        f"| [`{_entry_name(plugin)}`](#{plugin.name}) | {plugin.factory.citation} "
        f"| {plugin.factory.fidelity} | {sight(plugin.factory)} |"
        for plugin in plugins
    ]
    named = ["## Named entries", "", "| Name | Stands for |", "|---|---|"] + [
        f"| `{name}` | `{text}` |" for name, text in catalog.registry.entries.items()
    ]
    return "\n\n".join([_INTRODUCTION, "\n".join(index), *map(describe, plugins), "\n".join(named)])


def _entry_name(plugin: Plugin) -> str:
    return f"+{plugin.name}" if plugin.kind == "postprocessor" else plugin.name


def docstring_of(factory: Any) -> str:
    """The plugin's own docstring, not an inherited one or the signature that a dataclass generates."""
    factory = factory.func if isinstance(factory, partial) else factory
    text = inspect.cleandoc(factory.__doc__ or "")
    return "" if text.startswith(f"{getattr(factory, '__name__', '')}(") else text


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    print(methods_page(Catalog.load()))
