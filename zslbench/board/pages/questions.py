"""Answers a board's declared questions: entries against their bases or rivals, by role and split."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from zslbench.board.declaration import Board, names_of_split
from zslbench.board.pages.headlines import MARKS, named, short, some
from zslbench.board.pages.sections import Section
from zslbench.catalog.registry import ROLES, Question
from zslbench.identity.keys import spelling
from zslbench.report import footnotes, rows, verdicts
from zslbench.report.contest import Contest, contrasted
from zslbench.report.grouping import grouped
from zslbench.report.overall import Overall
from zslbench.report.result import Result
from zslbench.report.statistics import Difference, against_strongest, holm
from zslbench.report.table import METHOD, Cell, Column, Row, Table
from zslbench.report.versions import agree
from zslbench.report.wording import and_list, counted, joined

_MOST_LISTED = 3
_PLURALS = {"gain": "gains", "loss": "losses"}
_LENT = "A rival ran on the plain split, which has more test rows."


@dataclass(frozen=True)
class Finding:
    """An entry minus one rival, on the columns where both have a figure."""

    pairs: dict[Contest, tuple[Result, Result]]
    difference: Difference
    kept_all: bool
    lacking: Sequence[str] = ()  # rivals with too few results to be weighed

    @property
    def rival(self) -> Result:
        return next(iter(self.pairs.values()))[1]

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(contest.dataset for contest in self.pairs))

    @property
    def data(self) -> str:
        return short(self.datasets[0]) if len(self.datasets) == 1 else counted(len(self.datasets), "set")

    @property
    def verdict(self) -> str:
        return rows.KEPT_ALL if self.kept_all else verdicts.gain_verdict(self.difference)

    @property
    def in_words(self) -> str:
        ours, theirs = next(iter(self.pairs.values()))
        whom = "" if spelling(ours.base or "") == spelling(theirs.entry) else f"against {short(theirs.entry)}"
        return joined(rows.signed(self.difference.mean), whom, f"({self.verdict})")


def _widest(findings: Iterable[Finding]) -> str:
    return max(findings, key=lambda finding: len(finding.datasets)).data


def _count(verdict: str, entries: Sequence[str]) -> str:
    """How many findings have the verdict. Gains and losses say whose they are."""
    if verdict not in _PLURALS:
        return f"{len(entries)} {verdict}"
    whose = some(list(dict.fromkeys(entries)), _MOST_LISTED)
    return f"{counted(len(entries), verdict, _PLURALS[verdict])} ({whose})"


def _finding(entry: str, rival: str, found: Sequence[Contest]) -> Finding | None:
    """An empty `rival` is the entry's base. Each side keeps to one version, the current one if it can."""
    pairs, contrasts = {}, {}
    for c in found:
        ours = c.find(entry)
        if ours and ours.entry in c.results and (theirs := c.find(rival or ours.base or "")):
            is_base = spelling(ours.base or "") == spelling(theirs.entry)
            if own := c.over_base.get(ours.entry) if is_base else contrasted(ours, theirs):
                pairs[c], contrasts[c] = (ours, theirs), own
    if not pairs:
        return None
    current = min(pairs.values(), key=lambda pair: sum(result.older for result in pair))
    pairs = {
        contest: pair
        for contest, pair in pairs.items()
        if all(agree(a.runs[0].parts, b.runs[0].parts) for a, b in zip(pair, current, strict=True))
    }
    difference = Overall(list(pairs)).pooled(lambda contest: [contrasts[contest]])
    return Finding(pairs, difference, difference.nil and all(c.kept_all(current[0].entry) for c in pairs))


def _strongest(entry: str, rivals: Sequence[str], found: Sequence[Contest]) -> Finding | None:
    """The finding against the rival that does best, of those that saw no more rows than the entry.

    A rival needs half as many datasets as the one with the most, or one lucky dataset would decide.
    """
    others = [rival for rival in rivals if spelling(rival) != spelling(entry)]
    each = {rival: own for rival in others if (own := _finding(entry, rival, found))}
    fair = {r: f for r, f in each.items() if all(a.pool | b.pool == a.pool for a, b in f.pairs.values())}
    if not (fair := fair or each):
        return None
    most = max(len(own.datasets) for own in fair.values())
    weighed = {rival: own.difference for rival, own in fair.items() if 2 * len(own.datasets) >= most}
    rival, difference = against_strongest(weighed)
    lacking = [r for r in others if r not in each or (r in fair and r not in weighed)]
    return replace(each[rival], difference=difference, lacking=lacking)


