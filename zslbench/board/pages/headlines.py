"""What the front page says of the leaders. Every name in it is cut to a fixed length."""

import re
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from zslbench.board.pages import agreement, standings
from zslbench.board.pages.sections import ALL, OVERALL, Section
from zslbench.identity.keys import spelling
from zslbench.report import footnotes, rows
from zslbench.report.escaping import markdown, shortened
from zslbench.report.grouping import grouped
from zslbench.report.overall import Overall
from zslbench.report.result import Pool
from zslbench.report.table import METHOD, Cell, Column, Row, Table
from zslbench.report.wording import and_list, counted, joined

MARKS = ("§ Makes an assumption, which the full ranking names.", footnotes.OLDER, footnotes.COMPACT)
EDGE = "\0"  # stands before and after a name in a sentence. No shortened text has it
_MOST_NAMED_RIVALS = 3
_SEES = (
    "",
    ", which sees the unlabelled test rows,",
    ", which sees labelled examples,",
    ", which sees both,",
)


def short(name: str) -> str:
    return shortened(name, 32)


def named(name: str) -> str:
    return EDGE + short(name) + EDGE


def some(names: Sequence[str], most: int) -> str:
    more = len(names) - most
    return and_list([*map(short, names[:most]), *([f"{more} more"] if more > 0 else [])])


def with_bold_names(sentence: str) -> str:
    """The sentence as Markdown."""
    parts = (re.sub(r"\S(.*\S)?", lambda found: markdown(found[0]), part) for part in sentence.split(EDGE))
    return "**".join(parts)


def best(section: Section, kind: Pool) -> str:
    """Sentences on the best entry of a pool, whom it beats significantly, and its development figure."""
    overall, label = section.means[section.headline], section.headline
    leader, *others = overall.pool(kind)
    rivals = [entry for entry in others if entry in overall.contenders]
    marks = f" {rows.caveat_marks(overall.results[leader])}".rstrip()
    opening = (
        "The" if label == OVERALL else f"On {counted(len(overall.datasets), label.lower() + ' set')} the"
    )
    sentence = f"{opening} {'best' if others else 'only'} {kind.words} entry{_SEES[kind]} is {named(leader)}"
    sentence += f"{marks}, at {rows.figure(overall.means[leader])}."
    beside = section.means.get("Development") if label != OVERALL else None
    return joined(sentence, _lead(overall, rivals), _beside(beside, leader, kind) if beside else "")


def _lead(overall: Overall, rivals: Sequence[str]) -> str:
    if not rivals:
        return ""
    if all(overall.gaps[entry].margin is None for entry in rivals):
        return f"Its lead over {counted(len(rivals), 'rival')} is untested, for lack of data."
    close = [entry for entry in rivals if not overall.gaps[entry].clear]
    if len(close) == len(rivals):
        return "Its lead over every rival is unresolved."
    ahead = f"It is ahead of {len(rivals) - len(close)} of {counted(len(rivals), 'rival')}"
    over = some(close, _MOST_NAMED_RIVALS) if 0 < len(close) <= _MOST_NAMED_RIVALS else "the others"
    return f"{ahead}; its lead over {over} is unresolved." if close else f"{ahead}."


def _beside(development: Overall, entry: str, kind: Pool) -> str:
    if entry not in development.pool(kind):
        return "It has no development figure."
    figure, first = rows.figure(development.means[entry]), development.pool(kind)[0]
    if (rank := development.ranks[entry]).lstrip("=") == "1":
        return f"It also leads in development, at {figure}."
    return f"In development it ranks {rank}, at {figure}, and {short(first)} leads."


def carrying_over(section: Section) -> Iterator[str]:
    """Sentences on whether the order holds on other data."""
    # A kind's wider ranking comes second, and so replaces the other.
    firsts = {kind.removesuffix(ALL): own.first_pool[0] for kind, own in section.kinds.items() if own.results}
    if by_leader := grouped(firsts, firsts.__getitem__):
        words = {e: ", ".join(short(kind.partition(" ")[2]) for kind in own) for e, own in by_leader.items()}
        each = [f"{short(entry)} ({kinds})" for entry, kinds in words.items()]
        yield f"Leaders by kind, untested: {and_list(each)}."
    pairs, roles = agreement.between_datasets(section), agreement.between_roles(section)
    if pairs:
        between = "" if roles is None else f", and {roles:z.2f} between development and confirmation"
        yield f"Two datasets' rankings have a median correlation of {median(pairs.values()):z.2f}{between}."


