"""The tables of a comparison, which the terminal, Markdown and LaTeX all show."""

from collections.abc import Callable, Sequence

from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Generalised, Record
from zslbench.report import fairness, rows
from zslbench.report.contest import Contest, contests, grouped, panels
from zslbench.report.published import beside_published
from zslbench.report.result import Result
from zslbench.report.runs import COLUMNS, columns_of
from zslbench.report.table import METHOD, Cell, Column, Row, Table

_SPLITS_PER_TABLE = 2  # what fits 80 columns, or a printed page

_GENERALISED: dict[Column, Callable[[Generalised], float | None]] = {
    Column("U", "Raw"): lambda g: g.raw.unseen,
    Column("S", "Raw"): lambda g: g.raw.seen,
    Column("H", "Raw"): lambda g: g.raw.harmonic,
    Column("U", "Calibrated"): lambda g: g.calibrated.unseen if g.calibrated else None,
    Column("S", "Calibrated"): lambda g: g.calibrated.seen if g.calibrated else None,
    Column("H", "Calibrated"): lambda g: g.calibrated.harmonic if g.calibrated else None,
    Column("AUSUC"): lambda g: g.ausuc,
}


def summary(records: Sequence[Record], quoted: Sequence[QuotedTable] = ()) -> list[Table]:
    tables = []
    for panel in panels(contests(records)):
        starts = range(0, len(panel), _SPLITS_PER_TABLE)
        tables += [accuracy_table(panel[start : start + _SPLITS_PER_TABLE]) for start in starts]
        tables += [generalised_table(contest) for contest in panel if contest.scored]
        tables += [
            metrics_table(contest) for contest in panel if contest.scored and contest.records[0].metrics
        ]
        tables += beside_published(panel, quoted)
    return tables


def accuracy_table(panel: Sequence[Contest]) -> Table:
    """One dataset's splits side by side."""

    def cells(entry: str) -> list[Cell]:
        pairs = zip(rows.accuracy_cells(panel, entry), panel, strict=True)
        return [cell for own, contest in pairs for cell in (own, per_image(contest.results.get(entry)))]

    def per_image(result: Result | None) -> Cell:
        return Cell(rows.figure(result.accuracy_per_image) if result and result.scored else "")

    def label(contest: Contest) -> str:
        return contest.label

    first, body = panel[0], rows.entry_rows(panel, cells)
    chance = [cell for contest in panel for cell in (Cell(rows.figure(contest.chance)), Cell())]
    return Table(
        f"{first.dataset} ({first.features} features, {first.aux}): unseen-class accuracy, %",
        [METHOD, *(Column(kind, contest.label) for contest in panel for kind in ("per class", "per image"))],
        [*body, Row([Cell("chance"), *chance], section=" ")],
        rows.demo_notice(panel)
        + rows.conditions(panel, label)
        + rows.legend(panel, body)
        + rows.rederivations(panel)
        + fairness.edges(panel)
        + rows.problems(panel, label),
    )


def generalised_table(contest: Contest) -> Table:
    """U, S and H, raw and calibrated, and AUSUC; or why there are none."""
    figures = {r.entry: [r.generalised(figure) for figure in _GENERALISED.values()] for r in contest.scored}
    figures = {entry: values for entry, values in figures.items() if values[0] is not None}

    def cells(entry: str) -> list[Cell] | None:
        if entry not in figures:
            return None
        rivals = [
            figures[r.entry] for r in contest.pool(contest.results[entry].transductive) if r.entry in figures
        ]
        found = []
        for index, column in enumerate(_GENERALISED):
            values = [value for rival in rivals if (value := rival[index]) is not None]
            shown = rows.figure(figures[entry][index])
            ranked = column.label in ("H", "AUSUC") and len(values) > 1
            found.append(Cell(shown, bold=ranked and shown == rows.figure(max(values))))
        return found

    notes = []
    if figures:
        notes.append(
            "U, S: per-class accuracy on unseen and seen classes, with all classes as candidates. "
            "H: their harmonic mean. Calibrated: a penalty on seen classes, chosen on validation data. "
            + "The settings are those with the best H there. " * (contest.protocol.version > 1)
            + "AUSUC: area under the seen-unseen curve."
        )
        notes += rows.left_out(contest, "S", "S", "with no held-out row")
    if any(None in values for values in figures.values()):
        notes.append(
            f"{rows.MISSING} There was too little to calibrate on: that takes four seen classes, "
            "and classes with three training rows."
        )
    lacking = grouped((result for result in contest.scored if result.entry not in figures), _why_not)
    for reason, results in lacking.items():
        some = len(results) < len(contest.scored)
        who = " for " + ", ".join(sorted(result.entry for result in results)) if some else ""
        notes.append(f"GZSL not available{who}" + (f": {reason.rstrip('.')}." if reason else "."))
    return Table(
        f"{contest.dataset} {contest.label} ({contest.features} features, {contest.aux}): "
        "generalised zero-shot, %",
        [METHOD, *_GENERALISED],
        rows.entry_rows([contest], cells),
        notes,
    )


def metrics_table(contest: Contest) -> Table:
    """Nothing is bold, since less is better for some metrics."""
    metrics = {name: read for name, read in columns_of(contest.records).items() if name not in COLUMNS}
    return Table(
        f"{contest.dataset} {contest.label} ({contest.features} features, {contest.aux}): "
        "other metrics on the unseen classes",
        [METHOD, *map(Column, metrics)],
        rows.entry_rows(
            [contest], lambda entry: [_metric_cell(contest.results[entry], read) for read in metrics.values()]
        ),
    )


def _metric_cell(result: Result, read: Callable[[Record], float | None]) -> Cell:
    """A figure on a scale of 0 to 1 needs more than one decimal."""
    mean, spread = result.mean(read), result.spread_of(read)
    if mean is None or abs(mean) > 1:
        return rows.figure_cell(result, read, [])
    return Cell(f"{mean:.3f}", "" if spread is None else f"±{spread:.3f}")


def _why_not(result: Result) -> str:
    return next((run.generalised_note for run in result.runs if run.generalised is None), "")
