"""A scorer as plain data and arrays. Its functions and classes are stored by name, never as code.

Only the entry's own code and a few libraries may be named, and reading calls none of it.
"""

import importlib
import inspect
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache, cached_property, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.memo import Memo
from zslbench.api.rows import Rows
from zslbench.api.task import Task

_OWN = "zslbench.api"
_CLASSES_FROM = ("sklearn", "scipy.sparse", "torch.nn.modules", "torch.autograd.grad_mode")
_FUNCTIONS_FROM = ("torch.nn.functional", "torch.utils._contextlib", "torch.autograd.grad_mode")
_MODULES = ("math", "numpy", "torch", "torch.nn", "torch.nn.functional")
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, frozenset, list, set, dict, OrderedDict)}


class NotData(Exception):
    """Something cannot be stored by name, or is no longer what was stored."""


@dataclass
class Writer:
    add_array: Callable[[NDArray[Any]], str]
    with_rows: bool = True
    nodes: list[Any] = field(default_factory=list)
    _written: dict[int, tuple[int, Any]] = field(default_factory=dict)  # holding a value keeps its id its own

    def write(self, value: Any) -> Any:
        """A plain value as it is, and any other as a list that holds its node's number."""
        if value is None or type(value) in (bool, int, str) or (type(value) is float and np.isfinite(value)):
            return value
        if id(value) not in self._written:
            number = len(self.nodes)
            self._written[id(value)] = number, value
            self.nodes.append(None)
            self.nodes[number] = self._node(value)
        return [self._written[id(value)][0]]

    def _node(self, value: Any) -> list[Any]:
        kind = type(value)
        if isinstance(value, (np.ndarray, np.generic, float)) and not np.asarray(value).dtype.hasobject:
            return ["array" if isinstance(value, np.ndarray) else "number", self.add_array(np.asarray(value))]
        if kind.__module__.startswith("torch") and (node := self._torch_node(value)):
            return node
        match value:
            case Memo():
                return ["memo"]
            case Task() if not self.with_rows and len(value._rows.source):
                return self._node(replace(value, _rows=Rows(value._rows[:0]), _unlabelled=None))
            case np.random.Generator():
                return ["generator", self.write(value.bit_generator.state)]
            case bytes():
                return ["bytes", self.add_array(np.frombuffer(value, np.uint8))]
            case np.dtype():
                return ["dtype", value.str]
            case ModuleType():
                return ["module", value.__name__]
            case np.ufunc():
                return ["ufunc", value.__name__]
            case type():
                return ["class", value.__module__, value.__qualname__]
            case Enum():
                return ["member", self.write(kind), value.value]
            case slice():
                return ["slice", *map(self.write, (value.start, value.stop, value.step))]
            case partial():
                return ["partial", *map(self.write, (value.func, value.args, value.keywords))]
            case MethodType():
                return ["method", self.write(value.__func__), self.write(value.__self__)]
            case CellType():
                return ["cell", self.write(value.cell_contents)]
            case FunctionType():
                module, code = value.__globals__["__name__"], value.__code__
                own = {name: item for name, item in vars(value).items() if name != "__wrapped__"}
                held = (value.__closure__, value.__defaults__, value.__kwdefaults__, own)
                place = _codes(module, code.co_qualname).index(code)
                return ["function", module, code.co_qualname, place, code.co_freevars, *map(self.write, held)]
            case _ if kind in _COLLECTIONS.values():
                items = (
                    [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
                )
                return [kind.__name__, *map(self.write, items)]
            case tuple():
                return ["named tuple", self.write(kind), *map(self.write, value)]
        if not hasattr(value, "__dict__"):
            raise NotData(f"it holds a {kind.__module__}.{kind.__qualname__}")
        return ["object", self.write(kind), self.write(dict(vars(value)))]

    def _torch_node(self, value: Any) -> list[Any] | None:
        import torch

        match value:
            case torch.Tensor():
                array = (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
                is_parameter = isinstance(value, torch.nn.Parameter)
                return [
                    "tensor",
                    self.add_array(array),
                    self.write(value.dtype),
                    str(value.device),
                    is_parameter,
                ]
            case torch.dtype():
                return ["torch dtype", str(value).removeprefix("torch.")]
            case torch.device():
                return ["device", str(value)]
            case torch.Generator():
                return ["torch generator", str(value.device), self.write(value.get_state())]
        return None


@dataclass
class Reader:
    nodes: list[Any]
    arrays: Callable[[str], NDArray[Any]]
    modules: Mapping[str, str]  # the entry's own: each one's name today, by its name in the file
    _read: dict[int, Any] = field(default_factory=dict)

    def read(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        (number,) = value
        if number not in self._read:
            self._read[number] = self._built(partial(self._read.setdefault, number), *self.nodes[number])
        return self._read[number]

    def _built(self, keep: Callable[[Any], Any], kind: str, *held: Any) -> Any:
        """`keep` announces a value before it is filled, so that it may refer to itself."""
        items = map(self.read, held)
        match kind:
            case "tuple" | "frozenset" | "set":
                return _COLLECTIONS[kind](items)
            case "list":
                (built := keep([])).extend(items)
                return built
            case "dict" | "OrderedDict":
                (built := keep(_COLLECTIONS[kind]())).update(zip(items, items, strict=True))
                return built
            case "cell":
                built = keep(CellType())
                built.cell_contents = next(items)
                return built
            case "object":
                built = keep(object.__new__(next(items)))
                vars(built).update(next(items))
                return built
            case "named tuple":
                return tuple.__new__(next(items), items)
            case "array":
                return self.arrays(held[0])
            case "number":
                return self.arrays(held[0])[()]
            case "bytes":
                return self.arrays(held[0]).tobytes()
            case "dtype":
                return np.dtype(held[0])
            case "memo":
                return Memo()
            case "generator":
                built = np.random.default_rng()
                built.bit_generator.state = next(items)
                return built
            case "slice":
                return slice(*items)
            case "member":
                return {member.value: member for member in next(items).__members__.values()}[held[1]]
            case "partial":
                function, arguments, keywords = items
                return partial(function, *arguments, **keywords)
            case "method":
                return MethodType(*items)
            case "ufunc" if isinstance(built := getattr(np, held[0]), np.ufunc):
                return built
            case "module" if held[0] in _MODULES:
                return importlib.import_module(held[0])
            case "class":
                return self._class(*held)
            case "function":
                return self._function(*held)
            case "tensor" | "torch dtype" | "device" | "torch generator":
                return self._of_torch(kind, *items)
        raise NotData(f"it holds the {kind} {held[0]}")

    def _of_torch(self, kind: str, name: str, *rest: Any) -> Any:
        import torch

        if kind == "tensor":
            tensor = torch.tensor(self.arrays(name), dtype=rest[0], device=rest[1])
            return torch.nn.Parameter(tensor, requires_grad=False) if rest[2] else tensor
        if kind == "torch dtype":
            return {str(each): each for each in vars(torch).values() if type(each) is torch.dtype}[
                f"torch.{name}"
            ]
        return torch.device(name) if kind == "device" else torch.Generator(name).set_state(rest[0])

    def _module(self, name: str, libraries: tuple[str, ...]) -> ModuleType:
        is_known = any(f"{name}.".startswith(f"{library}.") for library in (_OWN, *libraries))
        if name not in self.modules and not (is_known and not {"tests", "externals"} & set(name.split("."))):
            raise NotData(f"it holds something from {name}")
        return importlib.import_module(self.modules.get(name, name))

    def _class(self, module: str, name: str) -> type:
        if module == "numpy" and name in np.sctypeDict:
            return np.sctypeDict[name]
        home = found = self._module(module, _CLASSES_FROM)
        for step in name.split("."):
            found = vars(found).get(step)  # type: ignore[assignment]
            if not isinstance(found, type) or found.__module__ != home.__name__:
                raise NotData(f"it holds an object of {name}, which is not a class at the top of its module")
        return found  # type: ignore[return-value]

    def _function(self, module: str, name: str, place: int, variables: list[str], *held: Any) -> FunctionType:
        home = self._module(module, _FUNCTIONS_FROM)
        codes = _codes(home.__name__, name)
        if place >= len(codes) or list(codes[place].co_freevars) != list(variables):
            raise NotData(f"the function {name} has changed")
        cells, defaults, keywords, own = map(self.read, held)
        function = FunctionType(codes[place], vars(home), None, defaults, cells)
        function.__kwdefaults__ = keywords
        vars(function).update(own)
        return function


def _codes(module: str, name: str) -> list[CodeType]:
    """The module's functions of this qualified name, in their order, inner ones included."""
    home = importlib.import_module(module)
    found = {id(code): code for code in _within(vars(home), home) if code.co_qualname == name}
    return list(found.values())


def _within(namespace: Mapping[str, Any], home: ModuleType, outer: str = "") -> Iterator[CodeType]:
    for name, value in list(namespace.items()):
        if isinstance(value, type):
            if value.__module__ == home.__name__ and value.__qualname__ == outer + name:
                yield from _within(vars(value), home, f"{outer}{name}.")
            continue
        if isinstance(value, (property, cached_property)):
            value = value.fget if isinstance(value, property) else value.func
        while isinstance(value, (FunctionType, staticmethod, classmethod, type(cache(len)))):
            if isinstance(value, FunctionType) and value.__globals__ is vars(home):
                yield from _with_inner(value.__code__)
            value = getattr(value, "__wrapped__", None)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _with_inner(inner)
