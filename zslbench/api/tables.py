"""Checks a table of new samples or classes: matches its columns by name, and detects a totals row."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from zslbench.api.arrays import Floats
from zslbench.api.errors import InputError, log
from zslbench.api.names import clean_name, printable, some


def match_columns(headings: Sequence[str], names: Sequence[str], where: str) -> list[int] | None:
    """The position of each of a model's feature `names` among the headings, or None to go by position."""
    given, wanted = [*map(clean_name, headings)], [*map(clean_name, names)]
    if not wanted and _are_sorted_as_text(given):
        log.warning(
            "The columns of %s are in alphabetical order (%s), and the model knows its features by position "
            "alone. Check that training had this order.",
            printable(where),
            some(given),
        )
    if not wanted or not given:
        return None
    if given == wanted:
        return list(range(len(wanted)))
    exact, spelling = set(wanted), {name.casefold(): name for name in wanted}
    given = [each if each in exact else spelling.get(each.casefold(), each) for each in given]
    counts, is_whole = Counter(given), len(given) == len(wanted)
    missing = [name for name in wanted if not counts[name]]
    if missing and is_whole and _are_counted(given):
        return None
    if len(missing) == len(wanted):
        if is_whole and not _are_counted(wanted):
            log.warning(
                "%s has none of the model's feature columns (%s), so its columns were taken by position. "
                "Rename them to have them matched.",
                printable(where),
                some(wanted),
            )
        return None
    repeated = [name for name, count in Counter(wanted).items() if max(count, counts[name]) > 1]
    faults = [f"lacks the feature columns {some(missing)}"] if missing else []
    faults += [f"repeats the columns {some(repeated)}"] if repeated else []
    if faults:
        spare = [name for name in given if name not in exact]
        others = f" Its other columns are {some(spare)}." if missing and spare else ""
        raise InputError(f"{where} {' and '.join(faults)}. The model matches its features by name.{others}")
    positions = {name: position for position, name in enumerate(given)}
    return [positions[name] for name in wanted]


def is_totals_row(label: str, row: Floats, above: Floats) -> bool:
    """Whether a table's last row sums up those above it. NaN stands for a cell that is no number."""
    word, is_filled = clean_name(label).casefold().rstrip(":"), np.isfinite(row)
    row, above = row[is_filled], np.nan_to_num(above[:, is_filled])
    if not above.any():
        return False
    expected = above.mean(axis=0) if word in ("mean", "average") else above.sum(axis=0)
    agrees = (np.abs(row - expected) <= 0.02 * np.abs(above).mean(axis=0))[above.any(axis=0) | (row != 0)]
    if re.fullmatch(r"(grand )?totals?|sum|mean|average", word):
        return bool(agrees.mean() >= 0.5)
    # A shorter row, or one under fewer samples, may equal their sum by chance.
    return bool(agrees.all() and min(np.count_nonzero(row), np.count_nonzero(above.any(axis=1))) >= 3)


def _are_counted(headings: Sequence[str]) -> bool:
    """Whether the headings are mere column numbers, as pandas and our readers give a bare matrix."""
    is_ours = all(re.fullmatch(r"#\d+", heading) for heading in headings)
    return is_ours or any([*headings] == [str(n + base) for n in range(len(headings))] for base in (0, 1))


def _are_sorted_as_text(headings: list[str]) -> bool:
    """Whether numbered headings are in alphabetical order, as in f0, f1, f10, f2."""
    stems = {heading.rstrip("0123456789") for heading in headings}
    return len(stems) == 1 and headings == sorted(headings) != sorted(headings, key=len)
