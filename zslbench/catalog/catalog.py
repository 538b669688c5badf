"""The catalog turns what users type into datasets, class information and entries."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from platformdirs import user_cache_path

from zslbench.api.auxiliary import ClassInformation
from zslbench.api.dataset import Dataset, DatasetRequest, FetchRequest
from zslbench.api.errors import InputError, find_name, log
from zslbench.api.method import Method, Part, PostProcessor
from zslbench.api.regressor import Regression, is_estimator, label_of, regressor
from zslbench.catalog.discovery import Discovery, Kind, Plugin
from zslbench.catalog.entries import Entry, PartSpace
from zslbench.catalog.registry import Registry, builtin_registry_path, read_registry
from zslbench.catalog.settings import check_definition, settings_of
from zslbench.catalog.syntax import PartText, parse_entry
from zslbench.identity.information import Identified, call_auxiliary
from zslbench.identity.sources import Code, code_of

PathLike: TypeAlias = str | os.PathLike[str]
DatasetChoice: TypeAlias = PathLike | Dataset
_PartChoice: TypeAlias = str | Part | type[Part] | Any  # or a scikit-learn regressor
EntryChoice: TypeAlias = _PartChoice | tuple[_PartChoice, ...]

# The two plugin names that the command contract fixes: who reads a path, and who reads an unclaimed `--aux`.
FOLDER_LOADER, TABLE_AUX = "folder", "table"


class PluginFailure(Exception):
    """A dataset or auxiliary plugin raised an error of its own."""


def data_root(data: PathLike | None) -> Path:
    """`--data`, else ZSLBENCH_DATA, else the user's cache folder."""
    return Path(data or os.environ.get("ZSLBENCH_DATA") or user_cache_path("zslbench")).expanduser()


