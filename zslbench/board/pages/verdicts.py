"""Tables of tested differences, for one contest or for several pooled."""

from collections.abc import Callable, Collection, Mapping

from zslbench.report import rows
from zslbench.report.overall import Overall
from zslbench.report.statistics import Difference
from zslbench.report.table import METHOD, Cell, Column, Row, Table

UNRESOLVED = "unresolved"
THESE_CLASSES = "These classes only"
TEST_COLUMNS = ["95% interval", THESE_CLASSES, "Uncorrected p", "Verdict"]
HOW_TO_READ = (
    "The 95% interval is over classes: it says what to expect of others like them. "
    f"{THESE_CLASSES}: the 95% margin for new test rows of the same classes. Records do not pair the rows, "
    "so it is too wide for entries that make the same mistakes. Only the verdict is corrected for the "
    f"number of tests, and “{UNRESOLVED}” does not mean equal."
)


def interval(difference: Difference) -> str:
    mean, margin = difference.mean, difference.margin
    return rows.MISSING if margin is None else f"{rows.signed(mean - margin)} to {rows.signed(mean + margin)}"


def plus_minus(margin: float | None) -> str:
    return rows.MISSING if margin is None else f"±{margin:.1f}"


def gap_verdict(gap: Difference) -> str:
    return "behind" if gap.clear else _open(gap)


def gain_verdict(gain: Difference) -> str:
    return ("gain" if gain.mean > 0 else "loss") if gain.clear else _open(gain)


def _open(difference: Difference) -> str:
    return "untested" if difference.margin is None else "identical" if difference.nil else UNRESOLVED


def test_cells(difference: Difference, verdict: Callable[[Difference], str]) -> list[Cell]:
    """The mean, and then the `TEST_COLUMNS`."""
    if difference.margin is None or difference.nil:
        figures = [rows.MISSING] * 3
    else:
        p = "<0.001" if difference.own_p < 0.001 else f"{difference.own_p:.3f}"
        figures = [interval(difference), plus_minus(difference.image_margin), p]
    return [Cell(text) for text in (rows.signed(difference.mean), *figures, verdict(difference))]


def gaps(overall: Overall) -> Table:
    body, leaders = [], []
    for transductive in (False, True):
        pool = overall.pool(transductive)
        leaders += pool[: len(pool) > 1]
        body += [
            Row(
                [Cell(entry), *test_cells(overall.gaps[entry], gap_verdict)],
                0,
                rows.TRANSDUCTIVE * transductive,
            )
            for entry in pool[1:]
        ]
    note = f"Each entry minus the leader of its kind: {' or '.join(leaders)}."
    return Table("Gaps to the leader", [METHOD, *map(Column, ["Gap", *TEST_COLUMNS])], body, [note])


def gains(found: Mapping[str, Difference], kept_all: Callable[[str], bool]) -> Table:
    def cells(entry: str) -> list[Cell]:
        if kept_all(entry):
            return [Cell(rows.KEPT_ALL), *[Cell(rows.MISSING)] * len(TEST_COLUMNS)]
        return test_cells(found[entry], gain_verdict)

    note = "Each wrapped entry minus its base, on the same seeds."
    if any(map(kept_all, found)):
        note += f" “{rows.KEPT_ALL}”: the wrapper left its base as it was, so there is nothing to test."
    body = [Row([Cell(entry), *cells(entry)]) for entry in found]
    return Table("Gain of each wrapped entry", [METHOD, *map(Column, ["Gain", *TEST_COLUMNS])], body, [note])


def wrappers(overall: Overall, controls: Collection[str]) -> Table:
    body = [
        Row(
            [
                Cell(wrapper_label(wrapper, controls)),
                Cell(str(len(overall.wrapped[wrapper]))),
                *test_cells(overall.wrapper_gains[wrapper], gain_verdict),
            ],
            section=rows.TRANSDUCTIVE * is_transductive(overall, wrapper),
        )
        for wrapper in ordered_wrappers(overall)
    ]
    note = "The mean over the bases that a wrapper was run on. Wrappers with other bases are not comparable."
    return Table(
        "Wrapper gains", list(map(Column, ["Wrapper", "Bases", "Gain", *TEST_COLUMNS])), body, [note]
    )


def wrapper_label(wrapper: str, controls: Collection[str]) -> str:
    return wrapper + " (control)" * (wrapper.removeprefix("+").partition("(")[0] in controls)


def is_transductive(overall: Overall, wrapper: str) -> bool:
    return all(overall.results[entry].transductive for entry in overall.wrapped[wrapper])


def ordered_wrappers(overall: Overall) -> list[str]:
    """The inductive ones first, and the larger gain first."""
    found = overall.wrapper_gains
    return sorted(found, key=lambda name: (is_transductive(overall, name), -round(found[name].mean, 9), name))
