"""Tables with entries as rows and a section's contests as columns. A cell holds one figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import sqrt
from statistics import fmean, stdev

from zslbench.board.pages.sections import Section
from zslbench.report import rows
from zslbench.report.contest import Contest, grouped
from zslbench.report.escaping import shortened
from zslbench.report.overall import Overall
from zslbench.report.result import Result
from zslbench.report.table import METHOD, Cell, Column, Row, Table

_NO_DOWNLOAD = "(no download)"
_NO_DOWNLOAD_NOTE = f"{_NO_DOWNLOAD}: zslbench data fetch board does not get this data."


def ranking(section: Section) -> Table:
    """Every entry, best first. One that lacks a column has no overall figure, and shows its rank in each."""
    found, overall = section.scored, section.overall
    assert overall
    several, harmonic = len(overall.contests) > 1, generalising(overall)
    labels = ["Overall"] * several + ["Rank"] + ["Datasets alike"] * (len(overall.datasets) > 1)
    transductive, body = rows.transductive_entries(found), []
    for kind in (False, True):
        pool = overall.pool(kind)
        ranks = rows.ranks({entry: overall.means[entry] for entry in pool})
        plain_ranks = rows.ranks({entry: overall.plain_means[entry] for entry in pool})
        partial = [e for e in _entries(found) if (e in transductive) == kind and e not in overall.results]
        for entry in pool + partial:
            own = {}
            if entry in ranks:
                own["Overall"] = best_of(overall.means[entry], [overall.means[e] for e in pool])
                own["Rank"] = Cell(ranks[entry])
                own["Datasets alike"] = Cell(
                    rows.figure(overall.plain_means[entry]), f"({plain_ranks[entry]})"
                )
            cells = [_cell(c, entry, entry not in ranks or c not in overall.contests) for c in found]
            cells += [own.get(label, Cell(rows.MISSING)) for label in labels]
            cells += [harmonic_cell(harmonic, entry, pool)] if harmonic else []
            body.append(Row([_name(found, entry), *cells], section=rows.TRANSDUCTIVE * kind))
    labels += ["H"] * bool(harmonic)
    notes = [overall.weighting] * (len(overall.datasets) > 1)
    notes += ["Overall is the mean of the columns."] * (several and len(overall.datasets) == 1)
    if "Datasets alike" in labels:
        notes.append(
            "Datasets alike: the mean, and its rank, if all datasets weigh the same. It is not tested."
        )
    if apart := [section.name(contest) for contest in found if contest not in overall.contests]:
        notes.append(f"The rank leaves out what is imbalanced or has few entries: {', '.join(apart)}.")
    if several and len(overall.results) < len(_entries(found)):
        notes.append("An entry that lacks a column, or whose versions differ, is ranked only within each.")
    if harmonic:
        names = ", ".join(map(section.name, harmonic.contests))
        notes.append(f"H: the calibrated harmonic mean of generalised zero-shot, over {names}.")
    table = _table(section.title, section, found, body, len(labels))
    return replace(
        table,
        columns=[*table.columns, *map(Column, labels)],
        notes=[" ".join(notes)] * bool(notes) + table.notes,
    )


def side_by_side(
    title: str, section: Section, found: Sequence[Contest], shown: Callable[[str], bool] = lambda entry: True
) -> Table:
    """These contests' figures, with no overall one."""
    found = [contest for contest in found if any(map(shown, contest.results))]

    def cells(entry: str) -> list[Cell] | None:
        return [_cell(contest, entry) for contest in found] if shown(entry) else None

    return _table(title, section, found, rows.entry_rows(found, cells))


def per_image(title: str, section: Section, found: Sequence[Contest]) -> Table:
    """Accuracy as the older papers report it."""

    def cell(contest: Contest, entry: str) -> Cell:
        result = contest.results.get(entry)
        if result is None or not result.scored:
            return Cell(result.state if result else rows.MISSING)
        rivals = [rival.accuracy_per_image for rival in contest.pool(result.transductive)]
        error = _error_over_splits(result)
        rest = ("" if error is None else f"±{error:.1f} ") + "‡" * (result.older and not contest.all_older)
        return replace(best_of(result.accuracy_per_image, rivals), rest=rest.strip())

    table = _table(title, section, found, rows.entry_rows(found, lambda e: [cell(c, e) for c in found]))
    note = "Accuracy per image, in percent." + (
        " ± is the standard error over the splits. It describes them, and is not a test."
    ) * any(len(contest.members) > 1 for contest in found)
    return replace(table, notes=[note, *table.notes])


