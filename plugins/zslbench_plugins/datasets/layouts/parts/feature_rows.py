"""Reads a feature file as a row for each sample, leaving out columns of ids, labels and text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Floats, InputError, Ints
from zslbench_plugins.datasets.layouts.columns import (
    Choice,
    Doubt,
    as_texts,
    feature_doubt,
    how_to_drop,
    is_dropped,
    is_label_heading,
    is_whole,
    may_number_classes,
    text_doubt,
)
from zslbench_plugins.datasets.layouts.files import ARRAYS
from zslbench_plugins.datasets.layouts.formats.array_files import shape_text
from zslbench_plugins.datasets.layouts.formats.cells import (
    heading_key,
    is_counter_heading,
    is_number,
    is_quantity,
)
from zslbench_plugins.datasets.layouts.formats.matrix import ARRAY_NAMES, NEVER_VALUES, Matrix, read_matrix
from zslbench_plugins.datasets.layouts.inventory import Roles, Source
from zslbench_plugins.datasets.layouts.parts.joining import check_labels, join
from zslbench_plugins.datasets.layouts.parts.samples import Samples
from zslbench_plugins.wording import some

_EDGE = 2  # of an array, only this many columns at each end are examined, where labels get stacked on


class Features(NamedTuple):
    values: Floats
    headings: Sequence[str]  # empty if the file has none
    roles: Roles


def read_features(
    source: Source, samples: Samples, sample_per: str, labels: Mapping[Source, Sequence[str]]
) -> Features:
    """Read a row for each sample. `labels` are those of other files, in this file's order, to check."""
    count = len(samples.classes)
    matrix = _as_rows(source, read_matrix(source, count, bool(samples.columns)), samples, sample_per)
    values, headings = matrix.values, matrix.headings or [f"#{n + 1}" for n in range(matrix.values.shape[1])]
    beside = {name: column for name, column in matrix.beside.items() if len(column) == len(values)}
    whole = _whole_columns(values, is_array=source.suffix in ARRAYS or not matrix.headings)
    roles: dict[str, str] = {}

    untrusted = {n: headings[n] for n in whole if headings[n] not in matrix.trusted}
    named = {heading: values[:, n] for n, heading in untrusted.items() if matrix.headings}
    numeric = {name: as_texts(own) for name, own in named.items() if len(np.unique(own)) == len(own)}
    labels = {name: column for name, column in labels.items() if len(column) == len(values)}
    if joined := join(source, beside, numeric if samples.columns else {}, samples):
        key, rows = joined
        roles[key.heading] = f"joins it to column {key.listed_heading} of {samples.listed_in}"
        if spare := len(values) - len(rows):
            fact = f"{spare:,} rows of {source.label} are not in {samples.listed_in}, so they were left out"
            source.inventory.warn(fact, "List them there to use them")
        values = values if np.array_equal(rows, np.arange(len(values))) else values[rows]
        beside = {name: [column[row] for row in rows] for name, column in beside.items()}
        labels = {file: [column[row] for row in rows] for file, column in labels.items()}
    elif len(values) != count:
        raise _wrong_size(source, values.shape, samples)

    mend = "list the file under `ignore_files` in dataset.yaml"
    agreeing = [file for file, column in labels.items() if check_labels(column, file.label, samples, mend)]
    for name, column in beside.items():
        roles[name] = roles.get(name) or _role(source, matrix, name, column, samples)
    open_columns = {n: heading for n, heading in untrusted.items() if heading not in roles}
    for doubt in _doubts(source, values, open_columns, len(whole), samples):
        is_left_out = doubt.is_left_out and bool(matrix.headings)
        replace(doubt, is_left_out=is_left_out).tell(source, "a feature")
        roles |= {doubt.heading: f"{doubt.reason}, and is left out"} if is_left_out else {}

    kept = [n for n, name in enumerate(headings) if name not in roles]
    shown = f"array {matrix.array}" if matrix.array else f"columns {some(headings[n] for n in kept)}"
    shown = "an array for each sample" if matrix.array == ARRAY_NAMES else shown
    parts = [f"the features, from {shown}" if matrix.array or matrix.headings else "the features"]
    kind = "array" if matrix.array else "column"
    parts += [f"{'its name' if n == ARRAY_NAMES else f'{kind} {n}'} {role}" for n, role in roles.items()]
    if not joined and samples.listed_in != source.label:
        parts.append("rows matched by position")
    values = values if len(kept) == len(headings) else values[:, kept]
    _notice_class_codes(source, values, samples)
    files = dict.fromkeys(agreeing, f"labels, which agree with {samples.listed_in}")
    files[source] = "; ".join(parts)
    return Features(values, [headings[n] for n in kept if matrix.headings], files)


