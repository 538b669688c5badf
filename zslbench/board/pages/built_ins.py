"""What the pages say of the built-in plugins. Others are left out, so that loading one changes no page."""

from zslbench.catalog.catalog import Catalog
from zslbench.catalog.manual import docstring_of


def described(catalog: Catalog) -> dict[str, dict[str, str]]:
    """By a method's or wrapper's name: its name in papers, what it does and how, and its paper's title."""
    papers = {name: paper for paper in catalog.registry.papers for name in paper.names}
    plugins = catalog.discovery.plugins["method"] | catalog.discovery.plugins["postprocessor"]
    found = {}
    for name, plugin in plugins.items():
        if plugin.origin in catalog.discovery.built_in:
            about, _, details = docstring_of(plugin.factory).partition("\n")
            found[name] = {"about": about, "details": details.strip()}
            if paper := papers.get(name):
                found[name] |= {"label": paper.names[name], "paper": paper.title}
    return found
