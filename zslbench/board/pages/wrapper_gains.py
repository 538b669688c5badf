"""Tables of wrappers' gains: on the best base, under imbalance, and over the same bases."""

from collections.abc import Iterator, Sequence

from zslbench.board.pages.headlines import short, some
from zslbench.report import rows, verdicts
from zslbench.report.contest import Contest
from zslbench.report.grouping import distinguishing
from zslbench.report.overall import Overall
from zslbench.report.table import Row, Table
from zslbench.report.wording import and_list, joined
from zslbench.report.wrappers import Wrappers

_NO_RESULT = "no result"
_MOST_NAMED = 5


def _unpaired(wrappers: Wrappers) -> str:
    if not (names := wrappers.unpaired):
        return ""
    return (
        f"No gain is claimed for {some(names, _MOST_NAMED)}, for lack of results on {short(wrappers.best)}."
    )


def _place(wrappers: Wrappers, contest: Contest) -> str:
    alike = [c for c in wrappers.imbalance if c.dataset == contest.dataset]
    traits = distinguishing(contest, alike, lambda c: (c.features, c.aux))
    return joined(*map(short, [f"{contest.dataset} {contest.label}", *traits]))


def full_tables(wrappers: Wrappers) -> Iterator[Table]:
    """The tests of the gains on the best base, and of their means if the wrappers share more bases."""
    if not wrappers.best:
        return
    yield _full_table(wrappers, [wrappers.best], f"Wrapper gains on {wrappers.best}")
    if len(wrappers.bases) > 1:
        yield _full_table(wrappers, wrappers.bases, f"Mean wrapper gains on {and_list(wrappers.bases)}")


def _full_table(wrappers: Wrappers, bases: Sequence[str], title: str) -> Table:
    gains, blank = wrappers.gains(bases), [rows.MISSING] * len(verdicts.TEST_COLUMNS)
    columns = {
        _place(wrappers, contest): _cells(wrappers, bases, Overall([contest]))
        for contest in wrappers.imbalance
    }
    body = []
    for name, figure in _cells(wrappers, bases).items():
        tested = (
            [figure, *blank] if figure in (_NO_RESULT, rows.KEPT_ALL) else verdicts.test_cells(gains[name])
        )
        cells = [*tested, *(column[name] for column in columns.values())]
        body.append(Row(_label(wrappers, name), *cells, section=rows.section_of(wrappers.pool_of(name))))
    note = joined(*_notes(wrappers, body), _unpaired(wrappers))
    return Table(title, ["Wrapper", "Gain", *verdicts.TEST_COLUMNS, *columns], body, [note])


def _cells(wrappers: Wrappers, bases: Sequence[str], within: Overall | None = None) -> dict[str, str]:
    """Each compared wrapper's mean gain over the bases, or a word for why there is none."""
    gains = wrappers.gains(bases, within)

    def cell(name: str) -> str:
        if name not in gains:
            return _NO_RESULT
        return rows.KEPT_ALL if wrappers.kept_all(name, bases, within) else rows.signed(gains[name].mean)

    return {name: cell(name) for name in wrappers.compared}


def _notes(wrappers: Wrappers, body: Sequence[Row]) -> Iterator[str]:
    if not wrappers.imbalance:
        yield "None was run with imbalanced test classes."
    else:
        yield from (f"{_place(wrappers, c)}: {c.imbalance}." for c in wrappers.imbalance if c.imbalance)
    if len(wrappers.bases) == 1:
        yield "They share no other base, so there is no mean."
    if any(cell.text == rows.KEPT_ALL for row in body for cell in row.cells):
        yield f"“{rows.KEPT_ALL}”: validation left the base as it was."


def _label(wrappers: Wrappers, name: str) -> str:
    is_control = wrappers.overall.results[wrappers.on(name, [wrappers.best])[0]].control
    return short(name) + " (control)" * is_control
