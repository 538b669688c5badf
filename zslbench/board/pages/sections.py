"""Sorts records into the board's sections, and sets apart those that its declaration does not rank."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeAlias

from zslbench.board.declaration import Board, Column
from zslbench.catalog.registry import ROLES, TRACKS, Facts, TrackName
from zslbench.identity.keys import spelling
from zslbench.records.schema import Record
from zslbench.report.base_to_new import is_base_to_new
from zslbench.report.contest import Contest, budget_traits, contests, newest_runs
from zslbench.report.grouping import distinguishing, grouped
from zslbench.report.overall import Overall
from zslbench.report.result import Result
from zslbench.report.versions import Definitions, redescribed
from zslbench.report.wording import bracketed, counted

OutOfReach: TypeAlias = Callable[[str, str], bool]  # by dataset and features, whether users cannot fetch them

TITLES: dict[TrackName, str] = {
    "equal-help": "Equal help",
    "as-published": "As published",
    "joint-space": "Joint-space benchmarks",
    "base-to-new": "Base to new",
    "examples": "With examples",
    "papers": "The papers' tables",
    "controls": "Controls",
}
OVERALL = "Overall"
ALL = ", all"  # ends the label of a mean that takes in datasets which lack some of the core
_WITHOUT_OVERALL = ("papers", "controls")  # their columns ask different questions
_MOST_COLUMNS = 10  # the five standard datasets with two splits each


@dataclass(frozen=True, eq=False)
class Section:
    """A declared track; or, with no declaration, contests that share a budget and most of their entries."""

    track: TrackName | None
    title: str
    contests: Sequence[Contest]
    no_download: Sequence[Contest] = ()
    declared: Board | None = None

    @cached_property
    def scored(self) -> list[Contest]:
        return [contest for contest in self.contests if contest.scored]

    @cached_property
    def balanced(self) -> list[Contest]:
        return [contest for contest in self.scored if not contest.imbalance] or self.scored

    @cached_property
    def needed(self) -> list[Column]:
        """The columns that the board declares for the overall rank, if it is this section's."""
        return [c for c in self.declared.needed if c.track == self.track] if self.declared else []

    @cached_property
    def planned(self) -> list[Column]:
        return [c for c in self.declared.columns if c.track == self.track] if self.declared else []

    def facts(self, dataset: str) -> Facts:
        return self.declared.facts(dataset) if self.declared else Facts()

    @cached_property
    def _ready(self) -> list[Contest]:
        """The columns of the datasets on which the whole core has been run, with whatever outcome."""
        core, sizes = self.declared.core if self.declared else (), grouped(self.planned, lambda c: c.dataset)

        def is_full(contest: Contest) -> bool:
            done = {spelling(e) for e, r in contest.results.items() if r.scored or r.state != "incomplete"}
            return done.issuperset(map(spelling, core))

        full = grouped(filter(is_full, self.scored), lambda contest: contest.dataset)
        return [c for c in self.balanced if len(full.get(c.dataset, ())) == len(sizes[c.dataset])]

    @cached_property
    def overall(self) -> Overall | None:
        """The ranking over the needed datasets that are ready; None if there is none.

        Without such datasets, it is over the columns that have half as many entries as the fullest.
        """
        counting = [c for c in self.balanced if not self.needed or self.facts(c.dataset).overall]
        if self.track in _WITHOUT_OVERALL or not self.balanced:
            return None
        if self.needed and (ready := [contest for contest in counting if contest in self._ready]):
            return Overall(ready)
        most = max(len(contest.scored) for contest in counting or self.balanced)
        return Overall([c for c in counting or self.balanced if 2 * len(c.scored) >= most])

    @cached_property
    def means(self) -> dict[str, Overall]:
        """By label, the overall ranking and then its part in each role."""
        if not self.overall:
            return {}
        by_role = grouped(self.overall.contests, lambda contest: self.facts(contest.dataset).role)
        return {OVERALL: self.overall} | {r.capitalize(): Overall(by_role[r]) for r in ROLES if r in by_role}

    @property
    def headline(self) -> str:
        """Which of the `means` decides: that of the confirmation sets, if there is one."""
        return next((label for label in self.means if label == ROLES[0].capitalize()), OVERALL)

    @cached_property
    def kinds(self) -> dict[str, Overall]:
        """By label, the rankings for each kind of class information and each modality.

        They are over all datasets that are ready. If others have figures too, a second ranking adds those.
        """
        found: dict[str, Overall] = {}
        for word, fact in (("from", "information"), ("on", "modality")) if self.needed else ():
            alike = grouped(self.balanced, lambda c: getattr(self.facts(c.dataset), fact))  # noqa: B023
            for kind in sorted(filter(None, alike)):
                ready = [contest for contest in alike[kind] if contest in self._ready]
                found |= {f"{word} {kind}": Overall(ready)} if ready else {}
                found |= {f"{word} {kind}{ALL}": Overall(alike[kind])} if ready != alike[kind] else {}
        return found

    @property
    def progress(self) -> str:
        """A sentence, if the overall figure lacks some of what it will rest on."""
        needed = {column.dataset for column in self.needed}
        if not (needed and self.overall) or needed <= (done := {c.dataset for c in self._ready}):
            return ""
        return (
            f"Provisional: the runs are complete on {len(needed & done)} of the "
            f"{counted(len(needed), 'dataset')} that the overall rank needs."
        )

    @property
    def not_run(self) -> list[str]:
        """The declared columns that have no record."""
        there = {(contest.experiment, contest.protocol) for contest in self.contests}
        waiting = (column for column in self.planned if (column.pin, column.budget) not in there)
        return list(dict.fromkeys(f"{column.dataset} {column.split}" for column in waiting))

    def name(self, contest: Contest) -> str:
        """The dataset and the split, and whatever else tells the contest from the section's others."""
        alike = [c for c in self.contests if (c.dataset, c.label) == (contest.dataset, contest.label)]
        return f"{contest.dataset} {contest.label}{bracketed(distinguishing(contest, alike, _traits))}"


