"""What the tables of entries share: the order of rows, the cell of a figure, and the notes below."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from zslbench.api import Fidelity
from zslbench.records.schema import PRETRAINING, Record
from zslbench.report import fairness
from zslbench.report.contest import Contest, base_among, grouped
from zslbench.report.escaping import counted, shortened
from zslbench.report.result import Result
from zslbench.report.table import Cell, Row

MISSING = "–"
TRANSDUCTIVE = "Transductive"
KEPT_ALL = "kept all"
ONE_SEED = "† One seed only."
APART = "Transductive entries saw the unlabelled test rows and are ranked apart."
OLDER = "‡ Made by older plugin code or settings."


def figure(value: float | None) -> str:
    return MISSING if value is None else f"{value:.1f}"


def signed(value: float) -> str:
    return f"{value:+z.1f}"


def transductive_entries(contests: Sequence[Contest]) -> set[str]:
    return {result.entry for c in contests for result in c.results.values() if result.transductive}


def entry_rows(contests: Sequence[Contest], cells: Callable[[str], list[Cell] | None]) -> list[Row]:
    """A row for each entry that has `cells`: best first, wrapped under their base, transductive apart."""
    results = grouped((r for contest in contests for r in contest.results.values()), lambda r: r.entry)
    content = {entry: row for entry in results if (row := cells(entry)) is not None}
    transductive = transductive_entries(contests)

    def standing(entry: str) -> tuple[int, float, str]:
        scores = [result.accuracy for result in results[entry] if result.scored]
        return -len(scores), -round(fmean(scores or [0]), 9), entry

    def parent(entry: str) -> str | None:
        peers = [e for e in content if e != entry and (e in transductive) == (entry in transductive)]
        return base_among(results[entry][0].base, peers)

    children = grouped(sorted(content), parent)

    def descend(entry: str, depth: int) -> Iterator[Row]:
        yield Row([Cell(entry), *content[entry]], depth, TRANSDUCTIVE if entry in transductive else "")
        for child in children.get(entry, []):
            yield from descend(child, depth + 1)

    roots = sorted(children.get(None, []), key=lambda entry: (entry in transductive, standing(entry)))
    return [row for root in roots for row in descend(root, 0)]


def plain_cell(contest: Contest, result: Result, notes: Sequence[str] = ()) -> Cell:
    """The accuracy, bold if it is the best of its pool, then its spread and `notes`."""
    pool = contest.pool(result.transductive)
    best = len(pool) > 1 and figure(result.accuracy) == figure(pool[0].accuracy)
    spread = "" if result.spread is None else f"±{result.spread:.1f}"
    mark = "‡" * (result.older and not contest.all_older) + "§" * bool(result.assumptions)
    return Cell(figure(result.accuracy), " ".join(filter(None, [spread, *notes, mark])), best)


def figure_cell(
    result: Result | None, read: Callable[[Record], float | None], rivals: Sequence[Result]
) -> Cell:
    """Any figure of the runs with its spread, in bold if no rival's is higher."""
    if result is None or not result.scored:
        return Cell(result.state if result else MISSING)
    shown, spread = figure(result.mean(read)), result.spread_of(read)
    others = [value for rival in rivals if (value := rival.mean(read)) is not None]
    return Cell(
        shown, "" if spread is None else f"±{spread:.1f}", len(others) > 1 and shown == figure(max(others))
    )


def accuracy_cells(contests: Sequence[Contest], entry: str) -> list[Cell]:
    """The entry's accuracy in each contest, with the gains and marks that `legend` explains."""
    others_have_spread = bool(seed_counts(contests))
    cells = []
    for contest in contests:
        result = contest.results.get(entry)
        if result is None or not result.scored:
            cells.append(Cell(result.state if result else MISSING))
            continue
        gain, gap = contest.gains.get(entry), contest.gaps.get(entry)
        unresolved = gap is not None and not gap.clear and not plain_cell(contest, result).bold
        lone = others_have_spread and result.stochastic and len(result.seeds) == 1
        bracket = f"({signed(gain.mean)}{'*' * gain.clear})" if gain else ""
        bracket = f"({KEPT_ALL})" if contest.kept_all(entry) else bracket
        cells.append(plain_cell(contest, result, [bracket, "≈" * unresolved + "†" * lone]))
    return cells


def seed_counts(contests: Sequence[Contest]) -> list[int]:
    return sorted({len(r.seeds) for contest in contests for r in contest.scored if r.spread is not None})


def tests(contests: Sequence[Contest]) -> str:
    return " or ".join(sorted({contest.test for contest in contests if contest.scored}))


def legend(contests: Sequence[Contest], rows: Sequence[Row]) -> list[str]:
    """The meaning of each mark that these rows use."""
    marks = "".join(cell.rest for row in rows for cell in row.cells).replace("(-", "(+")
    seeds = seed_counts(contests)
    meanings = {
        "±": f"± standard deviation over {' or '.join(map(str, seeds))} seeds.",
        "(+": "(Brackets): paired gain over the base.",
        KEPT_ALL: f"({KEPT_ALL}): the wrapper left its base as it was.",
        "*": "* The gain is significant.",
        "≈": "≈ Unresolved: the test cannot tell it from the best, which is bold.",
        "†": ONE_SEED,
        "‡": OLDER,
    }
    used = [meaning for mark, meaning in meanings.items() if mark in marks]
    if not seeds and any(r.stochastic for contest in contests for r in contest.scored):
        used.insert(0, "One seed, so no spread.")
    if any(contest.gaps or contest.gains for contest in contests):
        used.append(f"Tests: {tests(contests)}, at 5% after correction for their number.")
    if any(row.section == TRANSDUCTIVE for row in rows):
        used.append(APART)
    return [" ".join(used)] if used else []


