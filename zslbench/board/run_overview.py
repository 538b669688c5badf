"""What `zslbench board run` prints first: the columns that will run, and advice on the others."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from zslbench.board.declaration import Column
from zslbench.board.run_plan import Obstacle, Prospect
from zslbench.report.grouping import grouped
from zslbench.report.wording import counted

# What a user must hear of again after the runs.
LACKS: dict[Obstacle, str] = {
    "missing": "Missing, since you lack the data:",
    "differs": "Not run, since your data is not the board's and would not be ranked:",
    "protocol": "Not run, since this zslbench cannot make records that they rank:",
}


def overview(found: Sequence[Prospect], data: Path | None, about: Path) -> Iterator[tuple[int, str]]:
    """The lines to print, each with its indentation. `data` is `--data` as typed; `about` is about.md."""
    by_obstacle = grouped(found, lambda prospect: prospect.obstacle)
    ready = by_obstacle.get(None, [])
    yield 0, f"To run: {len(ready)} of the board's {counted(len(found), 'column')}."
    for prospect in ready:
        column, runs = prospect.column, counted(len(prospect.runs), "run")
        offers = "".join(f" --{name} {','.join(values)}" for name, values in column.budget.offered.items())
        budget = f"--trials {column.trials} --folds {column.folds}{offers}"
        yield 1, f"{column.place} ({column.track}): {runs} with {budget}"
    for obstacle, heading in LACKS.items():
        if obstacle in by_obstacle:
            yield 0, heading
        for place, own in _by_place(by_obstacle.get(obstacle, [])):
            yield 1, place
            yield from ((2, line) for line in _advice(own, data, about))
    for track, own in grouped(by_obstacle.get("closed", []), lambda p: p.column.track).items():
        yield 0, f"Not run: {counted(len(own), 'column')} of the track {track}, for named entries only."
    for track, own in grouped(by_obstacle.get("other track", []), lambda p: p.column.track).items():
        yield 0, f"Not run unless you give --track {track} or --track all; --dry-run counts the runs:"
        yield from ((1, place) for place, _ in _by_place(own))


def overall_advice(found: Sequence[Prospect], needed: Sequence[Column], data: Path | None) -> Iterator[str]:
    """Lines on how to run just what an overall rank needs, and on how to get the data that it lacks."""
    if not needed:
        return
    datasets = counted(len({column.dataset for column in needed}), "dataset")
    yield f"An overall rank needs {counted(len(needed), 'column')} of {datasets}; --overall runs just those."
    missing = (p.column for p in found if p.obstacle == "missing" and p.column in needed)
    if fetch := dict.fromkeys(name for column in missing for name in column.fetch):
        yield f"Get what it lacks with: {_command(['zslbench', 'data', 'fetch', *fetch], data)}"


def _advice(own: Sequence[Prospect], data: Path | None, about: Path) -> Iterator[str]:
    column = own[0].column
    if own[0].obstacle == "protocol":
        yield f"The board has protocol {column.protocol}, and this zslbench has protocol {own[0].detail}."
        return
    if own[0].obstacle == "differs":
        audit = ["zslbench", "data", "audit", "--dataset", column.dataset, "--features", column.features]
        yield f"Yours has the pin {own[0].detail}, and the board's {column.pin}."
        yield f"The features, labels, class information or split differ. See: {_command(audit, data)}"
    else:
        causes = dict.fromkeys(prospect.detail for prospect in own)
        yield from (cause for cause in causes if not (column.fetch and "zslbench data fetch" in cause))
    if column.fetch:
        fetch = ["zslbench", "data", "fetch", *column.fetch]
        # A fetch does not write over a user's own dataset folder.
        yield f"Get it with: {_command(fetch, data if own[0].obstacle == 'missing' else Path('NEW-FOLDER'))}"
    else:
        hint = f" {about} may say where it is from." if about.is_file() else ""
        yield f"The board names no download for it.{hint}"


def _command(words: list[str], data: Path | None) -> str:
    return shlex.join([*words, *(["--data", str(data)] if data else [])])


def _by_place(found: Sequence[Prospect]) -> Iterator[tuple[str, list[Prospect]]]:
    """The columns of each dataset and feature set, with a line that names them."""
    for (dataset, features), own in grouped(found, lambda p: (p.column.dataset, p.column.features)).items():
        splits = ", ".join(dict.fromkeys(f"{p.column.aux} {p.column.split}" for p in own))
        yield f"{dataset} {features}: {splits}", own
