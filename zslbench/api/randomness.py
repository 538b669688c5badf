"""Seeds the global generators of `random`, numpy and torch for one fit, and puts the caller's back."""

import importlib.util
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


@dataclass(eq=False)
class GlobalGenerators:
    """The global random states of one fit. Between epochs, other code's draws do not affect them."""

    seed: int  # of 32 bits
    device: str
    _own: dict[str, Any] = field(default_factory=dict)
    _callers: dict[str, Any] = field(default_factory=dict)
    _is_finding: bool = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        self._callers = {}
        self._take_over()
        if awaits_torch := "torch" not in sys.modules:
            sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            if awaits_torch:
                sys.meta_path.remove(self)
            for name, (read, write, _) in self._generators().items():
                if name in self._callers:
                    self._own[name] = read()
                    write(self._callers[name])

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """An import hook that seeds torch if the fit imports it. Importing it up front takes seconds."""
        if name != "torch" or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def then_seed(module: ModuleType) -> None:
                execute(module)
                self._take_over()

            spec.loader.exec_module = then_seed  # type: ignore[method-assign]
        return spec

    def _take_over(self) -> None:
        for name, (read, write, seed) in self._generators().items():
            if name not in self._callers:
                self._callers[name] = read()
                write(self._own[name]) if name in self._own else seed(self.seed)

    def _generators(self) -> dict[str, tuple[Any, Any, Any]]:
        """How to read, write and seed each."""
        found = {
            "random": (random.getstate, random.setstate, random.seed),
            "numpy": (np.random.get_state, np.random.set_state, np.random.seed),
        }
        if torch := sys.modules.get("torch"):
            found["torch"] = (torch.get_rng_state, torch.set_rng_state, torch.default_generator.manual_seed)
            if self.device == "cuda":
                found["cuda"] = (torch.cuda.get_rng_state, torch.cuda.set_rng_state, torch.cuda.manual_seed)
        return found
