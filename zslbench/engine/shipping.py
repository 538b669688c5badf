"""Carries loose plugin files, and the files beside them that they import, to workers on any machine."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from zslbench.catalog.discovery import LOOSE_PREFIX
from zslbench.catalog.sources import local_sources

Sources: TypeAlias = dict[str, tuple[str, bytes]]  # module name -> (original path, text)


def loose_sources() -> Sources:
    sources: Sources = {}
    for name, module in list(sys.modules.items()):
        if name.startswith(LOOSE_PREFIX):
            with suppress(OSError, SyntaxError):  # a file that is gone, or never loaded, is in no run
                sources |= _sources_of(module)
    return sources


def make_importable(sources: Sources) -> None:
    """Anything that the worker can import for itself comes first."""
    if _SHIPPED not in sys.meta_path:
        sys.meta_path.append(_SHIPPED)
    _SHIPPED.sources |= sources


@cache
def _sources_of(module: ModuleType) -> Sources:
    """Read once, so that an edit during a comparison does not reach a restarted worker."""
    main, sources = Path(module.__file__ or ""), {}
    for path, text in local_sources(module.__name__).items():
        name = ".".join(path.relative_to(main.parent).with_suffix("").parts).removesuffix(".__init__")
        sources[module.__name__ if path == main else name] = (str(path), text)
    return sources


class _ShippedModules(MetaPathFinder, SourceLoader):  # type: ignore[misc]  # typeshed's two bases disagree
    def __init__(self) -> None:
        self.sources: Sources = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return (
            spec_from_file_location(name, self.get_filename(name), loader=self)
            if name in self.sources
            else None
        )

    def get_filename(self, fullname: str) -> str:
        return self.sources[fullname][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.sources.values())[path]


_SHIPPED = _ShippedModules()
