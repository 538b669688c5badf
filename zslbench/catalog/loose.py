"""Loads plugins from plain Python files, together with the helper modules beside them."""

import importlib
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from zslbench.api.arrays import digest
from zslbench.api.errors import InputError
from zslbench.identity.modules import locate, run_source, source_of
from zslbench.identity.sources import LOOSE_PREFIX, reached


@dataclass
class LooseFiles:
    """The plugin files of one catalog. Loading unloads the previous catalog's, so edits take effect."""

    _latest: ClassVar["LooseFiles | None"] = None

    _folders: list[str] = field(default_factory=list)  # added to sys.path
    _helpers: set[str] = field(default_factory=set)  # top-level modules that no one else had imported

    def load(self, path: Path) -> ModuleType:
        """Run the file, bypassing bytecode caches. It can import the files beside it."""
        if (latest := LooseFiles._latest) and latest is not self:
            latest._unload()
        LooseFiles._latest, path = self, path.resolve()
        modules, folders, text = set(sys.modules), list(sys.path), path.read_bytes()
        here, name = str(path.parent), LOOSE_PREFIX + digest(str(path))
        sys.path += {here}.difference(folders)
        importlib.invalidate_caches()
        module = sys.modules[name] = ModuleType(name)
        try:
            module.__file__ = str(path)
            list(reached([name]))  # notes the helpers' texts, and removes their outdated bytecode
            run_source(name, str(path), text)
        finally:
            # Also after a failure, which the wrong helper may have caused.
            added, names = [item for item in sys.path if item not in folders], set(reached([name]))
            self._folders += added
            self._helpers |= {helper for helper in names - modules if any(locate(helper, [*added, here]))}
            for helper in sorted(names):
                _refuse_a_namesake(helper, path, [*added, here])
        return module

    def _unload(self) -> None:
        names = [name for name in sys.modules if name.partition(".")[0] in self._helpers]
        for name in names:
            del sys.modules[name]
        for name in names:
            source_of(name)  # removes outdated bytecode, while the folders that the plugin added are known
        sys.path[:] = [item for item in sys.path if item not in self._folders]


def _refuse_a_namesake(name: str, plugin: Path, folders: list[str]) -> None:
    """Raise InputError if the plugin would import another folder's module of the same name."""
    own, given = locate(name, folders).file, source_of(name)
    if own and given and own != given.path and (own.read_bytes() != given.text or b"__file__" in given.text):
        raise InputError(
            f"{plugin} imports {name}, and would get {given.path} in place of its own {own}, since Python "
            "holds one module of each name. Rename one of the two, or run the plugins in separate commands."
        )