@dataclass(frozen=True)
class Catalog:
    registry: Registry
    discovery: Discovery
    device: str = "cpu"  # on which auxiliaries run their models
    # Read once, so that a whole plan has one version.
    _code: Callable[[object, str], Code] = field(default_factory=lambda: cache(code_of))

    @classmethod
    def load(
        cls, registry: PathLike | None = None, plugins: Iterable[PathLike] = (), device: str = "cpu"
    ) -> "Catalog":
        """The built-ins and installed plugins, then the user's registry and plugin files."""
        discovery, merged = Discovery(), read_registry(builtin_registry_path())
        for spec in merged.plugins:
            discovery.add_named(spec, Path(), by_user=False)
        discovery.built_in = {each.origin for named in discovery.plugins.values() for each in named.values()}
        discovery.add_installed()
        own = Registry()
        if registry is not None:
            own = read_registry(Path(registry))
            for spec in own.plugins:
                discovery.add_named(spec, Path(registry).parent, by_user=True)
            if own.recipes:
                discovery.add_recipes(own.recipe_reader or merged.recipe_reader, own.recipes, Path(registry))
        for path in plugins:
            discovery.add_file(Path(path))
        for name in own.entries:
            discovery.give_way("method", name)
        methods = {name.casefold() for name in discovery.plugins["method"]}
        # A user's plugin keeps its name even if a later release gives that name to a built-in entry.
        entries = {name: text for name, text in merged.entries.items() if name.casefold() not in methods}
        merged = merged.model_copy(update={"entries": entries}).extended_by(own)
        if clashes := [name for name in merged.entries if name.casefold() in methods]:
            raise InputError(
                f"{clashes[0]!r} is both a method and a named entry of the registry. Rename one."
            )
        return cls(merged, discovery, device)

    def definitions(self, label: str) -> list[tuple[str, str]] | None:
        """The name and definition of each part of an entry, or None if its plugins are not all loaded."""
        try:
            entry = self.entry(label)
        except InputError:
            return None
        return [(space.name, space.definition) for space in entry.spaces] if entry.cacheable else None

    def dataset(self, choice: DatasetChoice, root: Path, features: str | None = None) -> Dataset:
        """A registered dataset, a folder under `root`, or a folder anywhere."""
        if isinstance(choice, Dataset):
            return choice
        loaders, text = self.discovery.plugins["dataset"], os.fspath(choice)
        named = [name for name in loaders if name != FOLDER_LOADER]
        if isinstance(choice, str) and text.casefold() in map(str.casefold, named):
            name, folder = self.find("dataset", text, named), None
        elif Path(text).expanduser().is_dir():
            name, folder = FOLDER_LOADER, Path(text).expanduser()
        elif Path(text).name != text or Path(text).is_file():
            raise InputError(
                f"{text} is not a folder. A dataset is a name or a folder of files, which "
                "`zslbench data extract` makes from images, sounds or a table of texts."
            )
        else:
            folders = _dataset_folders(root)
            name, folder = FOLDER_LOADER, folders[self.find("dataset", text, [*named, *folders])]
        with blaming(f"The dataset plugin {name}"), redirect_stdout(sys.stderr):
            dataset = loaders[name].factory(DatasetRequest(root, features, folder))
        if not isinstance(dataset, Dataset):
            raise InputError(
                f"The dataset plugin {name} must return a Dataset, not {type(dataset).__name__}."
            )
        return dataset

    def fetchers(self, name: str) -> list[str]:
        """The fetcher of this name, or else those that the suite of this name lists."""
        plugins, suites = self.names("fetcher"), self.registry.suites
        if name.casefold() in map(str.casefold, plugins):
            return [name]
        suite = suites[self.find("fetcher", name, plugins + [key for key in suites if suites[key].fetchers])]
        data = dict.fromkeys(pair for b in suite.runs for pair in product(b.datasets, b.features or [""]))
        if lacking := ", ".join(" ".join(pair).strip() for pair in data if suite.out_of_reach(*pair)):
            log.warning("Of the suite %s, no fetcher gets %s.", name, lacking)
        return suite.fetchers

    def fetch(self, request: FetchRequest, needs_all: bool = True) -> dict[str, str]:
        """Call each fetcher of these names once, with those that are its own.

        A failure stops no other. Unless all are needed or all fail, it is returned, by casefolded name.
        """
        chosen, failures = [self.plugin("fetcher", name) for name in request.names], dict[str, str]()
        names = {fetcher.name for fetcher in chosen}
        for function in dict.fromkeys(fetcher.factory for fetcher in chosen):
            own = tuple(dict.fromkeys(fetcher.name for fetcher in chosen if fetcher.factory == function))
            try:
                with blaming(f"The fetcher {own[0]}"):
                    function(replace(request, names=own))
            except InputError as error:
                if len(own) == len(names):
                    raise
                failures |= dict.fromkeys(
                    map(str.casefold, own), f"Could not fetch {', '.join(own)}. {error}"
                )
        if failures and (needs_all or len(failures) == len(names)):
            raise InputError("\n".join(dict.fromkeys(failures.values())))
        return failures

    def aux_label(self, dataset: Dataset, aux: str | None) -> str:
        """`--aux`, or else the dataset's default, with its first name as registered."""
        name, colon, argument = (aux or dataset.default_aux).strip().partition(":")
        known = [*self.discovery.plugins["auxiliary"], *dataset.tables]
        return self.find("class information", name, dict.fromkeys(known)) + colon + argument

    def information(self, dataset: Dataset, aux: str | None) -> ClassInformation:
        """What `--aux NAME[:ARGUMENT]` says about the dataset's classes."""
        return self.identified(dataset, aux).information

    def identified(self, dataset: Dataset, aux: str | None) -> Identified:
        auxiliaries, label = self.discovery.plugins["auxiliary"], self.aux_label(dataset, aux)
        if label.partition(":")[0] not in auxiliaries:
            label = f"{TABLE_AUX}:{label}"
        plugin = auxiliaries[label.partition(":")[0]]
        # PROTOCOL_VERSION stands for a built-in's code, so that a release does not split a board's columns.
        code = Code() if plugin.origin in self.discovery.built_in else self._code(None, plugin.module)
        code_hash, resolve = None if code.doubt else code.digest, partial(self.identified, dataset)
        with blaming(f"The auxiliary {plugin.name}"), redirect_stdout(sys.stderr):
            return call_auxiliary(plugin.factory, label, code_hash, dataset, resolve, self.device)

    def entry(self, choice: EntryChoice) -> Entry:
        """Text as typed, a class (tuned), an instance (used as it is), or a tuple of method and wrappers."""
        labels: list[str] = []
        spaces: list[PartSpace] = []
        base_label = None
        for part in _parts(choice):
            kind: Kind = "postprocessor" if spaces else "method"
            if not isinstance(part, PartText):
                label, space = _object_space(kind, part, self._code)
                spaces.append(space)
            elif failure := self._load_failure(kind, part.name):
                return Entry(choice if isinstance(choice, str) else part.text, None, (), failure)
            else:
                label, typed = part.text, [part] if spaces else self._expanded(part)
                for each in typed:
                    spaces.append(self._space("postprocessor" if spaces else "method", each))
                base_label = "+".join(each.text for each in typed[:-1]) or None
            base_label = "+".join(labels) or base_label
            labels.append(label)
        return Entry(choice if isinstance(choice, str) else "+".join(labels), base_label, tuple(spaces))

    def plugin(self, kind: Kind, name: str) -> Plugin:
        plugins = self.discovery.plugins[kind]
        return plugins[self.find(kind, name, plugins)]

    def _space(self, kind: Kind, part: PartText) -> PartSpace:
        plugin = self.plugin(kind, part.name)
        code = self._code(plugin.factory, plugin.module)
        lenders = {name: value for name, value in part.settings.items() if isinstance(value, PartText)}
        if lenders and kind == "method":
            raise InputError(
                f"Only a wrapper can take a setting with like(...), and {part.name} is a method."
            )
        own = {name: value for name, value in part.settings.items() if name not in lenders}
        space = PartSpace.of(plugin.name, plugin.factory, own, code)
        for name, lender in lenders.items():
            space = space.borrowing(name, self._space(kind, lender))
        return space

    def _expanded(self, part: PartText, through: Sequence[str] = ()) -> list[PartText]:
        """A named entry as its method and wrappers. Settings typed after its name go to the method."""
        name = self.find("method", part.name, self.names("method"))
        if name not in self.registry.entries:
            return [part]
        if name in through:
            raise InputError(f"The named entry {name!r} refers to itself.")
        first, *wrappers = parse_entry(self.registry.entries[name])
        method = replace(first, settings=first.settings | part.settings)
        return self._expanded(method, [*through, name]) + wrappers

    def names(self, kind: Kind) -> list[str]:
        """What a user may type for this kind. Named entries count as methods."""
        return [*self.discovery.plugins[kind], *(self.registry.entries if kind == "method" else ())]

    def _load_failure(self, kind: Kind, name: str) -> str:
        """Why the name is missing, if a module that failed to load may have held it."""
        try:
            self.find(kind, name, self.names(kind))
        except InputError as error:
            return str(error) if self.discovery.broken else ""
        return ""

    def find(self, kind: str, name: str, known: Iterable[str]) -> str:
        try:
            return find_name(kind, name, known)
        except InputError as error:
            if kind == "method" and name in self.discovery.plugins["postprocessor"]:
                raise InputError(f"{name} is a wrapper, so name a method before it: sae+{name}.") from None
            is_here = kind in ("method", "postprocessor") and Path(f"{name}.py") in Path().glob("*.py")
            hint = f" If {name}.py defines it, add --plugin {name}.py." if is_here else ""
            raise InputError(f"{error}{hint} {self.discovery.failures}".rstrip()) from None


