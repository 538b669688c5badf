"""Which rows of a source a recipe keeps. Hashes decide, so that every machine keeps the same."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zslbench.api import Floats, InputError
from zslbench_plugins.datasets.extract.writing import drawn_held_out
from zslbench_plugins.datasets.recipes.declaration import Declaration


class Row(NamedTuple):
    name: str  # a text itself, a file's path in its repository, or a place in an array
    label: str
    sample: str | Path | Floats
    test: bool = False


def selected(parts: Sequence[Sequence[Row]], declaration: Declaration) -> tuple[list[Row], int]:
    """The rows to keep of those of each file, with the held-out ones marked, and the number of copies."""
    hashed, count = [[(_digest(row), row) for row in part] for part in parts], sum(map(len, parts))
    hashed = hashed if declaration.keep_copies else _without_copies(hashed)
    sizes = Counter(row.label for part in hashed for _, row in part)
    has_test_rows, kept = any(row.test for part in parts for row in part), []
    for part, declared in zip(hashed, declaration.rows, strict=True):
        part = [(digest, row) for digest, row in part if sizes[row.label] >= declaration.fewest]
        part = _capped(part, declared.cap, declaration.seed) if declared.cap else part
        rows = [row for _, row in part]
        if declaration.held_out and not has_test_rows:  # in each file, so that both sides have equal shares
            flags = drawn_held_out([r.label for r in rows], [d for d, _ in part], declaration.held_out)
            rows = [row._replace(test=flag) for row, flag in zip(rows, flags, strict=True)]
        kept += rows
    if len({row.label for row in kept}) < 2:
        raise InputError(f"Fewer than 2 classes have the {declaration.fewest} rows that `fewest` asks for.")
    return kept, count - sizes.total()


def _digest(row: Row) -> str:
    """Texts that differ only in letter case or spacing are copies, as a model may read them alike."""
    if isinstance(row.sample, str):
        content = " ".join(re.findall(r"\w+|\S", row.sample.casefold())).encode()
    else:
        content = row.sample.read_bytes() if isinstance(row.sample, Path) else row.sample.tobytes()
    return hashlib.sha256(content).hexdigest()


def _without_copies(parts: Sequence[Sequence[tuple[str, Row]]]) -> list[list[tuple[str, Row]]]:
    """Keep the first of a sample's copies, or none if they differ in class."""
    copies = defaultdict(list)
    for digest, row in (pair for part in parts for pair in part):
        copies[digest].append(row)
    first = {digest: rows[0] for digest, rows in copies.items() if len({row.label for row in rows}) == 1}
    return [[(digest, row) for digest, row in part if first.get(digest) is row] for part in parts]


def _capped(part: Sequence[tuple[str, Row]], cap: int, seed: int) -> list[tuple[str, Row]]:
    ranks = defaultdict(list)
    for position, (digest, row) in enumerate(part):
        ranks[row.label].append((hashlib.sha256(f"{seed} {digest}".encode()).hexdigest(), position))
    return [part[at] for at in sorted(at for own in ranks.values() for _, at in sorted(own)[:cap])]
