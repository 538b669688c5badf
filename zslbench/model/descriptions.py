"""A new class's description as a user gives it: texts, attribute values, or a row of a table."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from zslbench.api.arrays import Floats
from zslbench.api.auxiliary import ClassVectors
from zslbench.api.errors import InputError, as_input_error, find_name, log
from zslbench.api.names import clean_name, repeated_names, some
from zslbench.api.tables import is_totals_row

_TEXT_COLUMNS = ("description", "descriptions", "text")
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


def named(descriptions: Any, taken: Sequence[str], columns: Sequence[str]) -> dict[str, Any]:
    """The descriptions by class name, from a dict or from a table with the attribute `columns`."""
    descriptions = descriptions.to_pandas() if hasattr(descriptions, "to_pandas") else descriptions
    if isinstance(descriptions, pd.DataFrame):
        pairs = _table_rows(descriptions, columns)
    elif hasattr(descriptions, "items"):
        pairs = list(descriptions.items())
    else:
        raise InputError("Give the new classes as a dict from name to description, a DataFrame or a file.")
    names = ["" if pd.isna(name) is True else clean_name(name) for name, _ in pairs]
    if "" in names:
        raise InputError(f"New class {names.index('') + 1} has an empty name.")
    if twice := repeated_names(names):
        raise InputError(f"These new classes are given more than once: {some(twice)}.")
    if clashes := sorted(set(names).intersection(map(clean_name, taken))):
        raise InputError(f"A new class needs a name of its own, and these are taken: {some(clashes)}.")
    return {name: description for name, (_, description) in zip(names, pairs, strict=True)}


def _table_rows(table: Any, columns: Sequence[str]) -> list[tuple[Any, Any]]:
    attributes = {clean_name(column).casefold(): column for column in columns}
    table = _by_class(table, attributes)
    others = [each for each in table.columns if each.casefold() not in attributes]
    texts = [each for each in others if each.casefold() in _TEXT_COLUMNS]
    if not table.shape[1]:
        return [(name, "") for name in table.index]
    if len(others) == table.shape[1]:
        if others == [str(n) for n in range(len(columns))]:
            return list(zip(table.index, table.to_numpy(), strict=True))
        if len(texts) == 1 or (len(others) == 1 and not _has_numbers(table[others[0]])):
            groups = table[(texts or others)[0]].groupby(level=0, sort=False, dropna=False)
            return [(name, own.iloc[0] if len(own) == 1 else own.dropna().tolist()) for name, own in groups]
    given = set(map(str.casefold, table.columns))
    if missing := [column for key, column in attributes.items() if key not in given]:
        log.warning("The table of new classes lacks the columns %s, so they count as 0.", some(missing))
    # Any other column stays, to be refused: it may be a misspelt attribute, or one that the model lacks.
    remarks = [] if missing else [each for each in others if not _has_numbers(table[each])]
    if spare := [each for each in remarks if each not in texts and table[each].notna().any()]:
        log.warning("The columns %s are no attributes of the model, so they were left out.", some(spare))
    return list(table.drop(columns=[*texts, *remarks]).iterrows())


def _by_class(table: Any, attributes: Collection[str]) -> Any:
    """With the classes' names as its index, and without empty rows or a last row of totals."""
    if table.index.nlevels > 1 or table.columns.nlevels > 1:
        raise InputError(
            "The table of new classes needs one name for each row and each column, and not several levels. "
            "If it came from a file, check the file's separator and its first line."
        )
    table = table.rename(columns=clean_name)
    if twice := repeated_names(table.columns):
        raise InputError(f"The table of new classes repeats the columns {some(twice)}.")
    others = [each for each in table.columns if each.casefold() not in (*attributes, *_TEXT_COLUMNS)]
    headings = [each for each in others if each.casefold() == "class"]
    is_numbered = pd.api.types.is_integer_dtype(table.index)
    if is_numbered and not headings:
        headings = [each for each in others if each == table.columns[0] and not _has_numbers(table[each])]
    if headings:
        table = table.set_index(headings[0])
    elif isinstance(table.index, pd.RangeIndex) and len(table):
        log.warning("The table of new classes has no column `class`, so its row numbers name them.")
    table = table[table.index.notna() | table.notna().any(axis=1)]
    numbers = table.select_dtypes("number").to_numpy(float, na_value=np.nan)
    is_footer = len(table) and clean_name(table.index[-1]).casefold() in _TOTALS
    if is_footer and is_totals_row(table.index[-1], numbers[-1], numbers[:-1]):
        log.warning("The row %r is no class, so it was left out.", table.index[-1])
        return table.iloc[:-1]
    return table


def _has_numbers(column: Any) -> bool:
    return bool(pd.to_numeric(column, errors="coerce").notna().any())


def texts_of(description: Any) -> list[str] | None:
    """The description's non-empty texts, or None if it is not text."""
    items = list(description) if isinstance(description, (list, tuple, np.ndarray)) else [description]
    if pd.isna(description) is True:
        return []
    if not all(isinstance(item, str) for item in items):
        return None
    return [text for item in items if (text := clean_name(item))]


def mentions(text: str, columns: Sequence[str]) -> bool:
    """Whether a text reads as attribute values: a list of numbers, or names of these columns."""
    typed, known = _typed(text, 1.0), set(map(str.casefold, columns))
    return isinstance(typed, list) or any(column.casefold() in known for column in typed.index)


def attribute_row(name: str, description: Any, known: ClassVectors) -> Floats:
    """A class's vector, from a value for every attribute or from named attributes with 0 for the rest."""
    given = _typed(description, known.values.max()) if isinstance(description, str) else description
    if hasattr(given, "items"):
        given = _in_order(name, list(given.items()), known.columns)
    with as_input_error(f"The attribute values of {name!r} must be numbers", TypeError, ValueError):
        row = np.array(given, np.float64)
    if row.shape != (len(known.columns),):
        raise InputError(f"{name!r} needs a value for each of {len(known.columns)} attributes.")
    if gaps := [known.columns[n] for n in np.flatnonzero(~np.isfinite(row)).tolist()]:
        raise InputError(f"{name!r} needs a finite value for {some(gaps)}.")
    return row


def _in_order(name: str, pairs: Sequence[tuple[Any, Any]], columns: Sequence[str]) -> list[Any]:
    spelling = [*map(clean_name, columns)]
    try:
        given = [find_name("attribute", clean_name(column), spelling) for column, _ in pairs]
    except InputError as error:
        raise InputError(
            f"This model knows classes by attributes, so describe {name!r} by them. {error}"
        ) from None
    if twice := repeated_names(given):
        raise InputError(f"{name!r} has more than one value for {some(twice)}.")
    values = dict(zip(given, (value for _, value in pairs), strict=True))
    return [values.get(column, 0) for column in spelling]


def _typed(text: str, highest: float) -> Any:
    """A list for `0.2,1,0`, and a Series for `striped,hooves=0.5`, where a bare attribute gets `highest`."""
    items = [item.strip() for item in text.split(",")]
    with suppress(ValueError):
        return list(map(float, items))
    parts = [item.partition("=") for item in items]
    values = [value if equals else highest for _, equals, value in parts]
    return pd.Series(values, [column.strip() for column, _, _ in parts], object)
