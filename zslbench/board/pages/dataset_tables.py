"""The tables of a dataset's page."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median
from typing import Any

from zslbench.records.schema import CLASS_TEXTS, Record, Tuning
from zslbench.report import footnotes, rows, verdicts
from zslbench.report.contest import Contest
from zslbench.report.escaping import shortened
from zslbench.report.grouping import grouped
from zslbench.report.result import Result
from zslbench.report.table import METHOD, Cell, Row, Table
from zslbench.report.wording import counted, joined

_MOST_ENTRY_COLUMNS = 8
_SIGHTS = {
    "unseen classes": "unseen class descriptions",
    "test rows": "unlabelled test rows",
    "examples": "labelled examples",
}


def ranking(contest: Contest) -> Table:
    """Each entry's accuracy, and its gap to the leader of its pool."""
    body = []
    for pool in contest.pools:
        for result in pool:
            gap = contest.gaps.get(result.entry)
            place = "" if result.control else "leader"
            tested = verdicts.test_cells(gap, verdicts.gap_verdict) if gap else ["", "", "", "", place]
            figures = rows.plain_cell(contest, result), rows.figure(result.accuracy_per_image)
            seeds = str(len(result.seeds)) if result.stochastic else "any"
            section = rows.section_of(result.pool)
            name = Cell(result.entry, rows.compact_mark(result))
            body.append(Row(name, contest.ranks[result.entry], *figures, seeds, *tested, section=section))
    by_harmonic, reference = contest.scored[0].by_harmonic, contest.reference
    units = ["H, per class", "New, per image"] if by_harmonic else ["Per class", "Per image"]
    beside = f"The reference, {reference.entry}, has {rows.figure(reference.accuracy)}." if reference else ""
    test = "none, as records do not hold the base classes' hits" if by_harmonic else contest.test
    columns = [METHOD, "Rank", *units, "Seeds", "Gap", *verdicts.TEST_COLUMNS]
    notes = [
        joined(f"Chance is {rows.figure(contest.chance)}.", beside, *footnotes.conditions([contest])),
        f"Gap: to the leader. Test: {test}"
        + ("." if by_harmonic else f", with {len(contest.classes)} classes."),
        "± is the standard deviation over seeds. Where seeds read “any”, the method draws no random numbers."
        + (f" {footnotes.OLDER}" if any(rows.older_mark(contest, r) for r in contest.scored) else ""),
        *footnotes.marks_used(body, footnotes.COMPACT),
    ]
    return Table("Ranking", columns, body, notes)


def gains(contest: Contest) -> Table:
    """Each wrapped entry's gain over its base, with those of one wrapper together."""
    entries = sorted(contest.gains, key=lambda entry: (contest.results[entry].wrapper, entry))
    return verdicts.gains({entry: contest.gains[entry] for entry in entries}, contest.kept_all)


def settings(contest: Contest) -> Table:
    """The hyperparameters chosen for each entry's outermost part, and the entry's running time."""

    def cells(entry: str) -> list[str] | None:
        return tuned(contest.results[entry]) if contest.results[entry].scored else None

    columns = [METHOD, "Chosen on validation classes", "Settings tried", "Validation accuracy"]
    columns += ["Tuning", "Fit and score"]
    devices = ", ".join(sorted({run.device for result in contest.scored for run in result.runs}))
    notes = [
        "A wrapped entry keeps its base's settings and shows its own; its tuning time includes the base's. "
        "Each record holds all the settings.",
        f"Times are wall-clock, on {devices}. Work that an earlier run had done is not counted again.",
        footnotes.edges([contest]),
    ]
    if len(contest.members) > 1:
        notes.append("Each split is tuned apart: shown are the commonest choice, and means per split.")
    return Table("Settings and time", columns, rows.entry_rows([contest], cells), notes)


def tuned(result: Result) -> list[str]:
    """The chosen settings, how many were tried, their validation accuracy, and the times to tune and fit."""
    members = next(iter(result.seeds.values()))  # all seeds share one tuning
    tunings = [run.parts[-1].tuning for run in members if run.parts and run.parts[-1].tuning]
    tried = max((sum(not trial.free for trial in tuning.trials) for tuning in tunings), default=0)
    for_h = [t.model_copy(update={"settings": t.generalised_settings or t.settings}) for t in tunings]
    chosen, chosen_for_h = _chosen(tunings), _chosen(for_h)
    return [
        chosen if chosen == chosen_for_h else f"{chosen}; for H: {chosen_for_h}",
        str(tried or rows.MISSING),
        rows.figure(_validated(tunings)),
        _duration(result.seconds(lambda run: run.seconds - run.fit_seconds)),
        _duration(result.seconds(lambda run: run.fit_seconds)),
    ]