def _traits(contest: Contest) -> list[str]:
    return [contest.features, contest.aux, *budget_traits(contest.protocol)]


def arranged(
    records: Sequence[Record],
    definitions: Definitions,
    declared: Board | None = None,
    out_of_reach: OutOfReach = lambda dataset, features: False,
) -> tuple[list[Section], dict[str, list[Record]]]:
    """The sections, main one first, and unranked records by reason. Demo data must be declared or alone."""
    definitions = cache(definitions)
    if declared is None:
        records = redescribed(records)
        return _inferred([r for r in records if not r.demo] or records, definitions, out_of_reach), {}
    columns = grouped(records, declared.column_of)
    apart = sorted((r for r in columns.pop(None, []) if not r.demo), key=lambda record: record.key)
    newest = newest_runs((record for own in columns.values() for record in own), definitions)
    found = {}
    for column in (column for column in declared.columns if column in columns):
        # The records go under the column's names, whatever a contributor calls the data.
        names = column.model_dump(include={"dataset", "features", "aux", "split"})
        renamed = [record.model_copy(update=names) for record in columns[column]]
        contest = contests(renamed, definitions, newest)[0]
        by_harmonic = column.track == "base-to-new" and is_base_to_new(contest)
        results = {
            entry: replace(own, control=_is_control(own, declared.control_wrappers), by_harmonic=by_harmonic)
            for entry, own in contest.results.items()
        }
        found[column] = replace(contest, results=results)
    found = {column: _completed(column, found, declared.reference) for column in found}
    sections = []
    for track in TRACKS:
        if own := {column: contest for column, contest in found.items() if column.track == track}:
            no_download = [contest for column, contest in own.items() if not column.fetch]
            sections.append(Section(track, TITLES[track], list(own.values()), no_download, declared))
    return sections, grouped(apart, declared.why_unranked)


def _is_control(result: Result, controls: Collection[str]) -> bool:
    """A control's wrapper is named with its settings, or else by its name alone for any settings."""
    own = result.wrapper.removeprefix("+")
    return bool(result.base) and not {own, own.partition("(")[0]}.isdisjoint(map(spelling, controls))


def _completed(column: Column, found: dict[Column, Contest], reference: str) -> Contest:
    """The contest with what other columns lend it: bases at the same budget, and the reference at any.

    A column with examples also borrows from its plain split, which has the same classes and more test rows.
    """
    same = [c for c in found if c != column and c.data == column.data]
    plain = column.model_copy(update={"split": column.split.rpartition(":")[0]}).place
    lenders = [c for c in found if column.track == "examples" and c.place == plain] + same
    lent = {e: r for c in lenders if c.budget == column.budget for e, r in found[c].results.items()}
    figures = (found[c].find(reference) for c in (column, *same))
    return replace(found[column], lent=lent, reference=next(filter(None, figures), None))


def _inferred(records: Sequence[Record], definitions: Definitions, out_of_reach: OutOfReach) -> list[Section]:
    newest, budgets = newest_runs(records, definitions), grouped(records, lambda r: r.protocol).values()
    found = [contest for own in budgets for contest in contests(own, definitions, newest)]
    found.sort(key=lambda c: (c.dataset.casefold(), c.dataset, c.split != "SS", c.label, _traits(c)))
    groups: list[list[Contest]] = []
    for contest in sorted(found, key=lambda contest: _weight([contest]), reverse=True):
        if group := next((group for group in groups if _fits(contest, group)), None):
            group.append(contest)
        else:
            groups.append([contest])
    groups = [sorted(group, key=found.index) for group in sorted(groups, key=_weight, reverse=True)]
    return [
        Section(None, title, group, [c for c in group if out_of_reach(c.dataset, c.features)])
        for title, group in zip(_titles(groups), groups, strict=True)
    ]


def _weight(group: Sequence[Contest]) -> tuple[int, int, int]:
    """A sort key for groups: the number of figures, then the protocol's version, then the budget."""
    budget = group[0].protocol
    return sum(len(contest.scored) for contest in group), budget.version, budget.trials * budget.folds


def _fits(contest: Contest, group: Sequence[Contest]) -> bool:
    """Another split of a dataset always joins it. Another dataset must share half of the entries."""

    def place(each: Contest) -> tuple[str, str, str]:
        return each.dataset, each.features, each.split

    if (contest.protocol, contest.aux) != (group[0].protocol, group[0].aux) or len(group) >= _MOST_COLUMNS:
        return False
    if place(contest) in map(place, group):
        return False
    ours, theirs = set(contest.results), {entry for other in group for entry in other.results}
    same_data = any(place(other)[:2] == place(contest)[:2] for other in group)
    return same_data or 2 * len(ours & theirs) >= len(ours | theirs)


def _titles(groups: Sequence[Sequence[Contest]]) -> list[str]:
    """The first section's title is plain. The others say how their budget differs from its."""
    titles: list[str] = []
    for group in groups:
        first = group[0]
        unlike = distinguishing(first.protocol, [groups[0][0].protocol], budget_traits)
        title = f"{', '.join(dict.fromkeys(contest.dataset for contest in group))} with {first.aux}"
        title += bracketed(unlike) or (": equal help" if first.protocol.offered else "")
        titles.append(f"{title} ({len(titles) + 1})" if title in titles else title)
    return titles
