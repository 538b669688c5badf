"""The whole board, as content by path. Nothing here touches the disk."""

from collections import Counter
from collections.abc import Sequence

from zslbench.board.declaration import Board
from zslbench.board.pages import tracks
from zslbench.board.pages.dataset import dataset_page
from zslbench.board.pages.files import (
    ABOUT,
    DATASETS,
    FRONT,
    INTERACTIVE,
    QUOTED,
    RANKING,
    UNRANKED,
    Content,
)
from zslbench.board.pages.front import Front
from zslbench.board.pages.interactive.page import interactive_page
from zslbench.board.pages.sections import OutOfReach, arranged
from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Record
from zslbench.report.contest import grouped
from zslbench.report.escaping import digest, file_stem
from zslbench.report.published import quoted_table
from zslbench.report.table import to_markdown
from zslbench.report.versions import Definitions


def board(
    records: Sequence[Record],
    definitions: Definitions,
    quoted: Sequence[QuotedTable] = (),
    about: bool = False,
    out_of_reach: OutOfReach = lambda dataset, features: False,
    declared: Board | None = None,
) -> dict[str, Content]:
    """A small board with no declaration has its full ranking on the front page."""
    sections, unranked = arranged(records, definitions, declared, out_of_reach)
    stems = _stems(list(dict.fromkeys(c.dataset for section in sections for c in section.contests)))
    paths = {name: f"{DATASETS}/{stem}.md" for name, stem in stems.items()}
    front = (
        Front(sections, declared.featured, declared.control_wrappers, declared.note)
        if declared
        else Front(sections)
    )
    content: dict[str, Content] = {INTERACTIVE: interactive_page(sections)}
    links = {INTERACTIVE: "Sort, filter and compare"}
    for name, stem in stems.items():
        content |= dataset_page(name, sections, quoted, paths[name], stem)
    if quoted:
        content[QUOTED], links[QUOTED] = _quoted_page(quoted), "Quoted figures"
    if unranked:
        content[UNRANKED], links[UNRANKED] = tracks.unranked_page(unranked), "Unranked records"
    if about:
        links[ABOUT] = "About this board"
    if declared is None and (whole := front.whole(paths, links)):
        return whole | content
    pages = grouped(sections, tracks.path_of)
    for path, own in pages.items():
        content[path] = tracks.track_page(own, paths, front.controls, bool(quoted))
    titles = {path: "Full ranking" if path == RANKING else own[0].title for path, own in pages.items()}
    return front.brief(titles | links) | content


def _stems(names: list[str]) -> dict[str, str]:
    """Names that differ only in letter case still get a file each."""
    uses = Counter(map(file_stem, names))
    return {name: file_stem(name) + f"-{digest(name)[:6]}" * (uses[file_stem(name)] > 1) for name in names}


def _quoted_page(quoted: Sequence[QuotedTable]) -> str:
    introduction = (
        "These figures, in percent, are copied from other people's work. zslbench did not measure them and "
        f"never ranks them with [its own]({FRONT}). Each table names its features; "
        "a figure on other features is not comparable."
    )
    tables = [to_markdown(quoted_table(table), level=2) for table in quoted]
    return "\n\n".join(["# Quoted figures", introduction, *tables])