def column_leaders(
    sections: Sequence[Section], shown: Collection[str], built_in: Collection[str], most: int
) -> str:
    """A sentence on the entries that lead a column and are not `shown`. Contributors' come first.

    A built-in entry is named only for the first section. Contributors may take three times `most` places.
    """
    places: dict[tuple[bool, str], list[str]] = {}
    for section, contest in ((s, c) for s in sections if s.track != "controls" for c in s.scored):
        for entry in contest.contenders:
            is_ours = all(part.name in built_in for part in contest.results[entry].runs[0].parts)
            leads = contest.ranks[entry].lstrip("=") == "1" and short(entry) not in shown
            if leads and (section is sections[0] or not is_ours):
                place = joined(
                    "" if section is sections[0] else f"{section.track or 'other'}:", section.name(contest)
                )
                places.setdefault((is_ours, entry), []).append(place)
    order = sorted(places, key=lambda key: (key[0], -len(places[key]), key[1]))
    most = max(most, min(3 * most, sum(not is_ours for is_ours, _ in order)))
    each = [
        f"{named(entry)} ({short(own[0]) if len(own) == 1 else counted(len(own), 'column')})"
        for is_ours, entry in order[:most]
        for own in [places[is_ours, entry]]
    ]
    more = [f"{len(order) - most} more"] if len(order) > most else []
    return f"Also leading a column: {and_list(each + more)}." if each else ""


def leaders(section: Section, most: int, most_columns: int) -> Table:
    """The leading base methods of each pool, the featured entries, and the leader of each role."""
    overall, headline = section.means[OVERALL], section.means[section.headline]
    roles = {label: own for label, own in section.means.items() if label != OVERALL}
    found = overall.contests if 1 < len(overall.contests) <= most_columns and not roles else []
    featured = [spelling(entry) for entry in (section.declared.featured if section.declared else ())][:most]
    harmonic, body = standings.generalising(overall), []
    for kind, pool in headline.pools.items():
        bases = [entry for entry in pool if not headline.results[entry].base and entry in headline.contenders]
        leading = {*bases[: max(1, most // 3) if kind else most]}
        leading |= {entry for own in section.means.values() for entry in own.pool(kind)[:1]}
        for entry in (entry for entry in pool if entry in leading or spelling(entry) in featured):
            older = max(rows.older_mark(c, c.results[entry]) for c in headline.contests)
            cells = [standings.mean_cell(own, entry) for own in roles.values()]
            cells += [Cell(overall.ranks.get(entry, rows.MISSING)), standings.mean_cell(overall, entry)]
            cells += [rows.accuracy_cell(contest, contest.results[entry]) for contest in found]
            cells += [standings.harmonic_cell(harmonic, entry, pool)] if harmonic and not roles else []
            name = Cell(short(entry), rows.caveat_marks(headline.results[entry]) + older)
            body.append(Row(name, *cells, section=rows.section_of(kind)))
    columns: list[Column | str] = [Column(counted(len(own.datasets), "set"), r) for r, own in roles.items()]
    columns += [
        Column("rank", OVERALL) if roles else "Rank",
        OVERALL if len(overall.contests) > 1 else "Accuracy",
    ]
    columns += [short(section.name(contest)) for contest in found]
    notes = []
    if harmonic and not roles:
        places = [f"{contest.dataset} {contest.split}" for contest in harmonic.contests]
        where = f", on {shortened(', '.join(places), 60)} only" if len(places) < len(overall.contests) else ""
        notes.append(f"H is the calibrated harmonic mean of generalised zero-shot{where}.")
        columns.append("H")
    failed = {
        e for c in overall.contests for e, r in c.results.items() if not r.scored and r.state == "failed"
    }
    if failed:
        notes.append(f"No rank, as a run failed: {some(sorted(failed), 2)}.")
    if any(contest.all_older for contest in overall.contests):
        notes.append("Figures were made by older plugin code or settings.")
    return Table("Leading methods", [METHOD, *columns], body, [joined(*notes)])
