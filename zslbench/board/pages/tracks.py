"""A page for each track of the board, and one for unranked records."""

from collections.abc import Mapping, Sequence

from zslbench.board.pages import agreement, preprocessing, standings
from zslbench.board.pages.files import FRONT, QUOTED, RANKING
from zslbench.board.pages.sections import OVERALL, Section
from zslbench.catalog.registry import TrackName
from zslbench.records.schema import Record
from zslbench.report import escaping, footnotes, rows, verdicts
from zslbench.report.base_to_new import base_to_new_table, is_base_to_new
from zslbench.report.contest import contests
from zslbench.report.grouping import grouped
from zslbench.report.table import METHOD, Row, Table, markdown_notes, to_markdown
from zslbench.report.wording import joined, paragraphs

METRIC = "Mean per-class top-1 accuracy on unseen classes, in percent."
_HARMONIC = "The harmonic mean of the per-class accuracies on base and on new classes, in percent."
_ABOUT: dict[TrackName | None, str] = {
    None: "Compare figures only within a table.",
    "equal-help": "Within a column, all entries have the same features, choices and tuning budget.",
    "as-published": "Each entry keeps its paper's own preprocessing and settings, so the order reflects "
    "those as well as the methods.",
    "joint-space": "A pretrained model puts samples and class descriptions in one space.",
    "base-to-new": "Each half of the classes is tested among its own candidates.",
    "examples": "Entries that take them get a few labelled examples of each unseen class.",
    "papers": "The papers' own protocols, measured here.",
    "controls": "These runs change one thing at a time, and count towards no ranking.",
}


def metric(section: Section) -> str:
    return _HARMONIC if any(r.by_harmonic for contest in section.scored for r in contest.scored) else METRIC


def about(section: Section) -> str:
    return _ABOUT[section.track]


def path_and_title(section: Section) -> tuple[str, str]:
    """The page that shows this section."""
    is_main = section.track in (None, "equal-help")
    return (RANKING, "Full ranking") if is_main else (f"{section.track}.md", section.title)


def track_page(
    title: str,
    sections: Sequence[Section],
    datasets: Mapping[str, str],
    answers: Sequence[Table],
    quoted: bool,
) -> str:
    """The page of a track's section, or of all sections if there is no declaration."""
    introduction = joined("" if sections[0].track == "papers" else metric(sections[0]), about(sections[0]))
    if sections[0].track == "papers" and quoted:
        introduction += f" Their figures are [quoted apart]({QUOTED}), and may rest on other features."
    own = {c.dataset: datasets[c.dataset] for section in sections for c in section.contests}
    blocks = [f"# {escaping.markdown(title)}", f"[Leaderboard]({FRONT})", introduction, details_line(own)]
    full = [to_markdown(table, level=2) for table in answers]
    return paragraphs(*blocks, *section_blocks(sections), *full)


def details_line(datasets: Mapping[str, str]) -> str:
    links = ", ".join(f"[{escaping.markdown(name)}]({path})" for name, path in datasets.items())
    return f"Each column's spreads, intervals, generalised zero-shot, settings and provenance: {links}."


def waiting(section: Section) -> str:
    return joined(section.progress, f"Not run yet: {', '.join(section.not_run)}." if section.not_run else "")


def section_blocks(sections: Sequence[Section]) -> list[str]:
    found = [contest for section in sections for contest in section.contests]
    blocks = [f"**{escaping.markdown(notice)}**" for notice in footnotes.demo_notice(found)]
    blocks += [escaping.markdown(waiting(section)) for section in sections]
    tests = False
    for section in (section for section in sections if section.scored):
        figures, tested = _figures(section), [t for t in _tests(section) if t.rows]
        figures += map(base_to_new_table, filter(is_base_to_new, section.scored))
        blocks += [to_markdown(table, level=2) for table in figures if table.rows]
        blocks += [to_markdown(table, level=2 if section.track else 3) for table in tested]
        tests |= bool(tested)
    if tests:
        blocks.append(verdicts.HOW_TO_READ)
    empty = [p for s in sections for p in footnotes.problems([c for c in s.contests if not c.scored], s.name)]
    return [*blocks, "## Without a result", markdown_notes(empty)] if empty else blocks


def _figures(section: Section) -> list[Table]:
    if section.overall:
        return [*standings.rankings(section), agreement.table(section)]
    if section.track == "papers":
        alike = grouped(section.scored, lambda c: (c.dataset, c.features, c.split, c.protocol)).values()
        return [standings.per_image(section, own) for own in alike]
    tables = []
    for own in grouped(section.scored, lambda contest: contest.protocol).values():
        title = "Imbalanced test classes" if any(contest.imbalance for contest in own) else "Other controls"
        tables += [
            standings.side_by_side(title, section, own, lambda entry: not _fixes_preprocessing(entry)),
            standings.side_by_side("Fixed preprocessing", section, own, _fixes_preprocessing),
        ]
    return tables


def _fixes_preprocessing(entry: str) -> bool:
    return preprocessing.fixed_preprocessing(entry) is not None


def _tests(section: Section) -> list[Table]:
    tables = []
    if (overall := section.overall) and len(overall.contests) > 1:  # one contest's are on its dataset's page
        for label, own in section.means.items():
            role = "" if label == OVERALL else f" in {label.lower()}"
            tables.append(verdicts.gaps(own, f"Gaps to the leader{role}"))
        tables.append(verdicts.gains(overall.gains, overall.kept_all))
    return [*tables, _preprocessing(preprocessing.effects(section))]


def _preprocessing(effects: Sequence[preprocessing.Effect]) -> Table:
    body = []
    for effect in effects:
        mean = {"mean of these methods": effect.mean} if len(effect.by_method) > 1 else {}
        for name, gain in (effect.by_method | mean).items():
            body.append(Row(name, effect.preprocess, *verdicts.test_cells(gain)))
    notes = [f"Each method minus itself with no preprocessing. {e.overall.weighting}" for e in effects[:1]]
    columns = [METHOD, "Preprocessing", "Gain", *verdicts.TEST_COLUMNS]
    return Table("What preprocessing alone gives", columns, body, notes)


def unranked_page(by_reason: Mapping[str, Sequence[Record]]) -> str:
    blocks = [
        "# Unranked records",
        f"[Leaderboard]({FRONT})",
        "These records fit none of the columns that board.yaml declares, so they are compared with nothing. "
        + METRIC,
    ]
    for reason, records in sorted(by_reason.items()):
        table = Table("", [METHOD, "Data", "Accuracy", "Runs"], [])
        for c in contests(records):
            for entry, result in c.results.items():
                data = f"{c.dataset} {c.features} {c.aux} {c.label}"
                accuracy = rows.figure(result.accuracy) if result.scored else result.state
                table.rows.append(Row(entry, data, accuracy, str(len(result.records))))
        blocks += [f"**{escaping.markdown(reason)}**", to_markdown(table, level=0)]
    return paragraphs(*blocks)