def _error_over_splits(result: Result) -> float | None:
    members = grouped(result.runs, lambda run: run.member).values()
    figures = [fmean(run.accuracy_per_image or 0.0 for run in runs) for runs in members]
    return stdev(figures) / sqrt(len(figures)) if len(figures) > 1 else None


def best_of(value: float | None, rivals: Sequence[float | None]) -> Cell:
    """A figure, in bold if none of its rivals, which include it, is higher."""
    known, shown = [rival for rival in rivals if rival is not None], rows.figure(value)
    return Cell(shown, bold=len(known) > 1 and shown == rows.figure(max(known)))


def _harmonic(result: Result) -> float | None:
    return result.generalised(lambda g: g.calibrated.harmonic if g.calibrated else None)


def generalising(overall: Overall) -> Overall | None:
    """Those of its contests that have an H."""
    found = [c for c in overall.contests if any(_harmonic(result) is not None for result in c.scored)]
    return Overall(found) if found else None


def harmonic_note(harmonic: Overall, overall: Overall) -> str:
    """It names the columns, if H rests on fewer than the overall figure does."""
    places = [f"{contest.dataset} {contest.split}" for contest in harmonic.contests]
    where = f", on {shortened(', '.join(places), 60)} only" * (len(places) < len(overall.contests))
    return f"H is the calibrated harmonic mean of generalised zero-shot{where}."


def harmonic_cell(harmonic: Overall, entry: str, pool: Sequence[str]) -> Cell:
    rivals = [harmonic.mean(rival, _harmonic) for rival in pool] if entry in pool else []
    return best_of(harmonic.mean(entry, _harmonic), rivals)


def _entries(found: Sequence[Contest]) -> list[str]:
    return sorted({entry for contest in found for entry in contest.results})


def _name(found: Sequence[Contest], entry: str) -> Cell:
    return Cell(entry, "§" * any(c.results[entry].assumptions for c in found if entry in c.results))


def _cell(contest: Contest, entry: str, ranked: bool = False) -> Cell:
    result = contest.results.get(entry)
    if result is None or not result.scored:
        return Cell(result.state if result else rows.MISSING)
    pool = {rival.entry: rival.accuracy for rival in contest.pool(result.transductive)}
    lone = result.stochastic and len(result.seeds) == 1 and any(len(r.seeds) > 1 for r in contest.scored)
    marks = "†" * lone + "‡" * (result.older and not contest.all_older)
    rest = f"{marks} (rank {rows.ranks(pool)[entry]})".strip() if ranked else marks
    return replace(best_of(result.accuracy, list(pool.values())), rest=rest)


def _table(title: str, section: Section, found: Sequence[Contest], body: list[Row], more: int = 0) -> Table:
    """With the contests' headings, chance and notes. `more` columns follow theirs."""
    if not found:
        return Table(title)
    varied = len({contest.aux for contest in found}) > 1
    columns = [
        Column(
            c.label,
            c.dataset,
            details=(c.features, *[c.aux] * varied, *[_NO_DOWNLOAD] * (c in section.no_download)),
        )
        for c in found
    ]
    chance = [Cell("chance"), *(Cell(rows.figure(contest.chance)) for contest in found), *[Cell()] * more]
    marks = "".join(cell.rest for row in body for cell in row.cells)
    meanings = [meaning for meaning in (rows.ONE_SEED, rows.OLDER) if meaning[0] in marks]
    meanings += [rows.APART] * any(row.section == rows.TRANSDUCTIVE for row in body)
    meanings += [_NO_DOWNLOAD_NOTE] * any(contest in section.no_download for contest in found)
    conditions, *help_given = rows.conditions(found, section.name)
    if section.track == "controls" and not found[0].protocol.offered:
        help_given = []  # it counts the entries of the other tables too
    notes = [" ".join(meanings), conditions, *help_given, *rows.rederivations(found)]
    notes += rows.problems(found, section.name)
    return Table(
        title,
        [METHOD, *columns],
        [*body, Row(chance, section=" ")],
        list(filter(None, notes)),
    )