def conditions(contests: Sequence[Contest], name: Callable[[Contest], str]) -> list[str]:
    """The tuning budget, and which figures are means over a family of splits."""
    budgets = grouped(contests, lambda contest: contest.budget)
    sentences = [
        f"Tuning{'' if len(budgets) == 1 else ' for ' + ', '.join(map(name, alike))}: {budget}."
        for budget, alike in budgets.items()
    ]
    for label, size in dict.fromkeys((c.label, c.records[0].members) for c in contests):
        if size > 1:
            sentences.append(f"Figures for {label} are means over its {size} splits.")
    for contest in contests:
        if contest.imbalance:
            sentences.append(f"{name(contest)}: {contest.imbalance}.")
        else:
            sentences += left_out(
                contest, "accuracy", f"Accuracy on {name(contest)}", "neither seen nor tested"
            )
    for key, caution in PRETRAINING.items():
        if datasets := dict.fromkeys(c.dataset for c in contests if key in c.records[0].provenance):
            sentences.append(f"On {', '.join(datasets)}, {caution}.")
    if older := [name(contest) for contest in contests if contest.all_older]:
        where = "" if len(older) == len(contests) else f" on {', '.join(older)}"
        sentences.append(f"Every figure{where} was made by older plugin code or settings.")
    assumed = {(what, result.entry) for c in contests for result in c.scored for what in result.assumptions}
    for what, pairs in grouped(sorted(assumed), lambda pair: pair[0]).items():
        sentences.append(f"§ Assumes {what}: {', '.join(entry for _, entry in pairs)}.")
    return [" ".join(sentences), *fairness.help_given(contests, name)]


def left_out(contest: Contest, figure: str, called: str, why: str) -> list[str]:
    names = sorted({name for record in contest.records for name in record.left_out.get(figure, ())})
    listed = shortened(", ".join(names), 200)
    return [f"{called} leaves out {counted(len(names), 'class', 'classes')} {why}: {listed}."] * bool(names)


def demo_notice(contests: Sequence[Contest]) -> list[str]:
    demos = dict.fromkeys(c.dataset for c in contests if any(record.demo for record in c.records))
    return [f"{name} is a demo dataset: its figures say nothing about real benchmarks." for name in demos]


def problems(contests: Sequence[Contest], name: Callable[[Contest], str]) -> list[str]:
    """Why a figure is missing, rests on fewer runs than were made, or should be doubted."""
    found = [
        (result.entry, problem, name(contest))
        for contest in contests
        for result in contest.results.values()
        for problem in _problems(result)
    ]
    places = grouped(found, lambda item: item[:2])
    alike = grouped(places, lambda key: (key[1], ", ".join(place for *_, place in places[key])))
    return [
        f"{', '.join(e for e, _ in keys)} on {where}, {problem}" for (problem, where), keys in alike.items()
    ]


def _problems(result: Result) -> Iterator[str]:
    unfinished = grouped((r for r in result.records if r.status != "ok"), lambda record: record.status)
    for status, records in unfinished.items():
        total = len(result.records)
        share = f" in {len(records)} of {total} runs" if len(records) < total else ""
        reasons = list(dict.fromkeys(record.reason for record in records))
        more = f" (and {counted(len(reasons) - 1, 'other reason')})" if len(reasons) > 1 else ""
        yield f"{status}{share}: {shortened(reasons[0], 400).rstrip('.')}{more}."
    if warned := [record for record in result.runs if record.warnings]:
        share = f" in {len(warned)} of {len(result.runs)} runs" if len(warned) < len(result.runs) else ""
        varies = ", for example" * any(record.warnings != warned[0].warnings for record in warned)
        yield f"warning{share}{varies}: {shortened('; '.join(warned[0].warnings), 400)}."
    if result.set_aside:
        yield f"left out: {counted(result.set_aside, 'more run')} made with other code or settings."
    if result.other_method:
        yield f"made when the name stood for {result.other_method}."
    if not result.scored and not unfinished:
        done = max(map(len, grouped(result.records, lambda record: record.seed).values()))
        yield f"incomplete: {done} of {result.records[0].members} splits are done, so there is no mean."


def ranks(figures: Mapping[str, float]) -> dict[str, str]:
    """Figures that print the same share a rank, written as "=2"."""
    shown = {entry: round(value, 1) for entry, value in figures.items()}
    values = list(shown.values())
    return {
        entry: "=" * (values.count(own) > 1) + str(1 + sum(value > own for value in values))
        for entry, own in shown.items()
    }


def rederivations(contests: Sequence[Contest]) -> list[str]:
    parts = (part for contest in contests for result in contest.scored for part in result.runs[0].parts)
    names = sorted({part.name for part in parts if part.fidelity == Fidelity.REDERIVED})
    return [f"Re-derived, as the paper's details were not available: {', '.join(names)}."] if names else []
