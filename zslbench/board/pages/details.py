"""The tables of a dataset's page."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Any

from zslbench.board.pages import verdicts
from zslbench.records.schema import CLASS_TEXTS, Record, Tuning
from zslbench.report import fairness, rows
from zslbench.report.contest import Contest, by_wrapper, grouped
from zslbench.report.escaping import counted, shortened
from zslbench.report.result import Result
from zslbench.report.table import METHOD, Cell, Column, Row, Table

_MOST_ENTRY_COLUMNS = 8
_SIGHTS = {"unseen classes": "unseen class descriptions", "test rows": "unlabelled test rows"}


def ranking(contest: Contest) -> Table:
    """Each entry's accuracy, and its gap to the leader of its pool."""
    body = []
    for pool, section in ((contest.pool(False), ""), (contest.pool(True), rows.TRANSDUCTIVE)):
        ranks = rows.ranks({result.entry: result.accuracy for result in pool})
        for result in pool:
            gap = contest.gaps.get(result.entry)
            cells = [
                Cell(result.entry),
                Cell(ranks[result.entry]),
                rows.plain_cell(contest, result),
                Cell(rows.figure(result.accuracy_per_image)),
                Cell(str(len(result.seeds)) if result.stochastic else "any"),
                *(verdicts.test_cells(gap, verdicts.gap_verdict) if gap else [Cell()] * 4 + [Cell("leader")]),
            ]
            body.append(Row(cells, section=section))
    labels = ["Rank", "Per class", "Per image", "Seeds", "Gap", *verdicts.TEST_COLUMNS]
    notes = [
        " ".join(
            [f"Chance is {rows.figure(contest.chance)}.", *rows.conditions([contest], lambda c: c.label)]
        ),
        f"Gap: to the leader. Test: {contest.test}, with {len(contest.classes)} classes.",
        "± is the standard deviation over seeds. Where seeds read “any”, the method draws no random numbers."
        + f" {rows.OLDER}" * (any(result.older for result in contest.scored) and not contest.all_older),
    ]
    return Table("Ranking", [METHOD, *map(Column, labels)], body, notes)


def gains(contest: Contest) -> Table:
    return verdicts.gains({entry: contest.gains[entry] for entry in by_wrapper([contest])}, contest.kept_all)


def settings(contest: Contest) -> Table:
    """What validation chose for each entry's outermost part, and what the entry cost."""

    def cells(entry: str) -> list[Cell] | None:
        result = contest.results[entry]
        if not result.scored:
            return None
        members = next(iter(result.seeds.values()))  # all seeds share one tuning
        tunings = [run.parts[-1].tuning for run in members if run.parts and run.parts[-1].tuning]
        tried = max((len(tuning.trials) for tuning in tunings), default=0)
        return [
            Cell(_chosen(tunings) + _chosen_for_harmonic(tunings)),
            Cell(str(tried or rows.MISSING)),
            Cell(rows.figure(_validated(tunings))),
            Cell(_duration(result.seconds(lambda run: run.seconds - run.fit_seconds))),
            Cell(_duration(result.seconds(lambda run: run.fit_seconds))),
        ]

    labels = [
        "Chosen on validation classes",
        "Settings tried",
        "Validation accuracy",
        "Tuning",
        "Fit and score",
    ]
    devices = ", ".join(sorted({run.device for result in contest.scored for run in result.runs}))
    notes = [
        "A wrapped entry keeps its base's settings and shows its own; its tuning time includes the base's. "
        "Each record holds all the settings.",
        f"Times are wall-clock, on {devices}. Work that an earlier run had done is not counted again.",
    ]
    notes += fairness.edges([contest])
    if len(contest.members) > 1:
        notes.append("Each split is tuned apart: shown are the commonest choice, and means per split.")
    return Table(
        "Settings and time", [METHOD, *map(Column, labels)], rows.entry_rows([contest], cells), notes
    )