def _chosen(tunings: Sequence[Tuning]) -> str:
    choices = []
    for name in dict.fromkeys(n for tuning in tunings for trial in tuning.trials for n in trial.settings):
        value, times = Counter(_value(tuning.settings.get(name)) for tuning in tunings).most_common(1)[0]
        choices.append(f"{name}={value}" + (f" ({times}/{len(tunings)})" if times < len(tunings) else ""))
    return ", ".join(choices) or next((tuning.note for tuning in tunings if tuning.note), "nothing was tuned")


def _value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else shortened(str(value), 40)


def _validated(tunings: Sequence[Tuning]) -> float | None:
    chosen = [
        fmean(trial.accuracies)
        for tuning in tunings
        for trial in tuning.trials
        if trial.accuracies and trial.settings.items() <= tuning.settings.items()
    ]
    return fmean(chosen) if chosen and len(chosen) == len(tunings) else None


def _duration(seconds: float) -> str:
    return f"{max(seconds, 0):.1f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


def breakdown(contest: Contest, unit: str, figures: Callable[[Result], dict[str, float]]) -> Table:
    """A row for each class or split, hardest first. Many entries are summarised in four columns."""
    pool, everyone = contest.pools[0], [result for pool in contest.pools for result in pool]
    found = ((name, value, result.entry) for result in pool for name, value in figures(result).items())
    scores = grouped(found, lambda score: score[0])
    middle = {name: median(value for _, value, _ in own) for name, own in scores.items()}
    few = len(everyone) <= _MOST_ENTRY_COLUMNS

    def cells(name: str) -> list[str]:
        if few:
            return [rows.figure(figures(result).get(name)) for result in everyone]
        _, best, holder = max(scores[name], key=lambda score: score[1])
        return [*map(rows.figure, [figures(pool[0]).get(name), middle[name], best]), holder]

    summed_up = [f"Leader: {pool[0].entry}", "Median entry", "Best entry", "Which is"]
    labels = [unit.capitalize(), *([result.entry for result in everyone] if few else summed_up)]
    body = [Row(name, *cells(name)) for name in sorted(scores, key=lambda name: (middle[name], name))]
    notes = [f"Only the {pool[0].pool.words} entries count."] if not few and len(pool) < len(everyone) else []
    return Table(f"Accuracy by {unit}", labels, body, notes)


def methods(own: Sequence[Contest]) -> Table:
    """The paper and fidelity of each entry's outermost part, and what the entry saw."""
    results = grouped((result for contest in own for result in contest.scored), lambda result: result.entry)

    def cells(entry: str) -> list[str] | None:
        if not (alike := results.get(entry)):
            return None
        newest = max((run for result in alike for run in result.runs), key=lambda run: (run.created, run.key))
        source = [newest.parts[-1].citation, newest.parts[-1].fidelity] if newest.parts else ["", ""]
        saw = [words for what, words in _SIGHTS.items() if any(what in result.sees for result in alike)]
        return [*source, ", ".join(saw) or rows.MISSING]

    columns = [METHOD, "Paper", "Fidelity", "Also saw in training"]
    note = "Every entry trains on the seen classes' rows, labels and descriptions. None sees a test label."
    return Table("Methods", columns, rows.entry_rows(own, cells), [note])


def provenance(own: Sequence[Contest]) -> Table:
    """Where the data came from, and what made the records."""
    facts: dict[tuple[str, str], list[str]] = {}
    for contest in own:
        where = f"{contest.features}, {contest.aux}, {contest.label}"
        for fact in sorted({fact for record in contest.records for fact in _facts(record)}):
            facts.setdefault(fact, []).append(where)
    body = [
        Row(*fact, "all" if len(places) == len(own) else "; ".join(dict.fromkeys(places)))
        for fact, places in sorted(facts.items())
    ]
    runs = [run for contest in own for result in contest.scored for run in result.runs]
    versions = grouped(sorted({pair for run in runs for pair in run.versions.items()}), lambda pair: pair[0])
    software = ", ".join(f"{name} {' and '.join(v for _, v in pairs)}" for name, pairs in versions.items())
    days = sorted({run.created[:10] for run in runs if run.created})
    when = " to ".join(dict.fromkeys(days[:1] + days[-1:]))
    notes = [f"{counted(len(runs), 'run')}{when and ', made ' + when}{software and ', with ' + software}."]
    return Table("Provenance", ["Item", "Value", "Applies to"], body, notes)


def _facts(record: Record) -> Iterator[tuple[str, str]]:
    yield from (fact for fact in record.provenance.items() if fact[0] != CLASS_TEXTS)
    yield "fingerprint", record.experiment[:12]
    yield "protocol version", str(record.protocol.version)
    if origins := Counter(record.validation_folds):
        yield "validation folds", ", ".join(f"{count} {origin}" for origin, count in origins.items())
