"""Reads the files and tables in which a user gives a model new classes, or examples of them."""

import os
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from zslbench.api.errors import InputError
from zslbench.api.names import clean_name, some
from zslbench.catalog.catalog import Catalog, PathLike


def table_in(path: PathLike, catalog: Catalog) -> pd.DataFrame:
    """A file of any of the dataset folders' formats, with its classes in the column `class`."""
    headings, columns = zip(
        *pkgutil.resolve_name(catalog.registry.table_reader)(Path(path).expanduser()), strict=True
    )
    table = pd.DataFrame(dict(enumerate(columns))).set_axis(list(headings), axis=1)
    return table.where(table != "")


def examples_by_class(examples: Any, are_files: bool, catalog: Catalog) -> dict[str, Any]:
    """Each class's inputs, from a dict, a table, its file, or a folder with a subfolder for each class."""
    if isinstance(examples, (str, os.PathLike)):
        path = Path(examples).expanduser()
        if path.is_dir():
            examples = {own.name: own for own in sorted(path.glob("[!._]*/"))}
        else:
            examples = table_in(path, catalog)
            if are_files and examples.shape[1] == 2:
                column = examples.columns.drop("class")[0]
                examples[column] = examples[column].map(path.parent.joinpath, na_action="ignore")
    examples = examples.to_pandas() if hasattr(examples, "to_pandas") else examples
    if isinstance(examples, pd.DataFrame):
        names = examples[column := _class_column(examples)].fillna("").map(clean_name)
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


def _class_column(table: pd.DataFrame) -> Any:
    if len(found := [each for each in table.columns if clean_name(each).casefold() == "class"]) != 1:
        raise InputError(
            f"The table of examples needs one column `class`, and has {some(map(str, table.columns))}."
        )
    return found[0]
