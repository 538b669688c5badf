"""A study's findings: on the terminal, and as a page with tables and plots."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from zslbench.api.errors import as_input_error
from zslbench.api.names import printable
from zslbench.api.study import Finding
from zslbench.report import escaping

if TYPE_CHECKING:
    from pandas import DataFrame

WARNING = "Analysis: this uses test labels. It must not choose a setting, and it never feeds the leaderboard."


def plain_findings(title: str, findings: Sequence[Finding]) -> str:
    lines = [printable(title), WARNING]
    for finding in findings:
        table = _flat(finding.table)
        lines += ["", printable(finding.title), printable(finding.note)]
        if _fits_a_page(table):
            lines.append(_escaped(_rounded(table), printable).to_string(index=False))
    return "\n".join(lines)


def save_findings(
    folder: Path, title: str, findings: Sequence[Finding], place: str = "", pdf: bool = False
) -> Path:
    """Write README.md in `folder`, with a CSV file and a plot for each finding. `place` names the data."""
    lines = [f"# {escaping.markdown(title)}", "", f"**{WARNING}**"]
    with as_input_error(f"Cannot write the analysis to {folder}", OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for number, finding in enumerate(findings, 1):
            table = _flat(finding.table)
            lines += ["", f"## {escaping.markdown(finding.title)}", "", escaping.markdown(finding.note), ""]
            if finding.draw:
                _save_plot(finding, place, folder / str(number), pdf)
                lines += [f"![{escaping.markdown(finding.title)}]({number}.png)", ""]
                if pdf:
                    lines += [f"The plot for print: [{number}.pdf]({number}.pdf)", ""]
            _escaped(table, escaping.spreadsheet).to_csv(folder / f"{number}.csv", index=False)
            if _fits_a_page(table):
                shown = _escaped(_rounded(table), escaping.markdown)
                lines += [shown.to_markdown(index=False, disable_numparse=True), ""]
            lines.append(f"The table in full: [{number}.csv]({number}.csv)")
        (folder / "README.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "README.md"


def _flat(table: "DataFrame") -> "DataFrame":
    """The table with a meaningful index as its first column."""
    return table if table.index.name is None and table.index.dtype.kind == "i" else table.reset_index()


def _rounded(table: "DataFrame") -> "DataFrame":
    return table.map(
        lambda cell: ("" if cell != cell else f"{cell:.4g}") if isinstance(cell, float) else str(cell)
    )


def _fits_a_page(table: "DataFrame") -> bool:
    return len(table) <= 60 and len(table.columns) <= 14


def _escaped(table: "DataFrame", escape: Callable[[str], str]) -> "DataFrame":
    cells = table.map(lambda cell: escape(cell) if isinstance(cell, str) else cell)
    return cells.rename(columns=lambda name: escape(str(name)))


def _save_plot(finding: Finding, place: str, stem: Path, pdf: bool) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}):
        figure = Figure(figsize=(7, 4.2), layout="constrained")
        figure.suptitle(f"{printable(finding.title)} (analysis)\n{printable(place)}".rstrip())
        if finding.draw:
            finding.draw(figure)
        for suffix in [".png", ".pdf"] if pdf else [".png"]:
            figure.savefig(stem.with_suffix(suffix), dpi=130)
