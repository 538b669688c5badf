"""A comparison in the terminal. Everything is passed to rich as Text, so no name is read as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Record
from zslbench.report.summary import summary
from zslbench.report.table import Cell, Table
from zslbench.report.text import printable

_FIGURE_WIDTH = len("99.9")


def show(records: Sequence[Record], console: Console, quoted: Sequence[QuotedTable] = ()) -> None:
    """Print the tables, with any `quoted` figures on the same features beside the measured ones."""
    for table in summary(records, quoted):
        console.print(Text(printable(table.title), "bold"))
        if table.rows:
            console.print(_grid(table))
        for note in table.notes:
            console.print(Text(printable(note)))
        console.print()


def _grid(table: Table) -> RichTable:
    grid = RichTable(box=box.HORIZONTALS, show_edge=True, pad_edge=False, collapse_padding=True)
    previous = ""
    for column in table.columns:
        # A group's heading stands over the first of its columns.
        lines = [column.group, column.label] if column.group not in ("", previous) else [column.label]
        grid.add_column(Text("\n".join(map(printable, lines))), overflow="fold", no_wrap=False)
        previous = column.group
    for section, rows in table.sections():
        grid.add_section()
        if section:
            grid.add_row(Text(section, "italic"))
        for row in rows:
            first, *others = (
                _text(cell, c.figures) for cell, c in zip(row.cells, table.columns, strict=True)
            )
            grid.add_row(Text("  " * row.depth) + first, *others)
    return grid


def _text(cell: Cell, figures: bool) -> Text:
    main = printable(cell.text).rjust(_FIGURE_WIDTH if figures else 0)
    style = "bold green" if cell.bold else "red" if figures and cell.text == "failed" else ""
    return Text.assemble((main, style), f" {printable(cell.rest)}".rstrip())
