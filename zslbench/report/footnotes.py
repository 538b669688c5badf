"""The notes below tables of entries: marks, tuning conditions, fairness, and failed runs."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import TypeAlias

from zslbench.api import Fidelity
from zslbench.catalog.offers import CALLED
from zslbench.records.pretraining import OVERLAP, PRETRAINED_ON
from zslbench.records.schema import CLASS_NOTE, PRETRAINING, SPLIT_RULES, Record
from zslbench.report import rows
from zslbench.report.contest import Contest
from zslbench.report.escaping import shortened
from zslbench.report.grouping import grouped
from zslbench.report.result import Result
from zslbench.report.table import Row
from zslbench.report.wording import counted, joined

ONE_SEED = "† One seed only."
_APART = {
    "transductive": "Transductive entries saw the unlabelled test rows and are ranked apart.",
    "few-shot": "Few-shot entries saw labelled examples of the unseen classes and are ranked apart.",
}
OLDER = "‡ Made by older plugin code or settings."
COMPACT = "¶ Compact: far smaller or shorter than in its paper, so no verdict on the paper."

Namer: TypeAlias = Callable[[Contest], str]  # gives a contest's name in the notes


def tests(contests: Sequence[Contest]) -> str:
    return " or ".join(sorted({contest.test for contest in contests if contest.scored}))


def marks_used(body: Sequence[Row], *meanings: str) -> list[str]:
    """Of these notes, which each begin with a mark, those whose mark is in the rows."""
    return [text for text in meanings if any(text[0] in cell.rest for row in body for cell in row.cells)]


def legend(contests: Sequence[Contest], body: Sequence[Row]) -> str:
    """The meaning of each mark that these rows use."""
    marks = "".join(cell.rest for row in body for cell in row.cells).replace("(-", "(+")
    seeds = rows.seed_counts(contests)
    meanings = {
        "±": f"± standard deviation over {' or '.join(map(str, seeds))} seeds.",
        "(+": "(Brackets): paired gain over the base.",
        rows.KEPT_ALL: f"({rows.KEPT_ALL}): the wrapper left its base as it was.",
        "*": "* The gain is significant.",
        "≈": "≈ Unresolved: the test cannot tell it from the best, which is bold.",
        "†": ONE_SEED,
        "‡": OLDER,
        "¶": COMPACT,
    }
    used = [meaning for mark, meaning in meanings.items() if mark in marks]
    if not seeds and any(r.stochastic for contest in contests for r in contest.scored):
        used.insert(0, "One seed, so no spread.")
    if any(contest.gaps or contest.gains for contest in contests):
        used.append(f"Tests: {tests(contests)}, at 5% after correction for their number.")
    return joined(*used, apart(body))


def apart(body: Sequence[Row]) -> str:
    sections = {word for row in body for word in row.section.lower().split()}
    return " ".join(note for pool, note in _APART.items() if pool in sections)


def conditions(contests: Sequence[Contest], name: Namer = attrgetter("label")) -> list[str]:
    """Two notes: the tuning budget with any caveats about the data, and the choices offered to entries."""
    budgets = grouped(contests, lambda contest: contest.budget)
    sentences = [
        f"Tuning{'' if len(budgets) == 1 else ' for ' + ', '.join(map(name, alike))}: {budget}."
        for budget, alike in budgets.items()
    ]
    for label, size in dict.fromkeys((c.label, c.records[0].members) for c in contests):
        if size > 1:
            sentences.append(f"Figures for {label} are means over its {size} splits.")
    for contest in contests:
        if rules := joined(contest.note(SPLIT_RULES), contest.imbalance, by="; "):
            sentences.append(f"{name(contest)}: {rules}.")
        if not contest.imbalance:
            called = f"Accuracy on {name(contest)}"
            sentences.append(left_out(contest, "accuracy", called, "neither seen nor tested"))
    sentences += pretraining(contests)
    for key, caution in PRETRAINING.items():
        if datasets := dict.fromkeys(c.dataset for c in contests if key in c.records[0].provenance):
            sentences.append(f"On {', '.join(datasets)}, {caution}.")
    if older := [name(contest) for contest in contests if contest.all_older]:
        where = "" if len(older) == len(contests) else f" on {', '.join(older)}"
        sentences.append(f"Every figure{where} was made by older plugin code or settings.")
    assumed = {(what, result.entry) for c in contests for result in c.scored for what in result.assumptions}
    for what, pairs in grouped(sorted(assumed), lambda pair: pair[0]).items():
        sentences.append(f"§ Assumes {what}: {', '.join(entry for _, entry in pairs)}.")
    sentences += [*_class_notes(contests), _borrowing(contests)]
    return [joined(*sentences), _choices_offered(contests, name)]


def pretraining(contests: Sequence[Contest]) -> list[str]:
    """What each backbone learnt from, and which test classes it may so have met."""

    def said(contest: Contest, key: str) -> str:
        return shortened(contest.records[0].provenance.get(key, ""), 300).strip().rstrip(".")

    def by_text(key: str, name: Namer, unsaid: str = "") -> dict[str, str]:
        alike = grouped(contests, lambda contest: said(contest, key) or unsaid)
        return {text: ", ".join(dict.fromkeys(map(name, own))) for text, own in alike.items() if text}

    sources = by_text(PRETRAINED_ON, lambda c: f"{c.dataset} {c.features}", "not stated")
    overlaps = by_text(OVERLAP, lambda c: f"{c.dataset} {c.label}")
    return [
        *(f"Pretraining data of {names}: {text}." for text, names in sources.items()),
        *(f"On {names}, {text}." for text, names in overlaps.items()),
    ]


def left_out(contest: Contest, figure: str, called: str, why: str) -> str:
    names = sorted({name for record in contest.records for name in record.left_out.get(figure, ())})
    listed = shortened(", ".join(names), 200)
    return f"{called} leaves out {counted(len(names), 'class', 'classes')} {why}: {listed}." if names else ""


def demo_notice(contests: Sequence[Contest]) -> list[str]:
    demos = dict.fromkeys(c.dataset for c in contests if any(record.demo for record in c.records))
    return [f"{name} is a demo dataset: its figures say nothing about real benchmarks." for name in demos]


def _class_notes(contests: Sequence[Contest]) -> list[str]:
    """What the auxiliary says about a demo's class information, which its user may not have chosen."""
    demos = (record for contest in contests for record in contest.records if record.demo)
    notes = {record.aux: record.provenance.get(CLASS_NOTE) for record in demos}
    return [f"With {aux}: {note}" for aux, note in notes.items() if note]


