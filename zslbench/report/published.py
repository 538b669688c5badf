"""Tables of published figures: as quoted, and beside runs on the same features."""

from collections.abc import Callable, Sequence

from zslbench.records.quoted import Metric, QuotedColumn, QuotedTable
from zslbench.report import rows
from zslbench.report.contest import Contest, base_among, grouped
from zslbench.report.result import Result
from zslbench.report.table import METHOD, Cell, Column, Row, Table

# Published U, S and H are of the method's own scores, so they stand beside the raw ones.
_MEASURED: dict[Metric, Callable[[Result], float | None]] = {
    "accuracy": lambda result: result.accuracy,
    "U": lambda result: result.generalised(lambda g: g.raw.unseen),
    "S": lambda result: result.generalised(lambda g: g.raw.seen),
    "H": lambda result: result.generalised(lambda g: g.raw.harmonic),
}


def quoted_table(quoted: QuotedTable) -> Table:
    """In the source's order and with nothing in bold. The metrics of one split share a column."""
    places = grouped(enumerate(quoted.columns), lambda item: (item[1].dataset, item[1].split))
    columns = []
    for (dataset, split), own in places.items():
        metrics = " / ".join(column.metric for _, column in own)
        columns.append(Column("" if metrics == "accuracy" else metrics, dataset, details=(split,)))
    body = [
        Row(
            [
                Cell(name),
                *(Cell(" / ".join(_as_printed(values[i]) for i, _ in own)) for own in places.values()),
            ]
        )
        for name, values in quoted.rows.items()
    ]
    return Table(quoted.title, [METHOD, *columns], body, [f"Features: {quoted.features}", *_credit(quoted)])


def beside_published(panel: Sequence[Contest], quoted: Sequence[QuotedTable]) -> list[Table]:
    """A table for each publication with these entries on the same data, features and class information."""
    used = (panel[0].features.casefold(), panel[0].aux.casefold())
    tables = [
        _beside(panel, table) for table in quoted if (table.matches.casefold(), table.aux.casefold()) == used
    ]
    return [table for table in tables if table.rows]


def _beside(panel: Sequence[Contest], quoted: QuotedTable) -> Table:
    shared = [
        (index, column, contest)
        for index, column in enumerate(quoted.columns)
        for contest in panel
        if (column.dataset.casefold(), column.split.casefold())
        == (contest.dataset.casefold(), contest.split.casefold())
    ]
    body = []
    for name, values in quoted.rows.items():
        pairs = [
            (_measured(contest, quoted.entry(name), column), values[index])
            for index, column, contest in shared
        ]
        if any(None not in pair for pair in pairs):
            cells = [Cell(rows.figure(ours), f"/ {_as_printed(theirs)}") for ours, theirs in pairs]
            body.append(Row([Cell(quoted.entry(name)), *cells]))
    return Table(
        f"{panel[0].dataset} ({panel[0].features} features): measured / published, %",
        [METHOD, *(Column(_label(c.label, column)) for _, column, c in shared)],
        body,
        [f"Published: {quoted.title}.", *_credit(quoted)],
    )


def _measured(contest: Contest, entry: str, column: QuotedColumn) -> float | None:
    result = contest.results.get(base_among(entry, contest.results) or "")
    return _MEASURED[column.metric](result) if result and result.scored else None


def _label(split: str, column: QuotedColumn) -> str:
    return split if column.metric == "accuracy" else f"{split} {column.metric}"


def _as_printed(value: float | None) -> str:
    return rows.MISSING if value is None else str(value)


def _credit(quoted: QuotedTable) -> list[str]:
    return [f"Source: {quoted.source}", *filter(None, [quoted.note])]
