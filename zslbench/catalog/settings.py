"""A plugin's settings (its hyperparameters): lists them, and checks values against their types."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Any, cast, get_type_hints

import numpy as np
from pydantic import TypeAdapter, ValidationError

from zslbench.api.errors import InputError, find_name
from zslbench.api.method import Part


def check_definition(factory: type[Part]) -> None:
    """Raise InputError unless the class is a frozen dataclass that can be built with no arguments."""
    name = factory.__name__
    for owner in factory.__mro__:
        annotations = inspect.get_annotations(owner)
        declares_fields = any("ClassVar" not in str(hint) for hint in annotations.values())
        if issubclass(owner, Part) and declares_fields and "__dataclass_fields__" not in vars(owner):
            raise InputError(
                f"Put @dataclass(frozen=True) above {owner.__name__}, so that its fields are settings."
            )
    if inspect.isabstract(factory):
        raise InputError(f"{name} has no fit method.")
    for field in fields(factory):
        if field.name in ("space", "needs", "stochastic", "citation", "fidelity", "scores_seen"):
            raise InputError(f"{name}.{field.name} is not a setting: remove its type annotation.")
        if field.default is MISSING:
            raise InputError(f"Give the setting {name}.{field.name} a default.")
        if getattr(factory, field.name) != field.default:
            raise InputError(f"Give {name}.{field.name} a type annotation, or its new default is ignored.")


def settings_of(plugin: Part) -> dict[str, Any]:
    """Every setting, the plugin's own first."""
    ordered = sorted(fields(plugin), key=lambda field: field.name in ("preprocess", "attributes"))
    return {field.name: getattr(plugin, field.name) for field in ordered}


def setting_name(factory: type[Part], typed: str) -> str:
    return find_name(f"setting of {factory.__name__}", typed, [field.name for field in fields(factory)])


def checked_value(factory: type[Part], setting: str, value: Any) -> Any:
    """The value converted to the setting's type. It may be text as the user typed it."""
    value = value.item() if isinstance(value, np.generic) else value
    readings = [value]
    if isinstance(value, str):
        readings += [value.lower(), None if value.lower() in ("none", "null") else _number(value)]
    complaints = []
    for reading in readings:
        try:
            return _plain(_adapter(cast(type, factory), setting).validate_python(reading))
        except ValidationError as error:
            complaints.append(" or ".join(dict.fromkeys(item["msg"] for item in error.errors())))
        except ValueError as error:
            complaints.append(str(error))
    raise InputError(f"{factory.__name__} cannot take {setting}={value}: {complaints[0]}.")


def build(factory: type[Part], settings: Mapping[str, Any]) -> Part:
    values = {name: checked_value(factory, name, value) for name, value in settings.items()}
    try:
        return factory(**values)
    except ValueError as error:
        raise InputError(f"{factory.__name__} refuses its settings: {error}") from error


@cache
def _adapter(factory: type, setting: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(factory, include_extras=True)[setting])


def _number(text: str) -> float | str:
    """Lets `1e3` be a whole number, and `2` one of a Literal's values."""
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if value is None or isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError("a setting must be a finite number, text, a truth value, None or a tuple of these")