def _borrowing(contests: Sequence[Contest]) -> str:
    """A note on the entries that take a setting from another wrapper, such as +random(keep=like(ias))."""
    results = [(c, result) for c in contests for result in c.scored if "=like(" in result.wrapper]
    if not results:
        return ""
    note = "like(NAME): the value that validation chose for +NAME on the same base."
    if any(contest.kept_all(result.entry) for contest, result in results):
        note += " Where that wrapper kept all, so does its control, and nothing is measured."
    return note


def problems(contests: Sequence[Contest], name: Namer = attrgetter("label")) -> list[str]:
    """Why a figure is missing, rests on fewer runs than were made, or should be doubted."""
    found = [
        (result.entry, problem, name(contest))
        for contest in contests
        for result in contest.results.values()
        for problem in problems_of(result)
    ]
    places = grouped(found, lambda item: item[:2])
    alike = grouped(places, lambda key: (key[1], ", ".join(place for *_, place in places[key])))
    return [f"{', '.join(e for e, _ in own)} on {where}, {what}" for (what, where), own in alike.items()]


def problems_of(result: Result) -> Iterator[str]:
    unfinished = grouped((r for r in result.records if r.status != "ok"), lambda record: record.status)
    for status, records in unfinished.items():
        total = len(result.records)
        share = f" in {len(records)} of {total} runs" if len(records) < total else ""
        reasons = list(dict.fromkeys(record.reason for record in records))
        more = f" (and {counted(len(reasons) - 1, 'other reason')})" if len(reasons) > 1 else ""
        yield f"{status}{share}: {shortened(reasons[0], 400).rstrip('.')}{more}."
    if warned := [record for record in result.runs if record.warnings]:
        share = f" in {len(warned)} of {len(result.runs)} runs" if len(warned) < len(result.runs) else ""
        varies = ", for example" if any(record.warnings != warned[0].warnings for record in warned) else ""
        yield f"warning{share}{varies}: {shortened('; '.join(warned[0].warnings), 400)}."
    if result.set_aside:
        yield f"left out: {counted(result.set_aside, 'more run')} made with other code or settings."
    if result.other_method:
        yield f"made when the name stood for {result.other_method}."
    if not result.scored and not unfinished:
        done = max(map(len, grouped(result.records, lambda record: record.seed).values()))
        yield f"incomplete: {done} of {result.records[0].members} splits are done, so there is no mean."