def _chosen(tunings: Sequence[Tuning]) -> str:
    choices = []
    for name in dict.fromkeys(
        name for tuning in tunings for trial in tuning.trials for name in trial.settings
    ):
        value, times = Counter(_value(tuning.settings.get(name)) for tuning in tunings).most_common(1)[0]
        choices.append(f"{name}={value}" + (f" ({times}/{len(tunings)})" if times < len(tunings) else ""))
    return ", ".join(choices) or next((tuning.note for tuning in tunings if tuning.note), "nothing was tuned")


def _chosen_for_harmonic(tunings: Sequence[Tuning]) -> str:
    others = [
        each.model_copy(update={"settings": each.generalised_settings or each.settings}) for each in tunings
    ]
    return "" if _chosen(others) == _chosen(tunings) else f"; for H: {_chosen(others)}"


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
    """A row for each class or split, hardest first. Many entries are summed up, to keep it narrow."""
    pool, everyone = contest.pool(False) or contest.pool(True), contest.pool(False) + contest.pool(True)
    scores = grouped(
        ((name, value, result.entry) for result in pool for name, value in figures(result).items()),
        lambda score: score[0],
    )
    middle = {name: median(value for _, value, _ in own) for name, own in scores.items()}
    few = len(everyone) <= _MOST_ENTRY_COLUMNS

    def cells(name: str) -> list[str]:
        if few:
            return [rows.figure(figures(result).get(name)) for result in everyone]
        _, best, holder = max(scores[name], key=lambda score: score[1])
        return [*map(rows.figure, [figures(pool[0]).get(name), middle[name], best]), holder]

    summed_up = [f"Leader: {pool[0].entry}", "Median entry", "Best entry", "Which is"]
    labels = [unit.capitalize(), *([result.entry for result in everyone] if few else summed_up)]
    order = sorted(scores, key=lambda name: (middle[name], name))
    body = [Row([Cell(name), *map(Cell, cells(name))]) for name in order]
    notes = ["Transductive entries are left out."] if not few and len(pool) < len(everyone) else []
    return Table(f"Accuracy by {unit}", list(map(Column, labels)), body, notes)


def methods(own: Sequence[Contest]) -> Table:
    """The paper and fidelity of each entry's outermost part, and what the entry saw."""
    results = grouped((result for contest in own for result in contest.scored), lambda result: result.entry)

    def cells(entry: str) -> list[Cell] | None:
        if not (alike := results.get(entry)):
            return None
        newest = max((run for result in alike for run in result.runs), key=lambda run: (run.created, run.key))
        part = newest.parts[-1] if newest.parts else None
        seen = {what for result in alike for what in result.sees}
        saw = [words for what, words in _SIGHTS.items() if what in seen]
        return [
            Cell(part.citation if part else ""),
            Cell(part.fidelity if part else ""),
            Cell(", ".join(saw) or rows.MISSING),
        ]

    columns = [METHOD, Column("Paper"), Column("Fidelity"), Column("Also saw in training")]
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
        Row(
            [
                Cell(name),
                Cell(value),
                Cell("all" if len(places) == len(own) else "; ".join(dict.fromkeys(places))),
            ]
        )
        for (name, value), places in sorted(facts.items())
    ]
    runs = [run for contest in own for result in contest.scored for run in result.runs]
    versions = grouped(sorted({pair for run in runs for pair in run.versions.items()}), lambda pair: pair[0])
    software = ", ".join(f"{name} {' and '.join(v for _, v in pairs)}" for name, pairs in versions.items())
    days = sorted({run.created[:10] for run in runs if run.created})
    when = " to ".join(dict.fromkeys(days[:1] + days[-1:]))
    notes = [f"{counted(len(runs), 'run')}{when and ', made ' + when}{software and ', with ' + software}."]
    return Table("Provenance", [Column("Item"), Column("Value"), Column("Applies to")], body, notes)


def _facts(record: Record) -> list[tuple[str, str]]:
    made_under = [("fingerprint", record.experiment[:12]), ("protocol version", str(record.protocol.version))]
    origins = Counter(record.validation_folds)
    folds = ", ".join(f"{count} {origin}" for origin, count in origins.items())
    said = [(key, value) for key, value in record.provenance.items() if key != CLASS_TEXTS]
    return [*said, *made_under, *[("validation folds", folds)] * bool(folds)]
