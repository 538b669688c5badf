"""Records as text: tables in Markdown and LaTeX, and one run to a line in CSV and JSON."""

from collections.abc import Sequence

from zslbench.api import find_name
from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Record
from zslbench.report.run_table import strict_json, to_csv
from zslbench.report.summary import summary
from zslbench.report.table import Table, to_latex, to_markdown


def render(records: Sequence[Record], format: str, quoted: Sequence[QuotedTable] = ()) -> str:
    """Format the records, with no final newline. Markdown and LaTeX also show matching `quoted` figures."""
    match format := find_name("format", format, ["markdown", "csv", "latex", "json"]):
        case "csv":
            return to_csv(records)
        case "json":
            return "[\n" + ",\n".join(strict_json(r.model_dump(mode="json")) for r in records) + "\n]"
    return typeset(summary(records, quoted), format)


def typeset(tables: Sequence[Table], format: str) -> str:
    if format == "markdown":
        return "\n\n".join(map(to_markdown, tables))
    packages = "booktabs,graphicx" if any(table.for_print for table in tables) else "booktabs"
    return "\n\n".join([rf"% Needs \usepackage{{{packages}}}.", *map(to_latex, tables)])
