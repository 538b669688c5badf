"""The JSON data that the page's script reads. The script computes no rank and no test."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from zslbench.api.names import printable
from zslbench.board.declaration import Board
from zslbench.board.pages import tracks
from zslbench.board.pages.front import Front, Size, legend
from zslbench.board.pages.headlines import EDGE
from zslbench.board.pages.interactive import cells
from zslbench.board.pages.interactive.cells import Cells, Entry, Json
from zslbench.board.pages.sections import Section
from zslbench.report import footnotes
from zslbench.report.contest import Contest, base_among, budget_traits
from zslbench.report.escaping import shortened
from zslbench.report.grouping import distinguishing, grouped
from zslbench.report.result import Result
from zslbench.report.run_table import FIGURES
from zslbench.report.table import Table
from zslbench.report.wording import joined

MOST_CLASSES = 1000  # of one contest, which bounds the size of the page
_LONGEST_CLASS_NAME = 120
_FEW = 4  # contests, beside which H still has room


def page_data(front: Front, declared: Board | None, built_in: Mapping[str, Mapping[str, str]]) -> Json:
    shown, parts = [section for section in front.sections if section.scored], front.parts(Size(methods=3))
    ids = _distinct(section.track or section.title for section in shown)
    used = {part.name for s in shown for c in s.scored for record in c.records for part in record.parts}
    caveats = [*(footnotes.demo_notice(shown[0].contests) if shown else [])]
    return {
        "introduction": printable(front.introduction),
        "note": printable(front.note),
        "answers": [
            {
                "id": p.title,
                "sentences": [s.split(EDGE) for s in p.in_words],
                "tables": [*map(_table, p.tables)],
            }
            for p in parts
        ],
        "legend": legend(parts),
        "caveats": [printable(text) for text in caveats + (declared.caveats if declared else []) if text],
        "steps": list(_steps(declared)),
        "plugins": [{"id": name, **built_in[name]} for name in sorted(used & built_in.keys())],
        "tracks": [{"id": id_, **_track(section)} for id_, section in zip(ids, shown, strict=True)],
    }


def _table(table: Table) -> Json:
    return {
        "columns": [[column.group, column.label] for column in table.columns],
        "sections": [
            [name, [[[cell.text, cell.rest, cell.bold] for cell in row.cells] for row in own]]
            for name, own in table.sections()
        ],
        "notes": table.notes,
    }


def _steps(declared: Board | None) -> Iterator[tuple[str, str]]:
    """How to add a method: what each step does, and its command."""
    yield "Write a plugin, starting from a working one.", "zslbench new method mine"
    yield "Check it after each edit.", "zslbench check mine.py"
    if declared is None:
        yield "Run it on the board's data.", "zslbench compare --plugin mine.py --method mine"
    else:
        columns = declared.needed or [c for c in declared.columns if c.track == declared.main_track]
        if fetch := dict.fromkeys(name for column in columns for name in column.fetch):
            yield "Get the data.", printable(shlex.join(["zslbench", "data", "fetch", *fetch]))
        if tried := next((c for c in columns if declared.facts(c.dataset).role == "development"), None):
            words = shlex.join(["--dataset", tried.dataset, "--out", "drafts"])
            advice = "While you design, run it on development data only."
            yield advice, printable(f"zslbench board run --plugin mine.py {words}")
        run = joined("zslbench board run --plugin mine.py", "--overall" * bool(declared.needed), "--out mine")
        yield "Run it at the board's budget. One dataset is enough to be ranked on its columns.", run
        yield "Add its records to the board.", "zslbench merge mine"
    yield "Make the pages again.", "zslbench publish"
    advice = "Check that the records are the plugin's, and send both with the pages."
    yield advice, "zslbench publish --check --plugin mine.py"


def _track(section: Section) -> Json:
    """An entry's `cells` follow the track's `columns`, and its `byClass` the track's `contests`.

    A column is `over` the contests of which it is the mean, or else has one `contest`.
    """
    found, overall = section.scored, section.overall
    classes = {contest: _listed_classes(contest) for contest in found}
    notes = footnotes.conditions(found, section.name)
    columns: list[tuple[Json, Cells]] = []
    if overall and len(overall.contests) > 1:
        deciding = {section.headline: section.means[section.headline]}  # the first column gives the ranks
        for label, own in (deciding | section.means | section.kinds).items():
            over = {"over": list(map(found.index, own.contests)), "kind": label in section.kinds}
            columns.append(({"id": label, "label": printable(label), **over}, cells.overall_cells(own)))
        needed = ", ".join(map(section.name, overall.contests))
        notes.insert(0, f"{overall.weighting} Overall needs a figure of one version on each of {needed}.")
    contests = []
    for index, (contest, name) in enumerate(zip(found, _distinct(map(section.name, found)), strict=True)):
        facts = section.facts(contest.dataset)
        about = printable(joined(facts.role, facts.modality, facts.information, by=", "))
        contests.append(
            {"id": name, "column": len(columns), "facts": about, **_contest(contest, found, classes[contest])}
        )
        columns += [
            (column | {"contest": index}, own) for column, own in _columns(contest, name, len(found) > _FEW)
        ]
    ids = _distinct(column["id"] for column, _ in columns)
    about = joined(
        tracks.metric(section), tracks.about(section), tracks.waiting(section), *footnotes.demo_notice(found)
    )
    return {
        "title": printable(section.title),
        "about": printable(about),
        "notes": [printable(note) for note in notes if note],
        "reference": printable(next((contest.reference.entry for contest in found if contest.reference), "")),
        "contests": contests,
        "columns": [column | {"id": id_} for id_, (column, _) in zip(ids, columns, strict=True)],
        "entries": _entries(classes, [own for _, own in columns]),
    }


def _distinct(names: Iterable[str]) -> list[str]:
    """The names made printable, with a number added to any that would then repeat."""
    taken: dict[str, None] = {}
    for name in map(printable, names):
        own, number = name, 1
        while own in taken:
            number += 1
            own = f"{name} ({number})"
        taken[own] = None
    return list(taken)


def _contest(contest: Contest, found: Sequence[Contest], classes: Sequence[str]) -> Json:
    """Its `details` are the features, and whatever else differs among the track's contests on its dataset."""
    others = [other for other in found if other.dataset == contest.dataset]
    unlike = distinguishing(contest, others, lambda c: [c.aux, *budget_traits(c.protocol)])
    return {
        "dataset": printable(contest.dataset),
        "details": printable(", ".join([contest.features, *unlike])),
        "total": len(_classes(contest)),
        "classes": [shortened(each, _LONGEST_CLASS_NAME) for each in classes],
    }


