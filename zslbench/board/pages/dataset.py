"""A dataset's page: a section for each contest, then its methods and provenance."""

from collections.abc import Callable, Sequence

from zslbench.board.pages import details, plots, verdicts
from zslbench.board.pages.files import FRONT, PLOTS, Content, folded
from zslbench.board.pages.plots import Plot
from zslbench.board.pages.sections import Section, budget_traits
from zslbench.records.quoted import QuotedTable
from zslbench.report import escaping, rows
from zslbench.report.contest import Contest, panels
from zslbench.report.published import beside_published
from zslbench.report.summary import generalised_table
from zslbench.report.table import Table, markdown_notes, to_markdown

_MOST_OPEN_ROWS = 12


def dataset_page(
    name: str, sections: Sequence[Section], quoted: Sequence[QuotedTable], path: str, stem: str
) -> dict[str, Content]:
    parts = {s: found for s in sections if (found := [c for c in s.contests if c.dataset == name])}
    own = [contest for found in parts.values() for contest in found]
    # Plots are for one column: the last in the dataset's first section, or in a declared board's main track.
    drawn = [c for s in list(parts)[:1] if s.track is None or s is sections[0] for c in parts[s] if c.scored][
        -1:
    ]
    pictures: dict[str, Plot] = {}
    links = [f"[Leaderboard](../{FRONT})"]
    blocks = [f"**{escaping.markdown(notice)}**" for notice in rows.demo_notice(own)]
    for section, found in parts.items():
        for panel in panels(found):
            for contest in panel:
                title, number = escaping.markdown(_title(contest, section, own)), own.index(contest) + 1
                links.append(f"[{title}](#part-{number})")
                blocks += [f'<a name="part-{number}"></a>', f"## {title}"]
                blocks += _section(contest, f"{PLOTS}/{stem}" if contest in drawn else None, pictures)
            blocks += [to_markdown(table, level=2) for table in beside_published(panel, quoted)]
    if any(contest.gaps or contest.gains for contest in own):
        blocks += ["## Reading the tests", escaping.markdown(verdicts.HOW_TO_READ)]
    if (methods := details.methods(own)).rows:
        blocks.append(to_markdown(methods, level=2))
    blocks.append(to_markdown(details.provenance(own), level=2))
    links += ["[Methods](#methods)"] * bool(methods.rows) + ["[Provenance](#provenance)"]
    page = [f"# {escaping.markdown(name)}", " · ".join(links), *blocks]
    return {path: "\n\n".join(filter(None, page)), **pictures}


def _title(contest: Contest, section: Section, own: Sequence[Contest]) -> str:
    """With the track, and with the budget where nothing else tells two contests apart."""
    place = contest.label, contest.features, contest.aux
    rivals = [
        c
        for c in own
        if (c.label, c.features, c.aux) == place and (c in section.contests or not section.track)
    ]
    unlike = [trait for trait in budget_traits(contest) if any(trait not in budget_traits(c) for c in rivals)]
    title = f"{contest.label}: {contest.features} features, {contest.aux}" + f" ({', '.join(unlike)})" * bool(
        unlike
    )
    return f"{section.title}, {title}" if section.track else title


def _section(contest: Contest, prefix: str | None, pictures: dict[str, Plot]) -> list[str]:
    """Plots stand open and long tables are folded, so that the page can be scrolled."""

    def picture(plot: Callable[[Contest], Plot | None], kind: str, description: str) -> str:
        if prefix is None or (made := plot(contest)) is None:
            return ""
        pictures[f"{prefix}.{kind}.png"] = made
        return f"![{description}](../{prefix}.{kind}.png)"

    def fold(summary: str, table: Table) -> str:
        body = to_markdown(table, level=0)
        return folded(summary, body) if len(table.rows) > _MOST_OPEN_ROWS else body

    problems = markdown_notes(rows.problems([contest], lambda contest: contest.label))
    if not contest.scored:
        return [problems]
    blocks = [to_markdown(details.ranking(contest), level=0) + (problems and "\n" + problems)]
    if contest.gains:
        blocks += ["### Wrapper gains", fold("Gains and intervals", details.gains(contest))]
    blocks += [
        "### Generalised zero-shot",
        picture(plots.curves, "curves", "Seen against unseen accuracy"),
        fold("U, S, H and AUSUC of each entry", generalised_table(contest)),
        "### Settings and time",
        picture(plots.time, "time", "Accuracy against time"),
        fold("Chosen settings and times", details.settings(contest)),
    ]
    if contest.classes:
        blocks += [
            "### Accuracy by class",
            picture(plots.classes, "classes", "Accuracy of each entry on each class"),
            fold(
                "Figures for each class", details.breakdown(contest, "class", lambda result: result.by_class)
            ),
        ]
    if len(contest.members) > 1:
        by_split = details.breakdown(contest, "split", lambda result: result.by_member)
        blocks += ["### Accuracy by split", fold("Figures for each split", by_split)]
    return blocks
