"""Plans the runs of `zslbench board run`: a user's entries on each column, at that column's budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from zslbench.api.errors import InputError, find_name
from zslbench.board.declaration import Board, Column
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.entries import Entry
from zslbench.engine.cases import Cases, Choices
from zslbench.engine.plan import Run, protocol_of
from zslbench.identity.keys import spelling

MAIN_TRACKS = ("equal-help", "joint-space")
ALL = "all"

Obstacle = Literal["other track", "not chosen", "closed", "protocol", "missing", "differs"]


@dataclass(frozen=True)
class Prospect:
    """A column with its planned runs, or with the reason why it cannot be run."""

    column: Column
    runs: Sequence[Run] = ()
    obstacle: Obstacle | None = None
    detail: str = ""


def prospects(
    catalog: Catalog, board: Board, choices: Choices, tracks: Sequence[str] = (), overall: bool = False
) -> list[Prospect]:
    """Plan each column, in the board's order. `choices` gives the data folder, entries and datasets.

    With `overall`, only the columns that an overall rank needs are chosen.
    """
    if overall and not board.needed:
        raise InputError("The board does not say which datasets an overall rank needs. Leave out --overall.")
    entries, cases = _entries(catalog, list(map(str, choices.methods))), Cases(catalog)
    chosen = [board.main_track] if overall else _tracks(board, tracks)
    known = dict.fromkeys(column.dataset for column in board.columns)
    datasets = [find_name("dataset of the board", str(name), known) for name in choices.datasets]
    found = []
    for column in board.columns:
        taken = [e for e in entries if board.column_for(e.label, column.data, column.budget) == column]
        if (datasets and column.dataset not in datasets) or (overall and column not in board.needed):
            found.append(Prospect(column, obstacle="not chosen"))
        elif not taken:
            found.append(Prospect(column, obstacle="closed"))
        elif column.track not in chosen:
            found.append(Prospect(column, obstacle="other track"))
        else:
            found.append(_planned(cases, column, taken, choices))
    return found


def _planned(cases: Cases, column: Column, entries: Sequence[Entry], choices: Choices) -> Prospect:
    budget = protocol_of(Choices(**column.budget.model_dump(exclude={"version"})))
    if budget != column.budget:
        return Prospect(column, obstacle="protocol", detail=str(budget.version))
    wanted = Choices(
        choices.data, column.dataset, (), column.split, column.features, column.aux, device=choices.device
    )
    try:
        members = cases.of(wanted, budget.folds)
    except InputError as error:
        return Prospect(column, obstacle="missing", detail=str(error))
    if members[0].failure:
        return Prospect(column, obstacle="missing", detail=members[0].failure)
    if (pin := members[0].subject.experiment) != column.pin:
        return Prospect(column, obstacle="differs", detail=pin)
    runs = [
        Run(case, entry, budget, seed)
        for case in members
        for entry in entries
        for seed in range(column.seeds if any(space.default.stochastic for space in entry.spaces) else 1)
    ]
    return Prospect(column, runs)


def _entries(catalog: Catalog, methods: Sequence[str]) -> list[Entry]:
    for broken in catalog.discovery.broken:
        if broken.by_user:
            raise InputError(f"{broken.origin} failed to load: {broken.reason}.")
    own = [plugin.name for plugin in catalog.discovery.plugins["method"].values() if plugin.by_user]
    entries = [catalog.entry(text) for text in {spelling(text): text for text in methods or own}.values()]
    if not entries:
        raise InputError("Name an entry with --method, or a file that has a method with --plugin.")
    for entry in entries:
        if entry.failure:
            raise InputError(entry.failure)
    return entries


def _tracks(board: Board, typed: Sequence[str]) -> list[str]:
    """By default the main tracks, or the first one of a board that has neither."""
    present: list[str] = list(board.tracks)
    names = [find_name("track of the board", n, [*present, ALL]) for text in typed for n in text.split(",")]
    if ALL in names:
        return present
    return names or [track for track in present if track in MAIN_TRACKS] or present[:1]
