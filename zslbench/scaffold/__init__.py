"""`zslbench new`: writes a working plugin, as a loose file or as an installable package."""

import keyword
import re
import sys
from importlib.resources import files
from pathlib import Path
from string import Template

from zslbench.api.errors import InputError, find_name
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.discovery import Kind


def write_plugin(kind: str, name: str, folder: Path, package: bool, torch: bool = False) -> list[Path]:
    """Write a plugin from its template, and return the files. Nothing is written if any of them exists."""
    kinds: dict[str, Kind] = {kind: kind for kind in ("dataset", "auxiliary", "method", "postprocessor")}
    chosen = kinds[find_name("kind of plugin", kind, kinds)]
    if torch and chosen != "method":
        raise InputError("--torch is for a method.")
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?", name):
        raise InputError(
            f"A plugin's name starts with a letter and holds letters, digits, '-' and '_': {name!r}."
        )
    if name.casefold() in map(str.casefold, Catalog.load().names(chosen)):
        raise InputError(f"There is already a {chosen} named {name}. Choose another name.")
    module = name.lower().replace("-", "_")
    fields = {
        "name": name,
        "kind": chosen,
        "module": f"zslbench_{module}",
        "target": _class_name(module) if chosen in ("method", "postprocessor") else "load",
    }
    template: str = "torch" if torch else chosen
    layout = {f"{module}_plugin.py" if module in sys.stdlib_module_names else f"{module}.py": template}
    if package:
        root = f"zslbench-{name}"
        layout = {
            f"{root}/zslbench_{module}/__init__.py": template,
            f"{root}/pyproject.toml": "pyproject",
            f"{root}/tests/test_{module}.py": "test",
        }
    templates = files(__name__) / "templates"
    texts = {path: (templates / f"{stem}.txt").read_text("utf-8") for path, stem in layout.items()}
    return _write({folder / path: Template(text).substitute(fields) for path, text in texts.items()})


def _class_name(module: str) -> str:
    name = module.title().replace("_", "")
    return f"My{name}" if keyword.iskeyword(name) or name == "Method" else name


def _write(contents: dict[Path, str]) -> list[Path]:
    for path in contents:
        if path.exists():
            raise InputError(f"{path} already exists. Choose another name, or move it.")
    try:
        for path, text in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return list(contents)
