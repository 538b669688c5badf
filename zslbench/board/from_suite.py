"""Generates board.yaml from a suite of the registry, for `zslbench board declare`."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from zslbench.api.decoding import read_text
from zslbench.api.errors import InputError, as_input_error, find_name, log
from zslbench.board.declaration import DECLARATION, Board, Column
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.registry import TRACKS, Block, Presentation, Suite
from zslbench.engine.cases import Cases, Choices
from zslbench.engine.plan import protocol_of
from zslbench.identity.keys import spelling
from zslbench.protocol.tuning import PROTOCOL_VERSION
from zslbench.records.sections import first_fault
from zslbench.records.store import write_whole

_STAMP = "# Made by zslbench board declare"
# Not any method belongs in these tracks, so their columns take only what the suite lists.
_CLOSED = ("as-published", "controls")
_BUDGET = ("trials", "folds", "preprocess", "attributes")
_PINNED = {"dataset", "features", "aux", "split", "pin"}

Made = TypeVar("Made", Board, Column)


def write_declaration(catalog: Catalog, name: str, root: Path, folder: Path, renew: bool = False) -> Board:
    suites, path = catalog.registry.suites, folder / DECLARATION
    name, earlier = catalog.find("suite", name, suites), Board.read(folder)
    if earlier and not read_text(path).startswith(_STAMP):
        raise InputError(
            f"{path} was not made by zslbench board declare, so nothing was written. "
            "Move it, or choose another folder with --pages."
        )
    board = declared(catalog, suites[name], root, earlier, renew)
    head = f"{_STAMP} from the suite {name!r}; edits will be lost.\n"
    with as_input_error(f"Cannot write {path}", OSError):
        write_whole(path, (head + board.text()).encode())
    pins = {column.place: column.pin for column in earlier.columns} if earlier else {}
    for place in dict.fromkeys(c.place for c in board.columns if pins.get(c.place, c.pin) != c.pin):
        log.warning("The data of %s has changed, so its earlier records will not be ranked.", place)
    if (version := min(column.protocol for column in board.columns)) != PROTOCOL_VERSION:
        log.warning(
            "An earlier column keeps protocol %d, so that its records stay ranked. New runs have "
            "protocol %d: to rank those in their place, add --renew.",
            version,
            PROTOCOL_VERSION,
        )
    return board


def declared(
    catalog: Catalog, suite: Suite, root: Path, earlier: Board | None = None, renew: bool = False
) -> Board:
    """The suite's columns. Data that is not under `root` keeps its pins from the earlier declaration.

    Unless the board is renewed, a column keeps the protocol that it had, or else that its data had.
    """
    before = earlier.columns if earlier and not renew else ()
    cases, found = Cases(catalog), list[Column]()
    for block in suite.runs:
        budget = protocol_of(Choices(**{n: getattr(block, n) or getattr(suite, n) for n in _BUDGET}))
        rules = budget.model_dump(exclude={"version"}) | {"protocol": PROTOCOL_VERSION, "track": block.track}
        rules |= {"seeds": block.seeds or suite.seeds or 1, "entries": block.methods}
        for wanted, data in _data(cases, block, root, earlier.columns if earlier else ()):
            fetch = [name for each in suite.blocks_on(wanted, data["features"]) for name in each.fetch]
            column = _made(Column, **rules, **data, fetch=list(dict.fromkeys(fetch)))
            alike = ((c.track == column.track, c.protocol) for c in before if c.data == column.data)
            _, version = max(alike, default=(False, PROTOCOL_VERSION))
            found.append(column.model_copy(update={"protocol": version}))
    asked = [entry for question in suite.questions for entry in (*question.entries, *question.against)]
    for entry in filter(None, [suite.reference, *asked]):
        find_name("entry of the suite", spelling(entry), [spelling(e) for c in found for e in c.entries])
    listed = _joined(found)
    board = _made(Board, columns=_opened(listed), **{k: getattr(suite, k) for k in Presentation.model_fields})
    # The core is what the suite runs on every column that the overall rank needs.
    needed = [own for own, column in zip(listed, board.columns, strict=True) if column in board.needed]
    core = [e for e in needed[0].entries if all(column.takes(e) for column in needed)] if needed else []
    return board.model_copy(update={"core": tuple(core)})


def _data(
    cases: Cases, block: Block, root: Path, earlier: Sequence[Column]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each split of the block: its dataset as the suite has it, and its names and pin."""
    for wanted, features, aux in product(block.datasets, block.features or [""], block.aux or [""]):
        name = Path(wanted).name
        try:
            cases.dataset(wanted, root, features)
        except InputError as error:
            if not (kept := _kept(earlier, name, features, aux, block.splits)):
                advice = "" if block.splits or not earlier else " unless the suite names its splits"
                raise InputError(f"Cannot pin {wanted} without its data{advice}. {error}") from error
            yield from ((wanted, column.model_dump(include=_PINNED)) for column in kept)
            continue
        for case in cases.of(Choices(root, wanted, (), block.splits, features, aux), folds=1):
            if case.failure:
                raise InputError(f"Cannot pin {wanted}. {case.failure}")
            data = case.subject.model_dump(include=_PINNED) | {"pin": case.subject.experiment}
            # `board run` must find the data by this name.
            yield wanted, data | ({} if _same(name, case.subject.dataset) else {"dataset": name})


def _kept(earlier: Sequence[Column], name: str, features: str, aux: str, splits: list[str]) -> list[Column]:
    """The earlier declaration's column for each split; empty if any is missing or ambiguous."""
    kept: list[Column] = []
    for split in splits:
        names = {"dataset": name, "features": features, "aux": aux, "split": split}.items()
        fitting = {c.data: c for c in earlier if all(_same(n, getattr(c, key)) for key, n in names if n)}
        if len(fitting) != 1:
            return []
        kept += fitting.values()
    return kept


def _joined(columns: Sequence[Column]) -> list[Column]:
    """Blocks of one track with the same data and budget make one column, with the most seeds of any."""
    joined: dict[object, Column] = {}
    for column in columns:
        first = joined.setdefault(key := (column.track, column.data, column.budget), column)
        entries = {spelling(entry): entry for entry in first.entries + column.entries}
        update = {"seeds": max(first.seeds, column.seeds), "entries": tuple(entries.values())}
        joined[key] = first.model_copy(update=update)
    return list(joined.values())


def _opened(columns: Sequence[Column]) -> list[Column]:
    """Of the columns with the same data and budget, the first track's is open to any entry."""
    if named := [column for column in columns if column.entries]:
        _made(Board, columns=named)  # refuses an entry that two of them have
    first: dict[object, Column] = {}
    for column in sorted(columns, key=lambda column: TRACKS.index(column.track)):
        if column.track not in _CLOSED:
            first.setdefault((column.data, column.budget), column)
    return [c.model_copy(update={"entries": ()}) if c in first.values() else c for c in columns]


def _made(model: type[Made], **fields: object) -> Made:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"The suite makes no board, at {first_fault(error)}.") from error


def _same(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()
