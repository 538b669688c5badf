"""The settings of dataset.yaml that say how to read the folder's files."""

import codecs
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from zslbench.api import InputError, clean_name, find_name

_SINGLE = (
    "encoding",
    "csv_separator",
    "xlsx_sheet",
    "use_array",
    "class_column",
    "key_column",
    "class_order",
    "class_per",
)
_LISTS = ("use_columns", "drop_columns", "ignore_files")
READING = _SINGLE + _LISTS

Settings: TypeAlias = Mapping[tuple[str, str], list[str]]  # by setting and file; "" is the whole folder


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
