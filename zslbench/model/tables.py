"""Reads the files and tables in which a user gives a model new classes, or examples of them."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from zslbench.api.decoding import read_text
from zslbench.api.errors import InputError, as_input_error
from zslbench.api.names import clean_name, some

_CLASS_COLUMNS = ("class", "label")


def read_table(path: Path) -> pd.DataFrame:
    """A CSV file with every cell as text, an empty one as NaN, and its column of classes named `class`."""
    text = read_text(path).lstrip()
    separator = max(",;\t", key=text.partition("\n")[0].count)
    with as_input_error(f"Cannot read {path} as a CSV file", ValueError):
        cells = pd.read_csv(io.StringIO(text), sep=separator, header=None, dtype=str, keep_default_na=False)
    cells = cells.fillna("").map(clean_name)
    cells = cells.where(cells != "").dropna(how="all").dropna(how="all", axis=1)
    table = cells[1:].set_axis(cells[:1].fillna("").to_numpy().ravel(), axis=1).reset_index(drop=True)
    table = table.rename(columns={_class_column(table, str(path)): "class"})
    if not len(table):
        raise InputError(f"{path} has a heading and no rows.")
    return table


def examples_by_class(examples: Any, are_files: bool) -> dict[str, Any]:
    """Each class's inputs, from a dict, a table, a CSV file, or a folder with a subfolder for each class."""
    if isinstance(examples, (str, os.PathLike)):
        path = Path(examples).expanduser()
        if path.is_dir():
            examples = {own.name: own for own in sorted(path.glob("[!._]*/"))}
        else:
            examples = read_table(path)
            if are_files and examples.shape[1] == 2:
                column = examples.columns.drop("class")[0]
                examples[column] = examples[column].map(path.parent.joinpath, na_action="ignore")
    examples = examples.to_pandas() if hasattr(examples, "to_pandas") else examples
    if isinstance(examples, pd.DataFrame):
        names = (
            examples[column := _class_column(examples, "The table of examples")].fillna("").map(clean_name)
        )
        examples = dict(list(examples.drop(columns=column).groupby(names.to_numpy(), sort=False)))
    if not isinstance(examples, Mapping) or not examples:
        raise InputError(
            "Give the examples as a dict from class to inputs, as a table with a column `class`, or as a "
            "folder with a subfolder for each class."
        )
    named = {clean_name(name): inputs for name, inputs in examples.items()}
    if "" in named or len(named) < len(examples):
        raise InputError(
            "An example has no class." if "" in named else "Two classes of examples have one name."
        )
    return named


def _class_column(table: pd.DataFrame, where: str) -> Any:
    for wanted in _CLASS_COLUMNS:
        if len(found := [each for each in table.columns if clean_name(each).casefold() == wanted]) == 1:
            return found[0]
    raise InputError(f"{where} needs one column `class`. Its columns are {some(map(str, table.columns))}.")
