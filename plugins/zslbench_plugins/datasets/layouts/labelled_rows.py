"""Reads a table of new classes, or of their examples, for a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from zslbench_plugins.datasets.layouts.formats.cells import heading_key, is_number
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.new_features import without_totals

_CLASS_COLUMNS = ("class", "label", "category", "intent")
_TEXT_COLUMNS = ("text", "description", "descriptions")


def read(path: Path) -> list[tuple[str, Sequence[Any]]]:
    """Each column with its heading. The first is `class`, and the others hold texts or numbers."""

    def has_classes(cells: Sequence[str]) -> bool:
        return any(heading_key(cell) in _CLASS_COLUMNS for cell in cells)

    table = read_table(Source.alone(path), "class", or_header=has_classes)
    table = without_totals(replace(table, strict=True))
    table.name_other_sheets()
    first = next(position for name in _CLASS_COLUMNS if (position := table.find(name)) is not None)
    columns: dict[int, Any] = table.columns(n for n in table.value_columns() if n != first)
    if (texts := table.find("text")) is not None:
        columns[texts] = table.texts(texts)
    free = (n for n in columns if heading_key(table.header[n]) not in _TEXT_COLUMNS)
    numeric = [n for n in free if 2 * sum(map(is_number, columns[n])) >= len(columns[n])]
    columns |= dict(zip(numeric, table.numbers(table.rows(), numeric).T, strict=True))
    return [("class", table.texts(first)), *((table.headings[n], own) for n, own in columns.items())]