def _notice_class_codes(source: Source, values: NDArray[Any], samples: Samples) -> None:
    """Warn if all samples of a class have the same features, as one-hot labels would."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(name, row), row) for row, name in enumerate(samples.classes))
    is_repeated = 2 * len(set(samples.classes)) <= len(values)
    if is_repeated and all(np.array_equal(values[a], values[b]) for a, b in pairs):
        source.inventory.warn(
            f"all samples of a class have the same features in {source.label}",
            "If it holds the labels, choose the features with --features",
        )


def _as_rows(source: Source, matrix: Matrix, samples: Samples, sample_per: str) -> Matrix:
    """Orient the matrix with a row for each sample, and remove the columns that dataset.yaml drops."""
    count, shape = len(samples.classes), matrix.values.shape
    size = shape_text(shape)
    if sum(length > 1 for length in shape) > 2:
        raise InputError(f"{source} holds a {size} array. Features must be one vector per sample.")
    is_named = bool(matrix.headings) and not all(name.startswith("#") for name in matrix.beside)
    if shape == (count, count) and not sample_per and not is_named:
        raise InputError(
            f"{source} is {size}, so a sample may be a row or a column. Say which in dataset.yaml "
            "beside it, with `sample_per: row` or `sample_per: column`."
        )
    if shape[1:] == (count,) and (shape[0] != count or sample_per == "column"):
        matrix = matrix.transposed()
    elif len(shape) > 2 and shape[0] == 1 and np.squeeze(matrix.values).shape[0] == count:
        matrix = replace(matrix, values=np.squeeze(matrix.values))
    if not shape or (len(matrix.values) != count and not matrix.beside):
        raise _wrong_size(source, shape, samples)
    values = matrix.values.reshape(len(matrix.values), matrix.values.size // max(len(matrix.values), 1))
    if matrix.headings or not (source.stated("drop_columns") or source.stated("use_columns")):
        return replace(matrix, values=values)
    headings = [f"#{n + 1}" for n in range(values.shape[1])]
    choice = Choice.of(source, [*headings, *matrix.beside])
    values = values[:, [n for n in range(len(headings)) if n not in choice.dropped]]
    return replace(matrix, values=values, trusted=frozenset(headings if choice.used else ()))


def _whole_columns(values: NDArray[Any], is_array: bool) -> list[int]:
    positions = np.flatnonzero((values[:50] == np.floor(values[:50] + 0.0)).all(axis=0))
    if is_array:
        positions = positions[(positions < _EDGE) | (positions >= values.shape[1] - _EDGE)]
    return [int(n) for n in positions if is_whole(values[:, n])]


def _role(source: Source, matrix: Matrix, name: str, column: Sequence[str], samples: Samples) -> str:
    """Describe a column that holds no features. A column of malformed numbers is refused."""
    is_text = bool(matrix.headings) and not all(map(is_number, filter(None, column[:50])))
    may_be_labels = is_label_heading(name) or (is_text and not set(column).isdisjoint(samples.classes))
    if may_be_labels and not is_dropped(source, name) and _agrees(source, name, column, samples):
        is_own = samples.listed_in == source.label
        return "holds the classes" if is_own else f"holds the classes, as in {samples.listed_in}"
    if name in matrix.unwanted or is_dropped(source, name):
        return "is left out by dataset.yaml"
    is_known = heading_key(name) in {*NEVER_VALUES, *map(heading_key, samples.columns)}
    if matrix.headings and not (is_text or is_known or is_counter_heading(name) or name.startswith("#")):
        Doubt(name, "has another whole number in each row", True).tell(source, "a feature")
    elif is_text and not is_known:
        if not (doubt := text_doubt(name, column)) and any(is_quantity(c.split()[0]) for c in column if c):
            cell = next(cell for cell in column if cell and not is_number(cell))
            mend = f"Write plain numbers, or {how_to_drop(source, name)}"
            raise InputError(f"Column {name!r} of {source} holds {cell[:40]!r}. {mend}.")
        if doubt and 2 * len(set(column)) <= len(column):  # and so names no row
            doubt.tell(source, "a feature")
    return "is no feature, and is left out"


def _agrees(source: Source, name: str, column: Sequence[str], samples: Samples) -> bool:
    mend = how_to_drop(source, name)
    where = f"{name!r} of {source}"
    if check_labels(column, where, samples, mend):
        return True
    if heading_key(name) == "class" and source.suffix not in ARRAYS:
        raise InputError(f"Column {where} has other classes than {samples.listed_in}. Correct it, or {mend}.")
    return False


def _doubts(
    source: Source, values: NDArray[Any], open_columns: Mapping[int, str], whole: int, samples: Samples
) -> list[Doubt]:
    if not open_columns:
        return []
    labels: Ints = np.unique(samples.classes, return_inverse=True)[1]
    first = values[:50]
    is_odd = 2 * np.count_nonzero((first != np.floor(first + 0.0)).any(axis=0)) > whole
    doubts = []
    for n, heading in open_columns.items():
        if is_label_heading(heading) and may_number_classes(values[:, n], labels):
            _agrees(source, heading, as_texts(values[:, n]), samples)
        if doubt := feature_doubt(heading, values[:, n], labels, bool(is_odd)):
            doubts.append(doubt)
    if len(doubts) < values.shape[1]:
        return doubts
    if len(doubts) == 1:
        raise InputError(
            f"{source} holds no features: its one column {doubts[0].reason}. Add a feature file, or choose "
            "another with --features."
        )
    return []  # such columns are all that these features are


def _wrong_size(source: Source, shape: Sequence[int], samples: Samples) -> InputError:
    return InputError(
        f"{source} is {shape_text(shape)}, but there are {len(samples.classes)} samples in "
        f"{samples.listed_in}. Give both a row for each sample."
    )
