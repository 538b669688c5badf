"""Adds classes to a model, by passing their descriptions through the auxiliary that described the others."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from zslbench.api.arrays import Floats, unit_rows
from zslbench.api.auxiliary import ClassGraph, ClassInformation, ClassVectors
from zslbench.api.dataset import Dataset
from zslbench.api.errors import InputError, log
from zslbench.api.names import clean_name, some
from zslbench.model.descriptions import attribute_row, mentions, named, texts_of
from zslbench.model.route import TEXT_AUX, CutVectors, HeldTable, Route
from zslbench.model.tables import table_in
from zslbench.model.training import Training, TrainingData
from zslbench.protocol.problem import Problem
from zslbench.protocol.twins import Twins

Data = TypeVar("Data", bound=TrainingData)

_PROBES = 2
_SAME = 1e-3  # of a vector's length: above the differences between devices, and below any between routes


def with_new_classes(data: Data, descriptions: Any) -> Data:
    problem, origin, known = data.problem, data.origin, data.problem.information
    route = origin.route or _guessed_route(known, origin.aux.casefold())
    source = route.source(known)
    if isinstance(descriptions, (str, os.PathLike)):
        descriptions = table_in(descriptions, data.catalog)
    given = named(descriptions, problem.class_names, source.columns if source else ())
    _warn_of_slips(given, problem.class_names, likeness=1)
    if not given:
        return data
    computed = known if isinstance(known, ClassVectors) and known is not source else None
    if computed and _all_match(given, computed) and not _all_match(given, source):
        route, source = Route.direct(computed), computed  # a plugin's vectors, which its tables cannot follow
    texts = {name: _phrases(name, each, data, route) for name, each in given.items()}
    rows = {name: _row(name, each, source, route) for name, each in given.items() if texts[name] is None}
    grown = route.with_texts([texts[name] or [name] for name in given])
    if route.tables and not route.is_direct:
        grown, values = _from_tables(rows, data, grown)
    elif isinstance(known, ClassGraph):
        names = [*problem.class_names[: len(known.values) - len(route.added)], *grown.added]
        values = _described(names, grown.phrases, data, grown, range(len(known.values)))
    else:
        rows |= _embedded({name: own for name, own in texts.items() if own}, data, route)
        values = np.vstack([known.values, *(rows[name] for name in given)])
    information: ClassInformation = (
        ClassGraph(values)
        if isinstance(known, ClassGraph)
        else CutVectors(values, known.columns, joint=known.joint, threshold=origin.threshold)
    )
    targets = np.r_[problem.unseen_labels, len(known.values) : len(values)].astype(np.int64)
    class_names = (*problem.class_names, *given)
    larger = replace(problem, class_names=class_names, information=information, targets=targets)
    twins = origin.twins | _twins(larger, len(known.values), data.generalised)
    origin = origin.model_copy(update={"route": grown if origin.route else None, "twins": twins})
    return replace(data, problem=larger, origin=origin)


def with_examples(training: Training, rows: Mapping[str, Floats]) -> Training:
    """With these examples of new classes. A class that the model lacks is known by them alone."""
    training.calibrated("An example")
    if training.examples is None:
        raise InputError("This model takes no examples, since most of its seen classes have only one row.")
    if seen := [name for name in map(clean_name, training.problem.seen.names) if name in rows]:
        raise InputError(
            f"These classes are seen: {some(seen)}. Add their examples to the dataset, and fit again."
        )
    spelling = {clean_name(name): name for name in training.classes}
    known = [*training.problem.class_names, *training.classes]
    _warn_of_slips((name for name in rows if name not in spelling), known, likeness=0.88)
    named_rows = {spelling.get(name, name): own for name, own in rows.items()}
    return replace(training, examples=training.examples.added(named_rows))


def _warn_of_slips(names: Iterable[str], known: Sequence[str], likeness: float) -> None:
    """Warn of a new name that is nearly a known one. Names with other numbers are other names."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]+|(?<!\d)0+(?=\d)", "", name.casefold())

    spelling = {bare(name): name for name in known}
    for name in names:
        near = (
            get_close_matches(bare(name), spelling, 1, likeness)
            if likeness < 1
            else {bare(name)} & spelling.keys()
        )
        for other in (each for each in near if re.findall(r"\d+", each) == re.findall(r"\d+", bare(name))):
            log.warning(
                "%r becomes a class apart from %r. If that is a slip, correct it.", name, spelling[other]
            )


def _guessed_route(known: ClassInformation, aux: str) -> Route:
    """A route for a first-release file, which has none. Its class vectors serve as the source table."""
    if isinstance(known, ClassGraph):
        raise InputError("This model's file lacks what its graph was made from. Fit it again to add a class.")
    if TEXT_AUX.match(aux):
        return Route()
    route = Route.direct(known, takes_bits_only=aux == "attributes:binary")
    return Route(tables=[route.tables[0].with_rows(known.values)]) if aux == "attributes:unit" else route


def _all_match(given: Mapping[str, Any], table: ClassVectors | None) -> bool:
    """Whether every description is a valid row of this table."""
    try:
        return table is not None and all(attribute_row(*each, table).size for each in given.items())
    except InputError:
        return False


def _phrases(name: str, description: Any, data: TrainingData, route: Route) -> list[str] | None:
    """The texts that describe a class (its name, if they are empty), or None if numbers describe it."""
    problem, origin = data.problem, data.origin
    if route.tables or (texts := texts_of(description)) is None:
        return None
    columns = getattr(problem.information, "columns", ())
    if not TEXT_AUX.match(origin.aux) and any(mentions(text, columns) for text in texts):
        return None
    if len(texts) > 1 and not origin.has_descriptions and isinstance(problem.information, ClassGraph):
        raise InputError(f"This model's graph is made of class names alone, so give {name!r} one text.")
    own = [*problem.class_names, *(phrase for phrases in route.phrases for phrase in phrases)]
    spelling = {clean_name(text): text for text in own}
    return [spelling.get(text, text) for text in texts or [name]]


