"""The rows and cells that tables of entries share: their order, figures, marks and ranks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean

from zslbench.report.contest import Contest, base_among
from zslbench.report.grouping import grouped
from zslbench.report.result import Pool, Result
from zslbench.report.run_table import Reader
from zslbench.report.table import Cell, Row
from zslbench.report.wording import joined

MISSING = "–"
KEPT_ALL = "kept all"


def figure(value: float | None) -> str:
    return MISSING if value is None else f"{value:.1f}"


def signed(value: float) -> str:
    return f"{value:+z.1f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def section_of(pool: Pool) -> str:
    return pool.words.capitalize() if pool else ""


def older_mark(contest: Contest, result: Result) -> str:
    return "‡" if result.older and not contest.all_older else ""


def assumption_mark(*results: Result) -> str:
    return "§" if any(result.assumptions for result in results) else ""


def compact_mark(*results: Result) -> str:
    return "¶" if any(result.compact for result in results) else ""


def caveat_marks(*results: Result) -> str:
    return assumption_mark(*results) + compact_mark(*results)


def one_seed_mark(result: Result, others_have_more: bool) -> str:
    return "†" if others_have_more and result.stochastic and len(result.seeds) == 1 else ""


def pools_of(contests: Sequence[Contest]) -> dict[str, Pool]:
    """Each entry's pool. If its versions differ in that, it is the last of theirs."""
    results = sorted((result for c in contests for result in c.results.values()), key=lambda r: r.pool)
    return {result.entry: result.pool for result in results}


def standing(results: Sequence[Result]) -> tuple[int, float, str]:
    """A sort key for an entry's results: the most figures first, and then the best mean."""
    scores = [result.accuracy for result in results if result.scored]
    return -len(scores), -round(fmean(scores or [0]), 9), results[0].entry


def entry_rows(contests: Sequence[Contest], cells: Callable[[str], Sequence[Cell | str] | None]) -> list[Row]:
    """A row for each entry that has `cells`: by pool, best first, and with wrappers below their base."""
    results = grouped((r for contest in contests for r in contest.results.values()), lambda r: r.entry)
    content = {entry: row for entry in results if (row := cells(entry)) is not None}
    pools = pools_of(contests)

    def parent(entry: str) -> str:
        peers = [e for e in content if e != entry and pools[e] == pools[entry]]
        return base_among(results[entry][0].base, peers)

    children = grouped(sorted(content), parent)

    def descend(entry: str, depth: int) -> Iterator[Row]:
        name = Cell(entry, compact_mark(*results[entry]))
        yield Row(name, *content[entry], depth=depth, section=section_of(pools[entry]))
        for child in children.get(entry, []):
            yield from descend(child, depth + 1)

    roots = sorted(children.get("", []), key=lambda entry: (pools[entry], standing(results[entry])))
    return [row for root in roots for row in descend(root, 0)]


def best_of(value: float | None, rivals: Iterable[float | None], rest: str = "") -> Cell:
    """A figure, in bold if none of its rivals, which include it, is higher."""
    known = [rival for rival in rivals if rival is not None]
    return Cell(figure(value), rest, len(known) > 1 and figure(value) == figure(max(known)))


def accuracy_cell(contest: Contest, result: Result, rest: str = "") -> Cell:
    return best_of(result.accuracy, [r.accuracy for r in contest.pool(result.pool) if not r.control], rest)


def cell_of(contest: Contest, entry: str, cell: Callable[[Contest, Result], Cell]) -> Cell:
    """The entry's `cell`, or a word for why it has no figure in this contest."""
    result = contest.results.get(entry)
    return cell(contest, result) if result and result.scored else Cell(result.state if result else MISSING)


def plain_cell(contest: Contest, result: Result, *notes: str) -> Cell:
    """The accuracy, bold if it is the best of its pool, then its spread and `notes`."""
    pool = contest.pool(result.pool)
    best = len(pool) > 1 and figure(result.accuracy) == figure(pool[0].accuracy)
    spread = "" if result.spread is None else f"±{result.spread:.1f}"
    marks = older_mark(contest, result) + assumption_mark(result)
    return Cell(figure(result.accuracy), joined(spread, *notes, marks), best)


def figure_cell(contest: Contest, entry: str, read: Reader, rivals: Sequence[Result] = ()) -> Cell:
    """Any figure of the entry with its spread, in bold if no rival's is higher."""

    def cell(_: Contest, result: Result) -> Cell:
        spread = "" if (value := result.spread_of(read)) is None else f"±{value:.1f}"
        return best_of(result.mean(read), [rival.mean(read) for rival in rivals], spread)

    return cell_of(contest, entry, cell)


def seed_counts(contests: Sequence[Contest]) -> list[int]:
    return sorted({len(r.seeds) for contest in contests for r in contest.scored if r.spread is not None})
