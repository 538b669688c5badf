"""Parses table cells as numbers, and recognises common column headings."""

import math
import re
from collections.abc import Sequence

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_GROUPED_DECIMAL = re.compile(r"[+−-]?\d{1,3}([.,'\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_COUNTER = re.compile(r"(unnamed:\d+|index|id|classid)?")
_LABEL = re.compile(r"(class(es)?|labels?|targets?|category|y)(id|idx|index|no|name|list)?")


def is_number(cell: str) -> bool:
    return not math.isnan(as_number(without_thousands(cell)))


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number with a symbol that is not parsed, such as `12%`, `$3` or `(0.5)`."""
    return bool(re.fullmatch(r"[^\w\s#]{0,2}\s?\d+([.,]\d+)?\s?[^\w\s]?", cell))


def without_thousands(cell: str) -> str:
    """Remove thousands separators where they are unambiguous, as in 1,234.5 and 1.234,5."""
    match = _GROUPED_DECIMAL.fullmatch(cell)
    return cell.replace(match[1], "") if match else cell


def as_number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-").replace("_", "?"))
    except ValueError:
        return _WORDS.get(cell.casefold(), math.nan)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, or 1, 2, 3."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def is_counter_heading(heading: str) -> bool:
    return bool(_COUNTER.fullmatch(heading_key(heading)))


def is_label_heading(heading: str) -> bool:
    return bool(_LABEL.fullmatch(heading_key(heading.rpartition("/")[2])))


def is_file_heading(heading: str) -> bool:
    return bool(re.fullmatch(r"(image|img|(image)?file)(name|path)?|path", heading_key(heading)))


def heading_key(heading: str) -> str:
    return re.sub(r"[\s_#-]", "", heading).casefold()