def _row(name: str, description: Any, source: ClassVectors | None, route: Route) -> Floats:
    if source is None:
        raise InputError(f"This model knows classes by texts, so describe {name!r} by one.")
    row = attribute_row(name, description, source)
    if route.takes_bits_only and not np.isin(row, (0, 1)).all():
        raise InputError(
            f"This model's file lacks the threshold of its binary attributes. Describe {name!r} by 0 and 1, "
            "or fit it again."
        )
    return np.where(row == -1, 0, row) if any(table.has_unknowns for table in route.tables) else row


def _from_tables(rows: Mapping[str, Floats], data: TrainingData, route: Route) -> tuple[Route, Floats]:
    """The route with these rows in its tables, and all the classes' values."""
    old, new = data.problem.class_names, np.array(list(rows.values()))
    if data.origin.aux.casefold().endswith("attributes:binary"):
        new = np.array([_from_bits(row, route.tables[0]) for row in new])
    parts = np.split(new, np.cumsum([len(table.columns) for table in route.tables])[:-1], axis=1)
    tables = [table.with_rows(part) for table, part in zip(route.tables, parts, strict=True)]
    route = route.model_copy(update={"tables": tables})
    return route, _described([*old, *rows], route.phrases, data, route, range(len(old)))


def _from_bits(row: Floats, table: HeldTable) -> Floats:
    """Map a row of 0 and 1 to the table's lowest and highest value, so that thresholding restores it."""
    if not np.isin(row, (0, 1)).all() or row.tolist() in table.values:
        return row
    return np.where(row == 1, np.max(table.values), np.min(table.values))


def _embedded(texts: Mapping[str, list[str]], data: TrainingData, route: Route) -> dict[str, Floats]:
    """Embed each class's texts. They are passed as both name and description, for the auxiliary to pick."""
    if not texts:
        return {}
    probes, phrases, groups = _probes(texts, data, route), [], list(texts.values())
    names = [data.problem.class_names[label] for label in probes]
    if data.origin.has_descriptions:
        phrases = [*(route.phrases[label] for label in probes), *groups]
        groups = [[", ".join(own)] for own in groups]
    values = _described([*names, *chain(*groups)], phrases, data, route, probes)[len(probes) :]
    parts = np.split(values, np.cumsum([*map(len, groups)])[:-1])
    return dict(zip(texts, map(_mean_direction, parts), strict=True))


def _mean_direction(vectors: Floats) -> Floats:
    if len(vectors) == 1:
        return vectors[0]
    return (
        unit_rows(unit_rows(vectors).sum(axis=0, keepdims=True))[0] * np.linalg.norm(vectors, axis=1).mean()
    )


def _probes(texts: Mapping[str, list[str]], data: TrainingData, route: Route) -> list[int]:
    """The dataset's classes that are embedded again as a check: the first few, and any that a text names."""
    if data.origin.has_descriptions and not route.phrases:
        return []
    own = data.problem.class_names[: len(data.problem.class_names) - len(route.added)]
    given = {text for phrases in texts.values() for text in phrases}
    return [label for label, name in enumerate(own) if label < _PROBES or name in given]


def _described(
    names: list[str], phrases: list[list[str]], data: TrainingData, route: Route, labels: Sequence[int]
) -> Floats:
    """Run the auxiliary on these classes. The first ones are the model's `labels`, and must not change."""
    problem, origin = data.problem, data.origin
    distinct: dict[str, None] = {}
    for name in names:
        while name in distinct:  # a text may be another class's name, and a dataset has no name twice
            name += " "
        distinct[name] = None
    stand_in = Dataset(
        origin.dataset,
        np.zeros((1, problem.features.shape[1]), np.float32),
        np.zeros(1, np.int64),
        list(distinct),
        {table.name: table.vectors() for table in route.tables},
        descriptions=phrases,
        text_tower=origin.text_tower,
    )
    with TemporaryDirectory() as folder:
        aux = route.restored(origin.aux, Path(folder))
        values = np.array(data.catalog.information(stand_in, aux).values)
    then, count = problem.information.values[list(labels)], len(labels)
    is_graph = isinstance(problem.information, ClassGraph)
    now = values[:count, :count] if is_graph else values[:count]
    lengths = np.linalg.norm(then, axis=1)
    if now.shape != then.shape or (np.linalg.norm(now - then, axis=1) > _SAME * lengths).any():
        raise InputError(
            f"--aux {origin.aux} no longer gives the model's own classes the vectors that it was fitted "
            "with, so a new class would not be comparable with them. Its encoder or its code has changed, "
            "or it depends on the set of classes. Restore it, or fit again with the class in the dataset."
        )
    now[:] = then
    return values


def _twins(problem: Problem, first_new: int, generalised: bool) -> dict[str, str]:
    """For each new class that is described just as an earlier candidate is, that candidate."""
    names, twins = problem.class_names, {}
    candidates = np.sort(problem.class_labels if generalised else problem.unseen_labels)
    firsts = candidates[Twins.of(problem.information, "raw")[candidates].first]
    for label, first in zip(candidates, firsts, strict=True):
        if label >= first_new and first != label:
            twins[names[label]] = names[first]
    for new, earlier in twins.items():
        log.warning("%r is described just as %r is, so the two get the same scores.", new, earlier)
    return twins
