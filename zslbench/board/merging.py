"""Merges one result store into another, and says which of its records the board will rank."""

import shlex
from collections.abc import Iterator, Sequence

from zslbench.api.errors import InputError, log
from zslbench.api.names import printable
from zslbench.board.declaration import Board, Column
from zslbench.board.name_clashes import unrelated
from zslbench.identity.keys import spelling
from zslbench.records.schema import Record
from zslbench.records.store import Store
from zslbench.report.grouping import grouped
from zslbench.report.wording import counted, joined

_NAMED = 5


def merge(source: Store, target: Store, new_versions: Sequence[str] = ()) -> tuple[int, list[Record]]:
    """Return the number of runs added, and the source's runs as the target now has them.

    Different code under a name that the target has is refused, unless the name is in `new_versions`.
    """
    try:
        incoming = source.records()
    except InputError as error:
        raise InputError(f"Nothing was merged from {source.path}.\n{error}") from error
    clashes = unrelated(target.readable(), incoming)
    if clashes := [name for name in clashes if name not in map(spelling, new_versions)]:
        flags = shlex.join(word for name in clashes for word in ("--new-version", name))
        message = (
            f"Nothing was merged from {source.path}. It has other code than {target.path} under the "
            f"name {', '.join(map(repr, clashes))}, and a board shows only one entry of a name. If they "
            f"are unrelated, rename one and run it again. If one is an edit of the other, add {flags}."
        )
        raise InputError(printable(message))
    added = target.merge(source, incoming)
    held = [target.record(record.key) or record for record in incoming]
    for ours, theirs in zip(held, incoming, strict=True):
        if ours.status == theirs.status == "ok" and ours.hits != theirs.hits:
            run = printable(f"{ours.method} on {ours.place}, seed {ours.seed},")
            log.warning("%s has %s with other figures, and keeps its own.", target.path, run)
    return added, held


def verdicts(board: Board, records: Sequence[Record], stored: Sequence[Record]) -> Iterator[str]:
    """Lines that say which records are ranked, and why others are not. `stored` is the whole store."""
    placed = grouped(stored, lambda record: (board.column_of(record), spelling(record.method)))
    outcomes: dict[str, tuple[bool, str, str]] = {}  # by key: whether it is ranked, where, and a remark
    for (column, entry), own in grouped(records, lambda r: (board.column_of(r), spelling(r.method))).items():
        if column is None:
            for r in own:
                outcomes[r.key] = False, joined(r.dataset, r.features, r.aux, r.split), board.why_unranked(r)
            continue
        for version in grouped(own, lambda record: tuple(record.definition)).values():
            is_ranked, remark = _standing(column, version, placed.get((column, entry), own))
            place = f"{column.place} ({column.track})"
            outcomes |= {record.key: (is_ranked, place, remark) for record in version}
    by_outcome = grouped(records, lambda record: outcomes[record.key])
    for is_ranked, place, remark in sorted(by_outcome, key=lambda outcome: (not outcome[0], outcome[1:])):
        own = by_outcome[is_ranked, place, remark]
        names = sorted({record.method for record in own})
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        verdict, entries = "Ranked" if is_ranked else "Not ranked", ", ".join(names[:_NAMED]) + more
        yield printable(f"{verdict}: {entries} on {place}, {counted(len(own), 'run')}. {remark}")


def _standing(column: Column, runs: Sequence[Record], stored: Sequence[Record]) -> tuple[bool, str]:
    """Whether one version of an entry gets a figure in its column, and what else to know."""
    same = [record for record in stored if record.definition == runs[0].definition]
    finished = grouped((record for record in same if record.status == "ok"), lambda record: record.seed)
    seeds = sum(len({record.member for record in own}) >= runs[0].members for own in finished.values())
    if not seeds:
        if stopped := next((record for record in same if record.status != "ok"), None):
            return False, f"Its status is {stopped.status}: {stopped.reason}"
        return False, f"No seed has all {runs[0].members} splits of the family."
    remarks = []
    if runs[0].stochastic and seeds < column.seeds:
        remarks.append(f"It has {seeds} of the column's {column.seeds} seeds.")
    if len(same) < len(stored):
        remarks.append(
            "The store has another version of its code or settings too, and the board shows only one: "
            "that of the loaded plugin, or else the latest."
        )
    return True, " ".join(remarks)
