"""Ships plugin code to a worker whose disk lacks it, or has another version."""

import importlib
import sys
from pathlib import Path

from zslbench.identity.modules import run_source, source_of
from zslbench.identity.sources import Code


def make_importable(code: Code, folder: Path) -> None:
    """Write stubs to `folder` that run the shipped source of each missing or different package."""
    sources = {name: source for name, source in code.sources.items() if source.path.suffix == ".py"}
    differing = {
        name.partition(".")[0]
        for name, source in sources.items()
        if name != "__main__" and getattr(source_of(name), "digest", None) != source.digest
    }
    for name, source in sources.items():
        package = name.partition(".")[0]
        if name not in sys.modules and (package in differing or (folder / package).exists()):
            module = f"{name}.__init__" if source.path.stem == "__init__" else name
            path = folder.joinpath(*module.split("."))
            path.parent.mkdir(parents=True, exist_ok=True)
            call = f"run_source(__name__, {str(source.path)!a}, {source.text!a})"
            path.with_suffix(".py").write_text(f"import sys\nsys.modules[{run_source.__module__!r}].{call}")
    if differing:
        sys.path[:] = dict.fromkeys([str(folder), *sys.path])
    importlib.invalidate_caches()
