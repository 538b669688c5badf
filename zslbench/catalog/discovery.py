"""Finds plugins through pluggy: modules and files that a registry names, and installed entry points."""

import importlib
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAlias, get_args

import pluggy

from zslbench.api.errors import InputError, as_input_error, find_name
from zslbench.api.hooks import PROJECT, Hooks
from zslbench.api.method import Method, PostProcessor
from zslbench.api.regressor import is_estimator, regressor
from zslbench.catalog.loose import LooseFiles
from zslbench.catalog.syntax import NAME

Kind: TypeAlias = Literal[
    "dataset",
    "auxiliary",
    "method",
    "postprocessor",
    "metric",
    "study",
    "fetcher",
    "extractor",
    "exporter",
    "embedder",
]

# A hook is named for its kind in the plural: zslbench_datasets, zslbench_studies.
HOOKS: dict[Kind, str] = {kind: f"zslbench_{re.sub('y$', 'ie', kind)}s" for kind in get_args(Kind)}
_BASE_CLASSES = {"method": Method, "postprocessor": PostProcessor}
# The first release's names. A built-in that came later gives way, since a user may have had its name first.
_RESERVED = {
    "dataset": "apy awa1 awa2 cub digits folder sun",
    "auxiliary": "attributes similarity table text",
    "method": "ale amp cadavae cmt cnzsl conse dap devise eszsl exem fclswgan fvaegan fvaegan-t ganzrl gfzsl "
    "gfzsl-t iap latem llae mfmr mfmr-t prototype prototype-t sae sje sse stzsl stzsl-t sync",
    "postprocessor": "ias random zslas",
}


@dataclass(frozen=True)
class Plugin:
    kind: Kind
    name: str
    factory: Any
    origin: str  # as a user would name it
    module: str  # the one whose hook offered it
    by_user: bool  # named by `--plugin` or `--registry`


@dataclass(frozen=True)
class Broken:
    """A plugin module that failed to load. Only the runs that need it fail."""

    origin: str
    reason: str
    by_user: bool


@dataclass
class Discovery:
    plugins: dict[Kind, dict[str, Plugin]] = field(default_factory=lambda: {kind: {} for kind in HOOKS})
    broken: list[Broken] = field(default_factory=list)
    built_in: set[str] = field(default_factory=set)  # the origins of the plugins that come with zslbench
    _loose: LooseFiles = field(default_factory=LooseFiles)
    _plugin_manager: pluggy.PluginManager = field(default_factory=lambda: _manager())

    @property
    def failures(self) -> str:
        """A sentence for each module that failed to load."""
        return " ".join(f"{item.origin} failed to load: {item.reason}." for item in self.broken)

    def give_way(self, kind: Kind, name: str) -> None:
        """Remove the built-in of this name so that a user's plugin can take it, unless it is reserved."""
        if name.casefold() not in _RESERVED.get(kind, "").split():
            for plugin in list(self.plugins[kind].values()):
                if plugin.name.casefold() == name.casefold() and plugin.origin in self.built_in:
                    del self.plugins[kind][plugin.name]

    def add_named(self, spec: str, folder: Path, by_user: bool) -> None:
        """Load `some/file.py` (relative to `folder`), `some.module`, or every module of `some.package.*`."""
        if spec.endswith(".py") or not re.fullmatch(r"[\w.]+\*?", spec):
            self.add_file(folder / Path(spec).expanduser())
        elif spec.endswith(".*"):
            with as_input_error(f"Cannot import the plugin package {spec[:-2]}", ImportError):
                package = importlib.import_module(spec[:-2])
            for module in pkgutil.iter_modules(package.__path__, spec[:-1]):
                self.add_named(module.name, folder, by_user)
        else:
            self._add(spec, partial(importlib.import_module, spec), by_user)

    def add_file(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"The plugin file {path} does not exist.")
        self._add(str(path.resolve()), partial(self._loose.load, path), by_user=True)

    def add_recipes(self, reader: str, recipes: Mapping[str, Any], path: Path) -> None:
        """Add the datasets and fetchers that `reader`, as module:class, makes of a registry's recipes."""
        self._add(str(path), lambda: pkgutil.resolve_name(reader)(recipes, str(path)), by_user=True)

    def add_installed(self) -> None:
        for point in sorted(entry_points(group=PROJECT), key=lambda point: point.value):
            self._add(point.value, point.load, by_user=False)

    def _add(self, origin: str, load: Callable[[], object], by_user: bool) -> None:
        if any(plugin.origin == origin for named in self.plugins.values() for plugin in named.values()):
            return
        try:
            with redirect_stdout(sys.stderr):
                offered = list(_offers(holder := load(), origin, self._plugin_manager))
        except (Exception, SystemExit) as error:
            if by_user and isinstance(error, InputError):
                raise
            self.broken.append(Broken(origin, f"{type(error).__name__}: {error}", by_user))
            return
        if by_user and not offered:
            raise InputError(
                f"{origin} registers nothing. It needs a hook such as zslbench_methods, under @hookimpl."
            )
        module = holder.__name__ if isinstance(holder, ModuleType) else holder.__module__
        for kind, name, factory in offered:
            self.give_way(kind, name)
            for rival in self.plugins[kind].values():
                if rival.name.casefold() == name.casefold():
                    raise InputError(
                        f"Two plugins are the {kind} {name!r}: {rival.origin} and {origin}. Rename one."
                    )
            self.plugins[kind][name] = Plugin(kind, name, factory, origin, module, by_user)


def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    return manager


def _offers(module: object, origin: str, manager: pluggy.PluginManager) -> Iterator[tuple[Kind, str, Any]]:
    """What this module alone offers. Making a manager for each module would cost more than importing it."""
    for earlier in manager.get_plugins():
        manager.unregister(earlier)
    manager.register(module)
    for caller in manager.get_hookcallers(module) or []:
        find_name(f"hook in {origin}:", caller.name, HOOKS.values())
    for kind, hook in HOOKS.items():
        if hasattr(module, hook) and not getattr(manager.hook, hook).get_hookimpls():
            raise InputError(f"Put @hookimpl above {hook} in {origin}.")
        for mapping in getattr(manager.hook, hook)():
            if not isinstance(mapping, Mapping):
                raise InputError(f"{hook} in {origin} must return a dict from name to {kind}.")
            for name, factory in mapping.items():
                factory = regressor(factory) if kind == "method" and is_estimator(factory) else factory
                _check_offer(kind, name, factory, origin)
                yield kind, name, factory


def _check_offer(kind: Kind, name: object, factory: object, origin: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(NAME, name):
        raise InputError(
            f"The {kind} name {name!r} in {origin} may hold only letters, digits, '_', '-' and '.'."
        )
    base = _BASE_CLASSES.get(kind)
    if base and not (isinstance(factory, type) and issubclass(factory, base)):
        raise InputError(
            f"The {kind} {name!r} in {origin} must be a subclass of {base.__name__}, not an instance."
        )
    if not callable(factory):
        raise InputError(f"The {kind} {name!r} in {origin} must be a function.")
