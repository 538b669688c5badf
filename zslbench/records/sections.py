"""Parses a registry's or a board's YAML file into validated pydantic models."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from zslbench.api.decoding import read_text
from zslbench.api.errors import InputError, find_name


class Section(BaseModel):
    """A mapping whose keys ignore letter case. An empty value is one that was not given."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = {key: value for key, value in data.items() if value != ""}
        return {find_name("key", str(key), cls.model_fields): value for key, value in given.items()}


Top = TypeVar("Top", bound=Section)


class _TextConstructor(yaml.constructor.BaseConstructor):
    """Builds only text, lists and mappings, so `no` and `007` stay as typed and no tag can run code."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value).casefold() in seen:
                problem = f"{key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value).casefold())
        mapping = super().construct_mapping(node, deep)
        return {key: "" if value in ("null", "~") else value for key, value in mapping.items()}


class _TextLoader(_TextConstructor, yaml.BaseLoader):
    pass


class _OwnFileLoader(_TextConstructor, yaml.CBaseLoader):
    """Ten times as fast, but deep nesting would crash it, so it reads no file of a user's."""


def read_sections(path: Path, model: type[Top], max_bytes: int, own: bool = False) -> Top:
    if path.is_file() and path.stat().st_size > max_bytes:
        kind = model.__name__.lower()
        raise InputError(f"{path} is larger than the {max_bytes:,} bytes allowed for a {kind}.")
    try:
        # A no-break space comes with text that is pasted from a web page.
        text = path.read_text("utf-8") if own else read_text(path).replace("\N{NO-BREAK SPACE}", " ")
        return model.model_validate(yaml.load(text, _OwnFileLoader if own else _TextLoader) or {})
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}.") from error
    except ValidationError as error:
        raise InputError(f"{path}, at {first_fault(error)}") from error


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    place = " > ".join(map(str, first["loc"])) or "the top level"
    return f"{place}: {first['msg'].removeprefix('Value error, ')}"