def _parts(choice: EntryChoice) -> Iterator[PartText | Part | type[Part]]:
    for part in choice if isinstance(choice, tuple) else (choice,):
        yield from parse_entry(part) if isinstance(part, str) else [part]


def _object_space(kind: Kind, part: Any, code_of: Callable[[object, str], Code]) -> tuple[str, PartSpace]:
    part = regressor(part) if kind == "method" and is_estimator(part) else part
    factory = part if isinstance(part, type) else type(part)
    expected = Method if kind == "method" else PostProcessor
    if not issubclass(factory, expected):
        raise InputError(f"Expected a {expected.__name__} class, an instance of one or a name, not {part!r}.")
    name, code = factory.__name__, code_of(factory, "")
    if part is factory:
        label = label_of(factory) if issubclass(factory, Regression) else name
        return label, PartSpace.of(name, factory, {}, code)
    check_definition(factory)
    settings, defaults = settings_of(part), settings_of(factory())
    changed = ",".join(f"{key}={value}" for key, value in settings.items() if value != defaults[key])
    fixed = {key: [value] for key, value in settings.items()}
    return f"{name}({changed})", PartSpace.of(name, factory, fixed, code)


@contextmanager
def blaming(who: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, PluginFailure):
        raise
    except Exception as error:
        raise PluginFailure(f"{who} raised {type(error).__name__}: {error}") from error


def _dataset_folders(root: Path) -> dict[str, Path]:
    """The folders of `root` by name, and then those of the standard archive's folder `data`."""
    own = {path.name: path for path in root.glob("[!.]*/") if path.is_dir()}
    taken = set(map(str.casefold, own))
    packed = [*root.glob("data/[!.]*/"), *root.glob("xlsa17/data/[!.]*/")]
    return own | {path.name: path for path in packed if path.is_dir() and path.name.casefold() not in taken}
