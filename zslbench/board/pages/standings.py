"""Tables with entries as rows and a section's contests as columns. A cell holds one figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import sqrt
from operator import attrgetter
from statistics import fmean, stdev

from zslbench.board.pages.sections import OVERALL, Section
from zslbench.report import footnotes, rows
from zslbench.report.contest import Contest
from zslbench.report.grouping import grouped
from zslbench.report.overall import Overall
from zslbench.report.result import Pool, Result
from zslbench.report.run_table import FIGURES
from zslbench.report.table import METHOD, Cell, Column, Row, Table
from zslbench.report.wording import counted, joined

_NO_DOWNLOAD = "(no download)"
_NO_DOWNLOAD_NOTE = f"{_NO_DOWNLOAD}: zslbench data fetch board does not get this data."


def rankings(section: Section) -> list[Table]:
    """One ranking; or, if the datasets have roles or kinds, the means and then each role's columns."""
    if len(section.means) == 1 and not section.kinds:
        return [_ranking("Ranking" if section.track else section.title, section, section.scored, OVERALL)]
    by_role = grouped(section.scored, lambda contest: section.facts(contest.dataset).role.capitalize())
    tables = [
        _ranking(
            f"{role or 'Other'} sets", section, by_role[role], role if role in section.means else OVERALL
        )
        for role in sorted(by_role, key=lambda role: (not role, role))
    ]
    return [
        _means("Ranking", section.means),
        _means("By class information and modality", section.kinds),
        *tables,
    ]


def _means(title: str, means: dict[str, Overall]) -> Table:
    """Each entry's figure and rank in each of these means, in the order of the first that it has."""
    places = [
        (result, (index, own.pool(result.pool).index(entry)))
        for index, own in enumerate(means.values())
        for entry, result in own.results.items()
    ]
    body: dict[str, Row] = {}
    for result, _ in sorted(places, key=lambda place: (place[0].pool, place[1])):
        cells = (mean_cell(own, result.entry, ranked=True) for own in means.values())
        name = Cell(result.entry, rows.caveat_marks(result))
        body.setdefault(result.entry, Row(name, *cells, section=rows.section_of(result.pool)))
    notes = [
        "Means over datasets, which weigh alike, with ranks in brackets. An entry needs every column of a "
        "mean. Copies and controls take no place from others.",
        *(f"{label}: {', '.join(own.datasets)}." for label, own in means.items()),
        *footnotes.marks_used(list(body.values()), footnotes.COMPACT),
    ]
    columns = [Column(counted(len(own.datasets), "set"), label) for label, own in means.items()]
    return Table(title, [METHOD, *columns], body.values(), notes)


def mean_cell(overall: Overall, entry: str, ranked: bool = False) -> Cell:
    if entry not in overall.results:
        return Cell(rows.MISSING)
    pool = (overall.results[rival] for rival in overall.pool(overall.results[entry].pool))
    rivals = [overall.means[rival.entry] for rival in pool if not rival.control]
    return rows.best_of(overall.means[entry], rivals, f"({overall.ranks[entry]})" if ranked else "")


def _ranking(title: str, section: Section, found: Sequence[Contest], label: str) -> Table:
    """Every entry, best first. One that lacks a column has no mean, and shows its rank in each."""
    overall = section.means[label]
    harmonic, pools, body = generalising(overall), rows.pools_of(found), []
    results = grouped((result for c in found for result in c.results.values()), lambda result: result.entry)
    labels = [label] * (len(overall.contests) > 1) + ["Rank"] + ["H"] * bool(harmonic)
    for kind in Pool:
        pool = [entry for entry in overall.pool(kind) if entry in results]
        others = [entry for entry in results if pools[entry] == kind and entry not in overall.results]
        for entry in pool + sorted(others, key=lambda entry: rows.standing(results[entry])):
            own = {"H": harmonic_cell(harmonic, entry, pool)} if harmonic else {}
            own |= {label: mean_cell(overall, entry), "Rank": Cell(overall.ranks.get(entry, rows.MISSING))}
            counting = overall.contests if entry in pool else []
            cells = [rows.cell_of(c, entry, _cell if c in counting else _ranked) for c in found]
            name = Cell(entry, rows.caveat_marks(*results[entry]))
            body.append(Row(name, *cells, *(own[each] for each in labels), section=rows.section_of(kind)))
    notes = [overall.weighting] if len(overall.contests) > 1 else []
    if apart := [section.name(contest) for contest in found if contest not in overall.contests]:
        why = "does not count or is not complete" if section.needed else "has few entries"
        notes.append(f"The rank leaves out what is imbalanced or {why}: {', '.join(apart)}.")
    if len(overall.contests) > 1 and results.keys() - overall.results.keys():
        notes.append("An entry that lacks a column, or whose versions differ, is ranked only within each.")
    if harmonic:
        names = ", ".join(map(section.name, harmonic.contests))
        notes.append(f"H: the calibrated harmonic mean of generalised zero-shot, over {names}.")
    return _table(title, section, found, body, joined(*notes), labels)