@dataclass(frozen=True, eq=False)
class Answer:
    question: Question
    section: Section | None  # of its track, if that has records
    reference: str
    is_leader: bool  # the question asked for the leader, which is now its one entry

    @cached_property
    def findings(self) -> dict[tuple[str, str], dict[str, Finding]]:
        """By role and split, and then by entry. Verdicts are corrected over all those of a role."""
        if not (section := self.section):
            return {}
        question, found = self.question, dict[tuple[str, str], dict[str, Finding]]()
        wanted = [name.strip().casefold() for name in question.datasets]
        pool = section.scored if question.splits else section.balanced
        chosen = (contest for contest in pool if not wanted or contest.dataset.casefold() in wanted)
        by_role = grouped(chosen, lambda contest: section.facts(contest.dataset).role)
        for role in (role for role in (*ROLES, "") if role in by_role):
            own: dict[tuple[str, str], Finding] = {}
            for split in question.splits or [""]:
                on = [c for c in by_role[role] if not split or split.casefold() in names_of_split(c.split)]
                own |= {(split, e): f for e in question.entries if (f := _strongest(e, self._rivals(e), on))}
            for (split, entry), tested in holm({key: f.difference for key, f in own.items()}).items():
                found.setdefault((role, split), {})[entry] = replace(own[split, entry], difference=tested)
        return found

    def _rivals(self, entry: str) -> list[str]:
        results = (contest.find(entry) for contest in self.section.scored) if self.section else ()
        return self.question.against or ["" if any(r and r.base for r in results) else self.reference]

    @cached_property
    def _by_role(self) -> dict[str, list[tuple[str, str, Finding]]]:
        """Each finding after its entry and split. The role that decides comes first."""
        every = [(role, e, split, f) for (role, split), own in self.findings.items() for e, f in own.items()]
        return {role: [each[1:] for each in own] for role, own in grouped(every, lambda e: e[0]).items()}

    @property
    def is_long(self) -> bool:
        """Whether its sentences count the findings, where otherwise they repeat them."""
        return any(len(own) > _MOST_LISTED for own in self._by_role.values())

    @property
    def sentences(self) -> list[str]:
        """One for each role."""
        found = []
        for role, own in self._by_role.items():
            means = sorted(f.difference.mean for *_, f in own)
            by_verdict = grouped(own, lambda each: each[2].verdict)
            counts = and_list(
                [_count(word, [e for e, *_ in by_verdict[word]]) for word in sorted(by_verdict)]
            )
            each = [f"{named(e)} {f.in_words}" for e, _, f in own]
            extremes = f"between {rows.signed(means[0])} and {rows.signed(means[-1])} points"
            up_to = "up to " * (len({len(f.datasets) for *_, f in own}) > 1)
            where = f"{role or 'this'} data ({up_to}{_widest(f for *_, f in own)})"
            found.append(f"On {where}: {f'{counts}, {extremes}' if self.is_long else and_list(each)}.")
        return found or ["The runs for this are not made yet."]

    def brief(self, most: int) -> Table:
        """A row for each of the first `most` entries, and a column for each role and split."""
        against, findings = self.question.against, self.findings
        data = {key: _widest(own.values()) for key, own in findings.items()}
        rivals = {rival for own in findings.values() for entry in own for rival in self._rivals(entry)}
        is_uniform = len(rivals) == 1

        def cell(own: Finding | None, usual: str) -> Cell:
            if own is None:
                return Cell(rows.MISSING)
            rival = "" if is_uniform else f"vs {short(own.rival.entry)}{rows.compact_mark(own.rival)}"
            where, gain = "" if own.data == usual else f"({own.data})", own.difference
            if own.kept_all:
                return Cell(rows.KEPT_ALL, where)
            text = rows.signed(gain.mean) + (verdicts.plus_minus(gain.margin) if gain.margin else "")
            return Cell(text, joined(own.verdict, rival, where), gain.clear)

        shown = self.question.entries[:most] if findings else []
        idle = [e for e in shown if all(e in own and own[e].kept_all for own in findings.values())]
        idle = idle if 1 < len(idle) < len(shown) else []  # several such rows are shorter as a note
        body = [
            Row(self._name(entry), *(cell(own.get(entry), data[key]) for key, own in findings.items()))
            for entry in shown
            if entry not in idle
        ]
        notes = [f"Kept all everywhere: {some(idle, most)}." if idle else "", *self._notes(most)]
        whom = short(min(rivals)) or "its base" if is_uniform else "its rival"
        first = f"Minus {'the strongest rival' if len(against) > 1 else whom}"
        columns = [Column(joined(data[role, split], short(split)), role.capitalize()) for role, split in data]
        return Table(self.question.title, [first, *columns], body, [joined(*notes)])

    def _name(self, entry: str) -> Cell:
        pairs = [pair for own in self.findings.values() if entry in own for pair in own[entry].pairs.values()]
        older = "‡" if any(result.older for pair in pairs for result in pair) else ""
        control = "(control)" if any(ours.control for ours, _ in pairs) else ""
        return Cell(short(entry), joined(control, rows.caveat_marks(*(ours for ours, _ in pairs)) + older))

    def _notes(self, most: int) -> list[str]:
        every = (pair for own in self.findings.values() for f in own.values() for pair in f.pairs.values())
        deciding = next(iter(self._by_role.values()), [])
        lacking = list(dict.fromkeys(rival for *_, own in deciding for rival in own.lacking))
        total = len(self.question.entries)
        return [
            f"Too few results to weigh: {some(lacking, 3)}." if lacking else "",
            _LENT
            if any(ours.runs[0].experiment != theirs.runs[0].experiment for ours, theirs in every)
            else "",
            f"These are {most} of {total} entries." if most < total and self.findings else "",
        ]

    def full(self) -> Table:
        body = [
            Row(self._name(e), f.rival.entry, joined(*key), ", ".join(f.datasets), *tested[:-1], f.verdict)
            for key, own in self.findings.items()
            for e, f in own.items()
            for tested in [verdicts.test_cells(f.difference)]
        ]
        notes = [*self._notes(len(self.question.entries)), *footnotes.marks_used(body, *MARKS)]
        columns = [METHOD, "Against", "Role and split", "Datasets", "Difference", *verdicts.TEST_COLUMNS]
        return Table(self.question.title, columns, body, [joined(*notes)])


