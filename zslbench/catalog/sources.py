"""Digests of a plugin's code, so that an edit makes its stored runs miss the cache."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from zslbench.api.arrays import digest


@cache
def source_digest(factory: type) -> str | None:
    """Covers the files of the class and its bases, and what they import from their own package or folder.

    None if some of the code has no file, or lives in a function whose variables it may read.
    """
    texts: dict[Path, bytes] = {}
    for owner in factory.__mro__:
        if owner.__module__.startswith("zslbench.") or owner.__module__ in sys.stdlib_module_names:
            continue
        file = getattr(sys.modules.get(owner.__module__), "__file__", None)
        if file is None or not Path(file).is_file() or "<locals>" in owner.__qualname__:
            return None
        texts |= local_sources(owner.__module__)
    return digest(factory.__qualname__, *sorted(text.hex() for text in texts.values()))


def local_sources(module_name: str) -> dict[Path, bytes]:
    """The source of a module and of every module that it reaches in its package, or beside a loose file."""
    module = sys.modules[module_name]
    start, package = Path(module.__file__ or "").resolve(), module.__package__ or ""
    root = start.parents[len(package.split(".")) if package else 0]
    texts: dict[Path, bytes] = {}
    pending = [start]
    while pending:
        if (file := pending.pop()) in texts:
            continue
        texts[file] = file.read_bytes().replace(b"\r\n", b"\n")
        for name in _imports(texts[file], ".".join(file.parent.relative_to(root).parts)):
            top = name.partition(".")[0]
            if top != "zslbench" and (not package or top == package.partition(".")[0]):
                stem = root.joinpath(*name.split("."))
                pending += [
                    path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()
                ]
    return texts


@cache
def _imports(source: bytes, package: str) -> tuple[str, ...]:
    return tuple(name for node in ast.walk(ast.parse(source)) for name in _imported(node, package))


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names)
