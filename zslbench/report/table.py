"""A table of plain text, and its Markdown and LaTeX forms. Text is escaped only when it is rendered."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from zslbench.records.papers import Paper
from zslbench.report.escaping import latex, markdown
from zslbench.report.wording import joined, paragraphs


@dataclass(frozen=True)
class Cell:
    text: str = ""
    rest: str = ""  # follows the text, such as a spread or a gain, and is never bold
    bold: bool = False
    papers: tuple[Paper, ...] = ()  # cited after the text
    plus: "Cell | None" = None  # an entry's next wrapper, with citations of its own

    @property
    def whole_text(self) -> str:
        return f"{self.text} + {self.plus.whole_text}" if self.plus else self.text


@dataclass(frozen=True)
class Column:
    label: str
    group: str = ""  # a heading shared with its neighbours
    details: tuple[str, ...] = ()  # lines between the group and the label; only Markdown shows them


METHOD = "Method"
_AT_MOST_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


class Row:
    """A table's row. A string stands for a plain cell."""

    def __init__(self, *cells: Cell | str, depth: int = 0, section: str = "") -> None:
        self.cells = [Cell(cell) if isinstance(cell, str) else cell for cell in cells]
        self.depth = depth  # how many wrappers below its base
        self.section = section  # rows of one section are set apart, under this heading unless it is blank


class Table:
    """A title, rows and notes. A string stands for a plain column, and empty notes are not shown."""

    def __init__(
        self, title: str, columns: Iterable[Column | str], rows: Iterable[Row], notes: Iterable[str] = ()
    ) -> None:
        self.title, self.rows, self.notes = title, list(rows), list(filter(None, notes))
        self.columns = [Column(column) if isinstance(column, str) else column for column in columns]
        self.for_print = False  # in LaTeX, it then spans the page and shrinks to its width

    def sections(self) -> list[tuple[str, list[Row]]]:
        return [(name.strip(), list(rows)) for name, rows in groupby(self.rows, lambda row: row.section)]


def _markdown_grid(table: Table) -> str:
    if not table.rows:
        return ""
    headings = [joined(*map(markdown, (c.group, *c.details, c.label)), by="<br>") for c in table.columns]
    lines = [headings, [":--"] * len(headings)]
    for section, rows in table.sections():
        if section:
            lines.append([f"***{markdown(section)}***"] + [""] * (len(headings) - 1))
        for row in rows:
            first, *others = map(_markdown_cell, row.cells)
            lines.append([("\u2003" * (row.depth - 1) + "↳\u00a0" if row.depth else "") + first, *others])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _markdown_cell(cell: Cell) -> str:
    if cell.plus:
        return f"{_markdown_cell(replace(cell, plus=None))} + {_markdown_cell(cell.plus)}"
    main = f"**{markdown(cell.text)}**" if cell.bold else markdown(cell.text)
    if cell.papers:
        return f"{main} ({markdown('; '.join(paper.in_text for paper in cell.papers))})"
    # No-break spaces keep a figure on one line with its spread, gain and marks.
    return f"{main} {markdown(cell.rest)}".replace(" ", "\u00a0") if cell.rest else main


def markdown_notes(notes: list[str]) -> str:
    return "\n".join(f"- {markdown(note)}" for note in notes)


def to_markdown(table: Table, level: int = 3) -> str:
    """The table with its notes, under a heading of this level; 0 leaves the heading out."""
    heading = f"{'#' * level} {markdown(table.title)}" if level else ""
    return paragraphs(heading, _markdown_grid(table), markdown_notes(table.notes))


def to_latex(table: Table) -> str:
    """A float that needs booktabs, and graphicx if it is `for_print`. The notes go into the caption."""
    caption = latex(" ".join([f"{table.title}.", *table.notes]))
    if not table.rows:
        return f"% {caption}"
    width = len(table.columns)
    lines = [r"\toprule", *_latex_groups(table), _latex_line([latex(c.label) for c in table.columns])]
    for section, rows in table.sections():
        lines.append(r"\midrule")
        if section:
            lines.append(_latex_line([rf"\multicolumn{{{width}}}{{l}}{{\emph{{{latex(section)}}}}}"]))
        for row in rows:
            first, *others = (_latex_cell(cell, table.for_print) for cell in row.cells)
            lines.append(_latex_line([r"\quad " * row.depth + first, *others]))
    size = r"\small" if len(table.rows) <= 35 else r"\scriptsize"
    kind, alignment = ("table*", "c") if table.for_print else ("table", "l")
    grid = [rf"\begin{{tabular}}{{l{alignment * (width - 1)}}}", *lines, r"\bottomrule", r"\end{tabular}"]
    if table.for_print:
        grid = [r"\setlength{\tabcolsep}{4pt}", _AT_MOST_THE_LINE + "{%", *grid[:-1], grid[-1] + "}"]
    opening = [rf"\begin{{{kind}}}[htbp]", r"\centering" + size, rf"\caption{{{caption}}}", r"\smallskip"]
    return "\n".join([*opening, *grid, rf"\end{{{kind}}}"])


def _latex_groups(table: Table) -> list[str]:
    headings, rules, start = [], "", 1
    for group, columns in groupby(table.columns, lambda column: column.group):
        span = len(list(columns))
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{latex(group)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if group else ""
        start += span
    return [_latex_line(headings), rules] if rules else []


def _latex_cell(cell: Cell, compact: bool) -> str:
    if cell.plus:
        return " + ".join(_latex_cell(each, compact) for each in (replace(cell, plus=None), cell.plus))
    main = rf"\textbf{{{latex(cell.text)}}}" if cell.bold else latex(cell.text)
    if cell.papers:
        return rf"{main}~\cite{{{','.join(paper.key for paper in cell.papers)}}}"
    main = re.sub(r"^-(?=\d+\.\d)", "$-$", main)
    rest = re.sub(r"(?<=[( ])-", "$-$", latex(cell.rest))
    return rf"{main}\,{{\scriptsize {rest}}}" if compact and rest else f"{main} {rest}".rstrip()


def _latex_line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
