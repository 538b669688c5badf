"""Serialises a scorer as JSON nodes and arrays. Functions and classes are stored by name, never as code.

names.py says what may be named.
"""

import importlib
import re
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, cached_property, partial
from itertools import chain
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.memo import Memo
from zslbench.identity.modules import nested_code
from zslbench.model.file import Arrays
from zslbench.model.names import WHOLE_MODULES, Names, NotData

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, frozenset, list, set, dict, OrderedDict)}
_GPU = re.compile(r"cuda(:\d+)?")
_GPU_GENERATOR_BYTES = 16  # a seed and an offset
# The parameters by which scikit-learn's estimators use files, and the values that turn that off.
_FILE_PARAMETERS = {"memory": None, "input": "content"}


@dataclass
class Writer:
    add_array: Callable[[NDArray[Any]], str]
    substitute: Callable[[Any], Any] = lambda value: value  # what to store in place of a value
    nodes: list[Any] = field(default_factory=list)
    _written: dict[int, tuple[int, Any]] = field(default_factory=dict)  # holding a value keeps its id its own

    @property
    def values(self) -> list[Any]:
        return [value for _, value in self._written.values()]

    def write(self, value: Any) -> Any:
        """A plain value as it is, and any other as a list that holds its node's number."""
        if value is None or type(value) in (bool, int, str) or (type(value) is float and np.isfinite(value)):
            return value
        if id(value) not in self._written:
            number = len(self.nodes)
            self._written[id(value)] = number, value
            self.nodes.append(None)
            self.nodes[number] = self._node(self.substitute(value))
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
                items = chain.from_iterable(value.items()) if isinstance(value, dict) else value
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
                dtype, is_parameter = self.write(value.dtype), isinstance(value, torch.nn.Parameter)
                return ["tensor", self.add_array(array), dtype, str(value.device), is_parameter]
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
    arrays: Arrays
    names: Names
    device: str = "cpu"  # takes the place of a GPU that the file names
    texts: frozenset[str] = frozenset()  # names of classes and attributes, one of which may be "cuda"
    _read: dict[int, Any] = field(default_factory=dict)
    _foreign: set[int] = field(default_factory=set)  # the nodes that code other than the user's gets to use

    def whole(self, value: Any) -> Any:
        self._note_holders(value)
        return self.read(value)

    def _note_holders(self, root: Any) -> None:
        """Refuse a module or a library's class that is held by anything but the user's own code."""
        pending, done = [(root, False)], set()
        while pending:
            value, is_own = pending.pop()
            if not isinstance(value, list) or (value[0], is_own) in done:
                continue
            done.add((value[0], is_own))
            kind, *held = self.nodes[value[0]]
            if kind == "function":
                is_own, held = self._is_own(value), held[4:]
            elif kind in ("object", "named tuple", "member"):
                is_own, held = self._is_own(held[0]), held[1:]
            elif kind in ("partial", "method"):
                is_own = is_own or self._is_own(held[0])
            elif not is_own:
                if kind == "module" or (kind == "class" and not self._may_be_passed(*held)):
                    raise NotData(f"it holds the {kind} {held[-1]}, which only your own code may use")
                self._foreign.add(value[0])
            pending += [(each, is_own) for each in held]

    def _may_be_passed(self, module: str, name: str) -> bool:
        is_users_layer = module.startswith("torch.") and bool(self.names.own)
        return module == "numpy" or is_users_layer or self.names.is_own(module, name)

    def _is_own(self, value: Any) -> bool:
        kind, *held = self.nodes[value[0]]
        if kind in ("partial", "method"):
            return self._is_own(held[0])
        return kind in ("class", "function") and self.names.is_own(*held[:2])

    def read(self, value: Any) -> Any:
        if not isinstance(value, list):
            return self.device if isinstance(value, str) and _GPU.fullmatch(value) else value
        (number,) = value
        if number not in self._read:
            built = self._built(partial(self._read.setdefault, number), *self.nodes[number])
            self._read[number] = built
            if isinstance(built, dict) and number in self._foreign:
                _turn_off_files(built)
        return self._read[number]

    def _built(self, keep: Callable[[Any], Any], kind: str, *held: Any) -> Any:
        """Build one node. `keep` registers a container before it is filled, so it may refer to itself."""
        are_texts = kind in _COLLECTIONS and all(type(each) is str and each in self.texts for each in held)
        items = iter(held) if are_texts else map(self.read, held)
        match kind:
            case "tuple" | "frozenset" | "set":
                return _COLLECTIONS[kind](items)
            case "list":
                (built := keep([])).extend(items)
                return built
            case "dict" | "OrderedDict":
                keys = (self.read(key) if isinstance(key, list) else key for key in held[::2])
                built = keep(_COLLECTIONS[kind]())
                built.update(zip(keys, map(self.read, held[1::2]), strict=True))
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
            case "module" if held[0] in WHOLE_MODULES:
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
            dtypes = {str(each): each for each in vars(torch).values() if type(each) is torch.dtype}
            return dtypes[f"torch.{name}"]
        if kind == "device":
            return torch.device(name)
        if name == "cpu" and len(rest[0]) == _GPU_GENERATOR_BYTES:
            return torch.Generator().manual_seed(int.from_bytes(bytes(rest[0][:8].tolist()), "little"))
        return torch.Generator(name).set_state(rest[0])

    def _class(self, module: str, name: str) -> type:
        if module == "numpy" and name in np.sctypeDict:
            return np.sctypeDict[name]
        home, name = self.names.home(module, name, is_class=True)
        found = home
        for step in name.split("."):
            found = vars(found).get(step)  # type: ignore[assignment]
            if not isinstance(found, type) or found.__module__ != home.__name__:
                raise NotData(f"it holds an object of {name}, which is not a class at the top of its module")
        return found  # type: ignore[return-value]

    def _function(self, module: str, name: str, place: int, variables: list[str], *held: Any) -> FunctionType:
        home, name = self.names.home(module, name, is_class=False)
        codes = _codes(home.__name__, name)
        if place >= len(codes) or list(codes[place].co_freevars) != list(variables):
            raise NotData(f"the function {name} has changed")
        cells, defaults, keywords, own = map(self.read, held)
        function = FunctionType(codes[place], vars(home), None, defaults, cells)
        function.__kwdefaults__ = keywords
        vars(function).update(own)
        return function


def _turn_off_files(parameters: dict[Any, Any]) -> None:
    for key, value in parameters.items():
        name = key.rpartition("__")[2] if isinstance(key, str) else ""  # a search's keys have a prefix
        is_text = isinstance(value, np.ndarray) and value.dtype.kind == "U"
        if name in _FILE_PARAMETERS and (is_text or isinstance(value, (str, list, tuple))):
            parameters[key] = _FILE_PARAMETERS[name]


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
                yield from nested_code(value.__code__)
            value = getattr(value, "__wrapped__", None)
