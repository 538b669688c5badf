"""Provenance and settings: dataset.yaml for a folder, and NAME.yaml for the feature file NAME.*."""

import codecs
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from zslbench.api import InputError, clean_name, find_name, read_text
from zslbench_plugins.datasets.layouts.files import entries

MAX_BYTES = 2**18
_PARSING = ("encoding", "csv_separator", "xlsx_sheet", "use_array")
_JOINING = ("class_column", "key_column", "class_order", "class_per")
_LISTS = ("use_columns", "drop_columns", "ignore_files")
READING = _PARSING + _JOINING + _LISTS

Settings: TypeAlias = Mapping[tuple[str, str], list[str]]  # by setting and file; "" is the whole folder


def yaml_file(folder: Path, name: str) -> Path | None:
    spellings = (f"{name}.yaml".casefold(), f"{name}.yml".casefold())
    return next((path for path in entries(folder) if path.name.casefold() in spellings), None)


def read_yaml(folder: Path, name: str) -> dict[str, str]:
    """The keys and values of NAME.yaml, all as text. It is empty if there is no such file."""
    return as_facts(parse_yaml(path)) if (path := yaml_file(folder, name)) else {}


def as_facts(content: Mapping[str, Any]) -> dict[str, str]:
    return {key: _text(value) for key, value in content.items()}


def parse_yaml(path: Path, read: Callable[[Path], str] = read_text) -> dict[str, Any]:
    """Parse a file as strings, lists and mappings. Its top keys become lower case with underscores."""
    import yaml

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KiB.")
    text = read(path).replace("\xa0", " ")
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise InputError(
                    f"{path}, line {line}: YAML tags and aliases are not read. Write plain values, "
                    "and quote one that begins with *."
                )
        content = yaml.load(text, yaml.BaseLoader) or {}  # this loader builds strings, lists and dicts only
        if not isinstance(content, dict):
            raise InputError(f"{path} must hold lines such as `backbone: ResNet-50`.")
        return {"_".join(key.casefold().replace("-", " ").split()): content[key] for key in content}
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(
            f"{path} is not valid YAML: {reason}. Quote a value that holds a colon or begins with *."
        ) from error


def write_yaml(path: Path, facts: Mapping[str, str]) -> None:
    import yaml

    path.write_text(yaml.safe_dump(dict(facts), allow_unicode=True, sort_keys=False), encoding="utf-8")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    return "; ".join(map(_text, value)) if isinstance(value, list) else clean_name(value)


def is_setting(key: str, value: Any) -> bool:
    """Whether an entry of dataset.yaml is a setting. `encoding: one-hot` names no codec, so it is not."""
    if key == "encoding" and isinstance(value, str):
        try:
            codecs.lookup(value)
        except (LookupError, ValueError):
            return False
    return key in READING


def parse_settings(content: Mapping[str, Any], path: Path, files: Collection[str]) -> Settings:
    """The settings in a YAML file's content. `files` are the names by which one may refer to a file."""
    values = {}
    for key in READING:
        given = content.get(key) or {}
        if key == "use_columns" and not isinstance(given, dict):
            raise InputError(f"{key} in {path} must name the file, as in `{key}: {{features.csv: [a]}}`.")
        for file, value in (given if isinstance(given, dict) else {"": given}).items():
            items = value if isinstance(value, list) and key in _LISTS else [value]
            if not all(isinstance(item, str) for item in items):
                raise InputError(f"{key} in {path} takes {'a list' if key in _LISTS else 'one value'}.")
            file = file and find_name(f"file under {key} in {path}:", clean_name(file), files)
            values[key, file] = [clean_name(item) or item for item in items if item]
    return values
