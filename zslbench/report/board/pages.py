"""The whole board, as content by path. Nothing here touches the disk."""

from collections import Counter
from collections.abc import Sequence

from zslbench.records.board import Board
from zslbench.records.quoted import QuotedTable
from zslbench.records.schema import Record
from zslbench.report.board.dataset import dataset_page
from zslbench.report.board.files import DATASETS, FRONT, QUOTED, Content
from zslbench.report.board.front import OutOfReach, front_page
from zslbench.report.contest import contests, grouped
from zslbench.report.escaping import digest, file_stem
from zslbench.report.published import quoted_table
from zslbench.report.table import to_markdown
from zslbench.report.versions import Definitions, redescribed


def board(
    records: Sequence[Record],
    definitions: Definitions,
    quoted: Sequence[QuotedTable] = (),
    about: bool = False,
    out_of_reach: OutOfReach = lambda dataset, features: False,
    declared: Board | None = None,
) -> dict[str, Content]:
    """Demo records stay off the board unless they are the only ones."""
    records = redescribed(records)
    found = contests([record for record in records if not record.demo] or records, definitions)
    datasets = grouped(found, lambda contest: contest.dataset)
    stems = _stems(list(datasets))
    paths = {name: f"{DATASETS}/{stem}.md" for name, stem in stems.items()}
    content = front_page(found, paths, quoted, about, out_of_reach)
    for name, own in datasets.items():
        content |= dataset_page(own, quoted, paths[name], stems[name])
    if quoted:
        content[QUOTED] = _quoted_page(quoted)
    return content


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
