"""The descriptions of the classes: a table with a row for each text, or JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from zslbench.api import InputError, clean_name, match_classes
from zslbench_plugins.datasets.layouts.files import TABLES
from zslbench_plugins.datasets.layouts.formats.cells import heading_key
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.layouts.formats.name_lists import lists_classes
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.inventory import FileKind, Roles, Source

DESCRIPTIONS = FileKind(["descriptions"], (*TABLES, ".json"))
_JSON_FORM = 'Give each class a text or a list of texts, as in {"zebra": ["striped", "hoofed"]}.'


def read_descriptions(source: Source | None, class_names: Sequence[str]) -> tuple[list[Sequence[str]], Roles]:
    """The text, or the several texts, of each class, and the file's role.

    A faulty file in a format other than CSV is only named as unused, since it may not be meant for us.
    """
    if source is None:
        return [], {}
    try:
        by_class, roles = texts_by_class(source, class_names)
        listed = list(by_class)
        order = match_classes(class_names, listed, f"{source} needs a row for each of these classes")
    except InputError as error:
        if source.suffix == ".csv":
            raise
        return [], source.unused(str(error))
    return [texts if len(texts := by_class[listed[row]]) > 1 else texts[0] for row in order], roles


def texts_by_class(source: Source, classes: Sequence[str]) -> tuple[Mapping[str, tuple[str, ...]], Roles]:
    pairs, roles = _from_json(source) if source.suffix == ".json" else _from_table(source, classes)
    by_class: dict[str, tuple[str, ...]] = {}
    for name, text in dict.fromkeys(pairs):
        by_class[name] = (*by_class.get(name, ()), text)
    return by_class, roles


def _from_table(source: Source, classes: Sequence[str]) -> tuple[Iterable[tuple[str, str]], Roles]:
    table = read_table(source, "description")
    text, key = table.position("description"), table.stated("class_column")
    key = table.find("class") if key is None else key
    if key is None:
        others = table.columns(n for n in range(len(table.header)) if n != text)
        key = next((n for n, names in others.items() if lists_classes(names, classes)), None)
    if key is None:
        raise InputError(f"{source} needs a column named class beside description.")
    role = f"the descriptions; column {table.headings[key]} is the class, and {table.headings[text]} the text"
    return zip(table.texts(key), table.texts(text), strict=True), table.used_as(role)


class _Pairs(list[tuple[str, Any]]):
    """A JSON object, in which a key may be repeated."""


def _from_json(source: Source) -> tuple[Iterable[tuple[str, str]], Roles]:
    """An object from class to texts, or a list of objects with `class` and `description`."""
    try:
        content = json.loads(source.text(), object_pairs_hook=_Pairs, parse_int=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}. {_JSON_FORM}") from error
    if type(content) is list and all(isinstance(item, _Pairs) for item in content):
        records = [{heading_key(key).removesuffix("s"): value for key, value in item} for item in content]
        content = _Pairs((record.get("clas", ""), record.get("description")) for record in records)
    if not isinstance(content, _Pairs):
        raise InputError(f"{source} does not map classes to texts. {_JSON_FORM}")
    pairs = []
    for name, value in content:
        texts = value if type(value) is list else [value]
        if not all(isinstance(text, str) for text in texts) or not any(texts := [*map(clean_name, texts)]):
            raise InputError(f"{source} has no text for {name!r}. {_JSON_FORM}")
        pairs += [(clean_name(name), text) for text in texts if text]
    return pairs, {source: "the descriptions"}


def write_descriptions(folder: Path, phrases: Iterable[tuple[str, Sequence[str]]]) -> None:
    rows = ((name, text) for name, texts in phrases for text in texts)
    write_csv(folder / "descriptions.csv", ["class", "description"], rows)
