"""The tables of a paper's experiments section: the comparison across datasets, and an ablation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from zslbench.identity.keys import spelling
from zslbench.records.papers import Credit, Paper
from zslbench.records.schema import Record
from zslbench.report import rows
from zslbench.report.contest import Contest, contests, grouped
from zslbench.report.runs import FIGURES
from zslbench.report.statistics import Difference, holm
from zslbench.report.table import METHOD, Cell, Column, Row, Table

_ZERO_SHOT = {"T1": FIGURES["accuracy"]}
_GENERALISED = {name: FIGURES[f"calibrated_{name.lower()}"] for name in "USH"}
_MOST_COLUMNS = 16  # more would be too small to read at a page's width
_OURS = "Ours"


def paper_tables(records: Sequence[Record], credits: Mapping[str, Credit]) -> list[Table]:
    """One table, unless the datasets are too many for a page."""
    found, parts = contests(records), list[list[Contest]]()
    for contest in found:
        if not parts or sum(len(_figures(each)) for each in [*parts[-1], contest]) > _MOST_COLUMNS:
            parts.append([])
        parts[-1].append(contest)
    return [_comparison(part, _entries(records), credits, _namer(found)) for part in parts]


def _comparison(
    found: Sequence[Contest],
    entries: Sequence[str],
    credits: Mapping[str, Credit],
    name: Callable[[Contest], str],
) -> Table:
    transductive = rows.transductive_entries(found)
    assuming = {result.entry for contest in found for result in contest.scored if result.assumptions}

    def row(entry: str) -> Row:
        credit, sees_rows = credits[entry], entry in transductive
        cells = [
            rows.figure_cell(contest.results.get(entry), read, contest.pool(sees_rows))
            for contest in found
            for read in _figures(contest).values()
        ]
        label = _cited(credit.parts, "†" * sees_rows + "§" * (entry in assuming))
        return Row([label, *cells], section=_OURS if credit.is_own else rows.TRANSDUCTIVE * sees_rows)

    shown = [entry for entry in entries if any(entry in contest.results for contest in found)]
    notes = ["T1: mean per-class accuracy on the unseen classes, in percent."]
    if any(len(_figures(contest)) > 1 for contest in found):
        notes.append(
            "U and S: the same on unseen and on seen classes with all classes as candidates, after "
            "calibration on validation data. H: their harmonic mean."
        )
    notes += [*_spread(found), "The best figures are bold."]
    notes += ["† Transductive, and ranked apart."] * bool(transductive)
    return Table(
        "Zero-shot results",
        [METHOD, *(Column(label, name(contest)) for contest in found for label in _figures(contest))],
        [
            row(entry)
            for entry in sorted(shown, key=lambda entry: (credits[entry].is_own, entry in transductive))
        ],
        [" ".join(notes), *_circumstances(found, name)],
        for_print=True,
    )


def _cited(parts: Sequence[tuple[str, tuple[Paper, ...]]], marks: str) -> Cell:
    (name, papers), *wrappers = parts
    return Cell(
        name + marks * (not wrappers), papers=papers, plus=_cited(wrappers, marks) if wrappers else None
    )


def ablation_tables(records: Sequence[Record], credits: Mapping[str, Credit]) -> list[Table]:
    """The first entry is the full model, and each of the others is tested against it."""
    found, entries = contests(records), _entries(records)
    parts = (found[start : start + 3] for start in range(0, len(found), 3))
    return [_ablation(part, entries, credits, _namer(found)) for part in parts]


def _ablation(
    found: Sequence[Contest],
    entries: Sequence[str],
    credits: Mapping[str, Credit],
    name: Callable[[Contest], str],
) -> Table:
    changes = {contest: _changes(contest, entries[0]) for contest in found}
    columns = {contest: ["T1", "Change", "p", *["H"] * (len(_figures(contest)) > 1)] for contest in found}

    def cells(contest: Contest, entry: str) -> Iterator[Cell]:
        result, change = contest.results.get(entry), changes[contest].get(entry)
        yield rows.figure_cell(result, _ZERO_SHOT["T1"], [])
        yield from _tested(change) if change else [Cell(), Cell()]
        if "H" in columns[contest]:
            yield rows.figure_cell(result, _GENERALISED["H"], [])

    body = [
        Row(
            [Cell(credits[entry].name), *(cell for each in found for cell in cells(each, entry))],
            section=" " * (place > 0),
        )
        for place, entry in enumerate(entries)
    ]
    notes = [
        "T1: mean per-class accuracy on the unseen classes, in percent.",
        *["H: the calibrated harmonic mean of generalised zero-shot."]
        * any("H" in own for own in columns.values()),
        *_spread(found),
        f"Change: T1 minus the full model's, with its 95% interval. p: {rows.tests(found)}, "
        "after Holm's correction over the variants; * marks p below 0.05.",
    ]
    return Table(
        f"Ablation of {credits[entries[0]].name}",
        [METHOD, *(Column(label, name(contest)) for contest in found for label in columns[contest])],
        body,
        [" ".join(notes), *_circumstances(found, name)],
        for_print=True,
    )


def _changes(contest: Contest, full: str) -> dict[str, Difference]:
    if (whole := contest.results.get(full)) is None or not whole.scored:
        return {}
    return holm({each.entry: contest.difference(each, whole) for each in contest.scored if each is not whole})


def _tested(change: Difference) -> list[Cell]:
    mean = Cell(rows.signed(change.mean) + "*" * change.clear)
    if change.margin is None:
        return [mean, Cell(rows.MISSING)]
    interval = f"({rows.signed(change.mean - change.margin)}, {rows.signed(change.mean + change.margin)})"
    return [replace(mean, rest=interval), Cell("<0.001" if change.p < 0.001 else f"{change.p:.3f}")]


def _entries(records: Sequence[Record]) -> list[str]:
    """In the order in which they were asked for, and spelt as the contests spell them."""
    spelt = {spelling(entry): entry for contest in contests(records) for entry in contest.results}
    return list(dict.fromkeys(spelt[spelling(record.method)] for record in records))


def _figures(contest: Contest) -> dict[str, Callable[[Record], float | None]]:
    has_h = any(result.mean(_GENERALISED["H"]) is not None for result in contest.scored)
    return _ZERO_SHOT | (_GENERALISED if has_h else {})


def _namer(found: Sequence[Contest]) -> Callable[[Contest], str]:
    """The dataset and the split, and whatever else tells two contests on one dataset apart."""
    by_dataset = grouped(found, lambda contest: contest.dataset)

    def name(contest: Contest) -> str:
        traits = [
            each
            for each in ("features", "aux")
            if len({getattr(c, each) for c in by_dataset[contest.dataset]}) > 1
        ]
        return ", ".join([f"{contest.dataset} {contest.label}", *(getattr(contest, each) for each in traits)])

    return name


def _spread(found: Sequence[Contest]) -> list[str]:
    seeds = rows.seed_counts(found)
    return [f"± is the standard deviation over {' or '.join(map(str, seeds))} seeds."] * bool(seeds)


def _circumstances(found: Sequence[Contest], name: Callable[[Contest], str]) -> list[str]:
    inputs = dict.fromkeys(
        f"{each.dataset} has {each.features} as features and {each.aux} as class information"
        for each in found
    )
    return [
        f"{'; '.join(inputs)}.",
        *rows.demo_notice(found),
        *rows.conditions(found, name),
        *rows.rederivations(found),
        *rows.problems(found, name),
    ]