def rederivations(contests: Sequence[Contest]) -> str:
    parts = (part for contest in contests for result in contest.scored for part in result.runs[0].parts)
    names = sorted({part.name for part in parts if part.fidelity == Fidelity.REDERIVED})
    return f"Re-derived, as the paper's details were not available: {', '.join(names)}." if names else ""


def _choices_offered(contests: Sequence[Contest], name: Namer) -> str:
    tracks, notes = grouped(contests, lambda contest: tuple(contest.protocol.offered.items())), []
    for offered, track in tracks.items():
        where = "" if len(tracks) == 1 else f" on {', '.join(map(name, track))}"
        runs = [run for contest in track for result in contest.scored for run in result.runs if run.parts]
        for setting, values in offered:
            own = sorted({run.method for run in runs if setting in run.parts[0].not_offered})
            choices = " or ".join(values)
            others = (
                f", except those that fix or restrict their own: {shortened(', '.join(own), 200)}"
                if own
                else ""
            )
            notes.append(f"Every entry{where} was offered the {CALLED[setting]} {choices}{others}.")
            notes += _void_offers(runs, setting, values)
        whitening = {run.method for run in runs if run.params.get("preprocess") == "whiten"}
        count = len({run.method for run in runs})
        if "preprocess" not in dict(offered) and 0 < len(whitening) < count:
            notes.append(
                f"Preprocessing{where} is each method's own, and can decide the order: the features are "
                f"whitened in {len(whitening)} of {count} entries."
            )
    return " ".join(notes)


def _void_offers(runs: Sequence[Record], setting: str, values: Sequence[str]) -> list[str]:
    """A sentence on each kind of entry for which some offered values were no real choice in any run."""
    found = []
    for entry, own in sorted(grouped(runs, lambda run: run.method).items()):
        trials = [trial for run in own if (tuning := run.parts[0].tuning) for trial in tuning.trials]
        by_value = grouped(trials, lambda trial: trial.settings.get(setting))
        refused = [value for value in values if value in by_value and all(t.dropped for t in by_value[value])]
        void = [value for value in values if value in by_value and all(t.free for t in by_value[value])]
        is_offered = not any(setting in run.parts[0].not_offered for run in own)
        # A trial names only the settings that vary, and the first value is where the search starts.
        if untried := [value for value in values[1:] if is_offered and value not in by_value]:
            found.append((f"{' or '.join(untried)} did not fit the budget of", entry))
        if refused:
            found.append((f"{' or '.join(refused)} could not be used by", entry))
        if idle := [value for value in void if value not in refused]:
            found.append((f"{' or '.join(idle)} changed nothing for", entry))
    return [
        f"Of these, {what} {shortened(', '.join(entry for _, entry in alike), 200)}."
        for what, alike in grouped(found, lambda pair: pair[0]).items()
    ]


def edges(contests: Sequence[Contest]) -> str:
    """A note on the hyperparameters that tuning chose at an end of their grid."""
    runs = [run for contest in contests for result in contest.scored for run in result.runs if run.edges]
    listed = "; ".join(
        f"{entry} {', '.join(dict.fromkeys(edge for run in own for edge in run.edges))}"
        for entry, own in grouped(runs, lambda run: run.method).items()
    )
    return f"Chosen on the edge of a grid, so a wider one may do better: {listed}." if listed else ""
