"""Builds every page and plot of the board, by path. Nothing here touches the disk."""

from collections import Counter
from collections.abc import Mapping, Sequence

from zslbench.board.declaration import Board
from zslbench.board.pages import files, tracks
from zslbench.board.pages.dataset import dataset_page
from zslbench.board.pages.files import Content
from zslbench.board.pages.front import Front
from zslbench.board.pages.interactive.page import interactive_page
from zslbench.board.pages.sections import OutOfReach, arranged
from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Record
from zslbench.report.escaping import digest, file_stem
from zslbench.report.grouping import grouped
from zslbench.report.published import quoted_table
from zslbench.report.table import to_markdown
from zslbench.report.versions import Definitions
from zslbench.report.wording import paragraphs


def board(
    records: Sequence[Record],
    definitions: Definitions,
    quoted: Sequence[QuotedTable] = (),
    about: bool = False,
    out_of_reach: OutOfReach = lambda dataset, features: False,
    declared: Board | None = None,
    built_in: Mapping[str, Mapping[str, str]] | None = None,
) -> dict[str, Content]:
    """The board's files by path. A small board with no declaration has its full ranking on the front page.

    `built_in` describes each built-in method and wrapper. Any other is a contributor's.
    """
    sections, unranked = arranged(records, definitions, declared, out_of_reach)
    stems = _stems(list(dict.fromkeys(c.dataset for section in sections for c in section.contests)))
    paths = {name: f"{files.DATASETS}/{stem}.md" for name, stem in stems.items()}
    front = Front(sections, declared, built_in or {})
    content: dict[str, Content] = {files.INTERACTIVE: interactive_page(front, declared, built_in or {})}
    links = {files.INTERACTIVE: "Sort, filter and compare"}
    for name, stem in stems.items():
        content |= dataset_page(name, sections, quoted, paths[name], stem)
    if quoted:
        content[files.QUOTED], links[files.QUOTED] = _quoted_page(quoted), "Quoted figures"
    if unranked:
        content[files.UNRANKED], links[files.UNRANKED] = tracks.unranked_page(unranked), "Unranked records"
    if about:
        links[files.ABOUT] = "About this board"
    if declared is None and (whole := front.whole(paths, links)):
        return whole | content
    pages = grouped(sections, tracks.path_and_title)
    for (path, title), own in pages.items():
        answers = [answer.full() for answer in front.answers if answer.section in own and answer.findings]
        content[path] = tracks.track_page(title, own, paths, answers, bool(quoted))
    return front.brief(dict(list(pages)) | links) | content


def _stems(names: list[str]) -> dict[str, str]:
    """Names that differ only in letter case still get a file each."""
    uses = Counter(map(file_stem, names))
    return {n: file_stem(n) + (f"-{digest(n)[:6]}" if uses[file_stem(n)] > 1 else "") for n in names}


def _quoted_page(quoted: Sequence[QuotedTable]) -> str:
    introduction = (
        "These figures, in percent, are copied from other people's work. zslbench did not measure them and "
        f"never ranks them with [its own]({files.FRONT}). Each table names its features; "
        "a figure on other features is not comparable."
    )
    tables = [to_markdown(quoted_table(table), level=2) for table in quoted]
    return paragraphs("# Quoted figures", introduction, *tables)