def side_by_side(
    title: str, section: Section, found: Sequence[Contest], shown: Callable[[str], bool]
) -> Table:
    """The `shown` entries' accuracy in each contest, with no overall figure."""
    found = [contest for contest in found if any(map(shown, contest.results))]
    body = rows.entry_rows(found, lambda e: [rows.cell_of(c, e, _cell) for c in found] if shown(e) else None)
    return _table(title, section, found, body) if found else Table(title, [], [])


def per_image(section: Section, found: Sequence[Contest]) -> Table:
    """Accuracy per image, as the older papers report it."""

    def cell(contest: Contest, result: Result) -> Cell:
        rivals = [rival.accuracy_per_image for rival in contest.pool(result.pool)]
        rest = joined(_error_over_splits(result), rows.older_mark(contest, result))
        return rows.best_of(result.accuracy_per_image, rivals, rest)

    note = "Accuracy per image, in percent."
    if any(len(contest.members) > 1 for contest in found):
        note += " ± is the standard error over the splits. It describes them, and is not a test."
    body = rows.entry_rows(found, lambda entry: [rows.cell_of(contest, entry, cell) for contest in found])
    return _table(f"{found[0].dataset} {found[0].label}: {found[0].budget}", section, found, body, note)


def _error_over_splits(result: Result) -> str:
    members = grouped(result.runs, lambda run: run.member).values()
    figures = [fmean(run.accuracy_per_image or 0.0 for run in runs) for runs in members]
    return f"±{stdev(figures) / sqrt(len(figures)):.1f}" if len(figures) > 1 else ""


def _harmonic(result: Result) -> float | None:
    return result.mean(FIGURES["calibrated_h"])


def generalising(overall: Overall) -> Overall | None:
    """The ranking over only those contests that have a calibrated harmonic mean; None if none has."""
    found = [c for c in overall.contests if any(_harmonic(result) is not None for result in c.scored)]
    return Overall(found) if found else None


def harmonic_cell(harmonic: Overall, entry: str, pool: Sequence[str]) -> Cell:
    rivals = [harmonic.mean(rival, _harmonic) for rival in pool] if entry in pool else []
    return rows.best_of(harmonic.mean(entry, _harmonic), rivals)


def _cell(contest: Contest, result: Result) -> Cell:
    several_seeds = any(len(other.seeds) > 1 for other in contest.scored)
    marks = rows.one_seed_mark(result, several_seeds) + rows.older_mark(contest, result)
    return rows.accuracy_cell(contest, result, marks)


def _ranked(contest: Contest, result: Result) -> Cell:
    cell = _cell(contest, result)
    return replace(cell, rest=joined(cell.rest, f"(rank {contest.ranks[result.entry]})"))


def _table(
    title: str,
    section: Section,
    found: Sequence[Contest],
    body: list[Row],
    note: str = "",
    more: Sequence[str] = (),
) -> Table:
    """Add the contests' headings, the row of chance and the notes. `more` columns follow the contests'."""
    varied = len({contest.aux for contest in found}) > 1

    def column(c: Contest) -> Column:
        details = c.features, c.aux if varied else "", _NO_DOWNLOAD if c in section.no_download else ""
        return Column(c.label, c.dataset, details)

    foot = {"chance": [contest.chance for contest in found]}
    if name := next((contest.reference.entry for contest in found if contest.reference), ""):
        read = attrgetter("accuracy_per_image" if section.track == "papers" else "accuracy")
        foot = {f"{name} (reference)": [read(c.reference) if c.reference else None for c in found]} | foot
    last = [
        Row(label, *map(rows.figure, own), *("" for _ in more), section=" ") for label, own in foot.items()
    ]
    meanings = joined(
        *footnotes.marks_used(body, footnotes.ONE_SEED, footnotes.OLDER, footnotes.COMPACT),
        footnotes.apart(body),
        _NO_DOWNLOAD_NOTE if any(contest in section.no_download for contest in found) else "",
    )
    conditions, offers = footnotes.conditions(found, section.name)
    if section.track == "controls" and not found[0].protocol.offered:
        offers = ""  # it counts the entries of the other tables too
    notes = [note, meanings, conditions, offers, footnotes.rederivations(found)]
    notes += footnotes.problems(found, section.name)
    return Table(title, [METHOD, *map(column, found), *more], body + last, notes)
