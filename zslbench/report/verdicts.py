"""Tables of significance tests: gaps to the leader, and the gains of wrapped entries."""

from collections.abc import Callable, Mapping

from zslbench.report import escaping, footnotes, rows
from zslbench.report.overall import Overall
from zslbench.report.statistics import FEWEST_DATASETS, Difference
from zslbench.report.table import METHOD, Cell, Row, Table

THESE_CLASSES = "These classes only"
TEST_COLUMNS = ["95% interval", THESE_CLASSES, "Uncorrected p", "Verdict"]
HOW_TO_READ = "## Reading the tests\n\n" + escaping.markdown(
    "The 95% interval is over the classes of one dataset, or else over datasets: it says what to expect of "
    f"others like them. It takes {FEWEST_DATASETS} datasets, and a mean of fewer is “untested”. "
    f"{THESE_CLASSES}: the 95% margin for new test rows of the same classes. Records do not pair the rows, "
    "so it is too wide for entries that make the same mistakes. Only the verdict is corrected for the "
    "number of tests, and “unresolved” does not mean equal."
)


def interval(difference: Difference) -> str:
    mean, margin = difference.mean, difference.margin
    return rows.MISSING if margin is None else f"{rows.signed(mean - margin)} to {rows.signed(mean + margin)}"


def plus_minus(margin: float | None) -> str:
    return rows.MISSING if margin is None else f"±{margin:.1f}"


def gap_verdict(gap: Difference) -> str:
    return "behind" if gap.clear else _not_significant(gap)


def gain_verdict(gain: Difference) -> str:
    return ("gain" if gain.mean > 0 else "loss") if gain.clear else _not_significant(gain)


def _not_significant(difference: Difference) -> str:
    return "untested" if difference.margin is None else "identical" if difference.nil else "unresolved"


def test_cells(difference: Difference, verdict: Callable[[Difference], str] = gain_verdict) -> list[str]:
    """The mean, and then the `TEST_COLUMNS`."""
    figures = [interval(difference), plus_minus(difference.image_margin), rows.p_value(difference.own_p)]
    if difference.margin is None or difference.nil:
        figures = [rows.MISSING] * 3
    return [rows.signed(difference.mean), *figures, verdict(difference)]


def gaps(overall: Overall, title: str) -> Table:
    pools = {kind: pool for kind, pool in overall.pools.items() if len(pool) > 1}
    body = [
        Row(
            Cell(entry, rows.compact_mark(overall.results[entry])),
            *test_cells(overall.gaps[entry], gap_verdict),
            section=rows.section_of(kind),
        )
        for kind, pool in pools.items()
        for entry in pool
        if entry in overall.gaps
    ]
    note = f"Each entry minus the leader of its kind: {' or '.join(pool[0] for pool in pools.values())}."
    notes = [note, *footnotes.marks_used(body, footnotes.COMPACT)]
    return Table(title, [METHOD, "Gap", *TEST_COLUMNS], body, notes)


def gains(found: Mapping[str, Difference], kept_all: Callable[[str], bool]) -> Table:
    unchanged = [rows.KEPT_ALL, *[rows.MISSING] * len(TEST_COLUMNS)]
    body = [Row(entry, *(unchanged if kept_all(entry) else test_cells(found[entry]))) for entry in found]
    note = "Each wrapped entry minus its base, on the same seeds."
    if any(map(kept_all, found)):
        note += f" “{rows.KEPT_ALL}”: the wrapper left its base as it was, so there is nothing to test."
    return Table("Gain of each wrapped entry", [METHOD, "Gain", *TEST_COLUMNS], body, [note])
