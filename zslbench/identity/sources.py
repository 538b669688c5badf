"""Hashes the code and data files of a plugin, so that editing any of them invalidates its cached runs."""

import ast
import hashlib
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import distributions
from importlib.util import resolve_name
from pathlib import Path
from weakref import WeakKeyDictionary

from zslbench.api.arrays import digest
from zslbench.api.errors import as_input_error, log
from zslbench.api.hooks import PROJECT
from zslbench.api.method import Part
from zslbench.identity.modules import Source, is_outdated, is_recent, locate, parse, source_of
from zslbench.identity.scripts import OCCASION, script_values

LOOSE_PREFIX = "_zslbench_file_"

_SITES = ("site-packages", "dist-packages")

_files_by_class: WeakKeyDictionary[type, dict[Path, str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Code:
    """A snapshot of a plugin's module sources and data file hashes, taken when its cache key is made."""

    sources: Mapping[str, Source] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)
    values: str = ""  # a digest of the script's variables that the code reads
    registered: bool = False  # whether the harness imported it, and not the user at some earlier time
    doubt: str = ""  # a random token, if this may not be all the code that runs; then no run is reused

    def __or__(self, other: "Code") -> "Code":
        """What a worker needs for both."""
        sources, files = {**self.sources, **other.sources}, {**self.files, **other.files}
        return Code(sources, files, doubt=self.doubt + other.doubt)

    @property
    def digest(self) -> str:
        """A hash of the snapshot. It does not depend on where the files are."""
        modules = [
            ("" if name.startswith(LOOSE_PREFIX) else name) + source.digest
            for name, source in self.sources.items()
        ]
        return digest(*sorted(modules), *self.files.values(), self.values, self.doubt)

    def changed(self) -> Path | None:
        """A module or data file that this process has in another version than the snapshot's, or None."""
        for name in self.sources.keys() & sys.modules.keys() - {"__main__"}:
            if (source := source_of(name)) is None or source.digest != self.sources[name].digest:
                return self.sources[name].path
        edited = (path for path, known in self.files.items() if path.exists() and file_digest(path) != known)
        return next(edited, None)


def code_of(factory: object, registered_in: str = "") -> Code:
    """A snapshot of the modules that define and register a plugin, and of their imports except libraries."""
    roots, is_certain = {registered_in} - {""}, True
    for owner in getattr(factory, "__mro__", ()):
        package = owner.__module__.partition(".")[0]
        if package == PROJECT or not issubclass(owner, Part):  # the harness's own, or a mere mixin
            continue
        if package in sys.stdlib_module_names:  # made by a call, such as type(...)
            is_certain &= bool(registered_in)
        else:
            roots.add(owner.__module__)
            # It needs a file, and a class inside a function may read that function's variables.
            is_certain &= bool(locate(owner.__module__).file) and "<locals>" not in owner.__qualname__
    sources = {name: source for name in reached(roots) if (source := source_of(name))}
    for name, source in sources.items():
        if is_outdated(name):
            is_certain = False
            _warn(source.path, "was edited after Python imported it", "Reload it or restart Python")
        elif _imports_from_a_late_path(source.text):
            is_certain = False
            _warn(source.path, "changes sys.path inside a function", "Do that at the top of the file")
    values = script_values(factory) if isinstance(factory, type) else ""
    return Code(sources, {}, values, bool(registered_in), "" if is_certain else uuid.uuid4().hex)


def with_files(code: Code, factory: type, paths: Iterable[Path]) -> Code:
    """Add the hashes of the plugin's data files. If one may have changed since import, disable caching."""
    files, known = {path: file_digest(path) for path in paths}, _files_by_class.setdefault(factory, {})
    for path, content in files.items():
        if known.setdefault(path, content if code.registered or not is_recent(path) else "") != content:
            _warn(path, "may have changed since the plugin was imported", "Restart Python")
            code = replace(code, doubt=code.doubt or OCCASION)
    return replace(code, files=files)


def _warn(path: Path, cause: str, mend: str) -> None:
    log.warning("%s %s, so runs that need it are not reused. %s.", path, cause, mend)


def _imports_from_a_late_path(text: bytes) -> bool:
    """Whether a function changes sys.path and an import cannot be found, which may hide the user's code."""
    tree = parse(text) if b"sys.path" in text else None
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)] if tree else []
    return any("sys.path" in ast.unparse(function) for function in functions) and any(
        name.partition(".")[0] not in sys.stdlib_module_names and not any(locate(name.partition(".")[0]))
        for name in imports(text, "")
    )


def reached(roots: Iterable[str]) -> Iterator[str]:
    """These modules and their transitive imports, except the harness and libraries."""
    pending = sorted(roots)
    packages, done, is_outside = {name.partition(".")[0] for name in pending}, set(), cache(is_library)
    while pending:
        name = pending.pop()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if not name or name in done or (top not in packages and is_outside(top)):
            continue
        done.add(name)
        yield name
        pending.append(parent)
        if source := source_of(name):
            package = name if source.path.stem == "__init__" else parent
            pending += imports(source.text, getattr(sys.modules.get(name), "__package__", None) or package)


def is_library(package: str) -> bool:
    """Whether a top-level module is the harness, Python's own, or installed from an index."""
    file, folders = locate(package)
    if package in (PROJECT, "__main__") or not (file or folders):
        return True
    home = (Path(folders[0]) if folders else Path(file or "")).resolve().parent
    if home.name in _SITES or any(home.glob("*.dist-info")):
        return package in _library_packages(home)
    return home.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


@cache
def imports(text: bytes, package: str) -> tuple[str, ...]:
    """Every name that the text may import as a module, wherever in it the import stands."""
    tree, names = parse(text), []
    walk = ast.walk if b"import_module" in text or b"__import__" in text else _statements
    for node in walk(tree) if tree else ():
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                with suppress(ImportError):
                    module = resolve_name("." * node.level + (node.module or ""), package)
                    names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
            case ast.Call(args=[ast.Constant(str(name)), *_]):
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    with suppress(ImportError):
                        names.append(resolve_name(name, package))
    return tuple(names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but several times faster, since it skips expressions."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def file_digest(path: Path) -> str:
    """A hash of a file's content, or of the names and contents of a folder's files that are not hidden."""
    with as_input_error(f"Cannot read {path}, which a plugin depends on", OSError):
        if path.is_dir():
            inside = sorted(item for item in path.iterdir() if not item.name.startswith((".", "__pycache__")))
            return digest(*(item.name + file_digest(item) for item in inside))
        status = path.stat()
        return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _content_digest(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _library_packages(home: Path) -> set[str]:
    """The packages installed in `home` from an index, except zslbench and its plugins."""
    is_site, libraries, own = home.name in _SITES, set[str](), set[str]()
    harness = list(distributions(name=PROJECT, path=[str(home)]))  # without parsing every package's metadata
    for installed in [*harness, *distributions(path=[str(home)])]:
        origin = installed.read_text("direct_url.json") or ""
        # A compiled wheel differs between systems, and conda notes the folders where its packages were built.
        is_own = bool(origin) and (".whl" not in origin or "-any.whl" in origin)
        is_own &= (installed.read_text("INSTALLER") or "").strip() != "conda"
        is_own |= installed in harness or PROJECT in installed.entry_points.groups
        if is_own or not is_site:
            packages = (file.parts[0].partition(".")[0] for file in installed.files or ())
            (own if is_own else libraries).update(packages)
    return ({item.name.partition(".")[0] for item in home.iterdir()} if is_site else libraries) - own