def _about_wrappers(sections: Sequence[Section], main: Section, overall: Overall) -> Iterator[Question]:
    """The gains on the best base that has wrappers, since a weak one leaves more, also under imbalance."""
    by_base = grouped(overall.gains, lambda entry: spelling(overall.results[entry].base or ""))
    ranked = (spelling(entry) for pool in overall.pools.values() for entry in pool)
    if entries := next(filter(None, map(by_base.get, ranked)), None):
        ask = partial(Question.model_construct, entries=entries)
        yield ask(title="What do wrappers gain on the best base that has any?", track=main.track)
        for section in sections if main.track else [main]:
            thinned = [c.split for c in section.scored if c.imbalance and c.over_base.keys() & entries]
            if splits := list(dict.fromkeys(thinned))[:_MOST_LISTED]:
                yield ask(title="And with imbalanced test classes?", track=section.track, splits=splits)


def answers(sections: Sequence[Section], main: Section | None, declared: Board | None) -> list[Answer]:
    """The answer to each question. The leader is always asked for, and by default the wrappers' gains."""
    asked, track = list(declared.questions) if declared else [], main.track if main else None
    if not asked and main and main.overall:
        asked = list(_about_wrappers(sections, main, main.overall))
    if main and all(question.entries for question in asked):
        asked.insert(0, Question(title="Which method to use?", track=track))
    found = []
    for question in asked:
        track = question.track or (declared.main_track if declared else None)
        section = next((each for each in sections if each.track == track), None) if declared else main
        reference, own = declared.reference if declared else "", question
        if not question.entries and section and section.overall:
            leader, against = section.means[section.headline].first_pool[:1], question.against or [reference]
            own = question.model_copy(update={"entries": leader if any(against) else [], "against": against})
        found.append(Answer(own, section, reference, not question.entries))
    return found