def _classes(contest: Contest) -> list[str]:
    """The classes that the ranked figure is the mean of. H of base and new is no such mean."""
    return [] if contest.scored[0].by_harmonic else sorted(contest.classes)


def _listed_classes(contest: Contest) -> list[str]:
    """The classes to list. Too many are sampled evenly by name, so that no entry is favoured."""
    names = _classes(contest)
    listed = min(len(names), MOST_CLASSES)
    return [names[index * len(names) // listed] for index in range(listed)]


def _columns(contest: Contest, name: str, crowded: bool) -> Iterator[tuple[Json, Cells]]:
    """Accuracy, then H where there is one. A `detail` is shown only when a single dataset is."""
    label = printable(contest.label)
    beside = {
        "chance": contest.chance,
        "reference": contest.reference.accuracy if contest.reference else None,
    }
    known = {key: cells.rounded(value) for key, value in beside.items() if value is not None}
    yield {"id": name, "label": label, **known}, cells.accuracy_cells(contest)
    if calibrated := cells.figure_cells(contest, FIGURES["calibrated_h"]):
        yield {"id": f"{name} H", "label": f"{label} H", "detail": crowded}, calibrated
    if raw := cells.figure_cells(contest, FIGURES["gzsl_h"]):
        yield {"id": f"{name} raw H", "label": f"{label} raw H", "detail": crowded or bool(calibrated)}, raw


def _entries(classes: dict[Contest, list[str]], columns: Sequence[Cells]) -> list[Json]:
    """A name whose versions fall into several pools is an entry of each."""
    results = grouped(
        (result for contest in classes for result in contest.results.values()),
        lambda result: (result.entry, result.pool),
    )
    entries, names = sorted(results), sorted({name for name, _ in results})

    def data(id_: str, entry: Entry) -> Json:
        (name, pool), own = entry, results[entry]
        parts = max((r for result in own for r in result.records), key=lambda r: (r.created, r.key)).parts
        by_class = [
            next((_by_class(result, listed) for result in contest.scored if result in own), None)
            for contest, listed in classes.items()
        ]
        return {
            "id": id_,
            "name": printable(name),
            "base": printable(base_among(own[0].base, names)) or None,
            "pool": pool.words,
            "sawClasses": any(result.transductive or "unseen classes" in result.sees for result in own),
            "parts": [list(map(printable, (p.name, p.citation, p.fidelity, p.assumes))) for p in parts],
            "cells": [column.get(entry) for column in columns],
            "byClass": by_class,
        }

    return list(map(data, _distinct(name for name, _ in entries), entries))


def _by_class(result: Result, classes: Sequence[str]) -> list[float | None]:
    exact = (None if value is None else cells.exact(value) for value in map(result.by_class.get, classes))
    return [int(value) if value is not None and value.is_integer() else value for value in exact]
