"""`zslbench.load_model`: rebuilds a saved model's scorer, or else refits it from the saved rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import read_only
from zslbench.api.auxiliary import ClassGraph
from zslbench.api.dataset import Split
from zslbench.api.errors import InputError, log
from zslbench.api.method import Part
from zslbench.api.preprocessing import Transform
from zslbench.api.regressor import regressor
from zslbench.catalog.catalog import Catalog, PathLike, blaming
from zslbench.catalog.entries import learner_of
from zslbench.catalog.settings import build
from zslbench.engine.cases import listed
from zslbench.engine.device import resolve_device
from zslbench.model.examples import Examples
from zslbench.model.file import Arrays, Header, read
from zslbench.model.model import Model
from zslbench.model.names import FOR_ANY_ENTRY, Names, NotData
from zslbench.model.route import CutVectors
from zslbench.model.scorer import estimator_of, has_saved_scores, plugin_of, scorer_of
from zslbench.model.state import Reader
from zslbench.model.training import Training
from zslbench.protocol.problem import Problem


def load_model(
    path: PathLike,
    *,
    plugins: PathLike | Sequence[PathLike] | None = None,
    registry: PathLike | None = None,
    device: str = "cpu",
) -> Model:
    """The model that `Model.save` wrote. Your own method must be in `plugins`, installed or imported."""
    catalog = Catalog.load(registry, listed(plugins), resolve_device(device))
    header, arrays = read(Path(path).expanduser())
    try:
        training = _training(header, arrays, catalog)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path} is damaged, or names what zslbench does not load: {error}.") from error

    unsuited = ""
    if header.scorer is not None:
        try:
            return Model(header.params, scorer_of(header, arrays, training), training)
        except Exception as error:
            unsuited = f"The scorer in {path} does not suit the code or device here ({error})."
    if not training.has_rows:
        raise InputError(f"{unsuited} {path} was saved without its training rows, so fit it again.".strip())
    with blaming(f"{unsuited} The entry {header.origin.entry}".strip()):
        fitted = training.fit()
        is_same = has_saved_scores(fitted, training, header, arrays)
    training = training if is_same else training.scaled_for(fitted)
    change = "" if is_same else ", and gives other scores than it did"
    if unsuited or change:
        log.warning("%s", f"{unsuited} {path} was fitted again from its training rows{change}.".strip())
    return Model(header.params, fitted, training)


def _check_shapes(header: Header, held: dict[str, NDArray[Any]]) -> None:
    """The header and the arrays must describe one model."""
    if missing := {"features", "labels", "unseen", "information", "probes", "probe scores"} - held.keys():
        raise NotData(f"it lacks its {min(missing)}")
    labels, unseen, probes, count = held["labels"], held["unseen"], held["probes"], len(header.class_names)
    used = np.concatenate([np.unique(labels), unseen])
    candidates = used if header.generalised else unseen
    agreements = {
        "classes": len(held["information"]) == count and 0 <= used.min() <= used.max() < count,
        "attributes": held["information"].shape[1] == len(header.columns or header.class_names),
        "rows": held["features"].shape in {(0, probes.shape[1]), (len(labels), probes.shape[1])},
        "candidates": held["probe scores"].shape
        == (len(probes), len({*(header.class_names[n] for n in candidates if n < count), *header.examples})),
    }
    for what, agree in agreements.items():
        if not agree:
            raise NotData(f"its parts disagree about the {what}")


def _training(header: Header, arrays: Arrays, catalog: Catalog) -> Training:
    held = {purpose: read_only(arrays(name)) for purpose, name in header.arrays.items()}
    _check_shapes(header, held)
    parts = [_part(depth, header, arrays, catalog) for depth in range(len(header.parts))]
    values, origin = held["information"], header.origin
    known = (
        ClassGraph(values)
        if header.columns is None
        else CutVectors(values, header.columns, joint=header.joint, threshold=origin.threshold)
    )
    split = Split("all", np.arange(len(held["labels"])), np.empty(0, np.int64))
    names, device = tuple(header.class_names), catalog.device
    problem = Problem(
        held["features"], held["labels"], names, known, split, "saved", device, targets=held["unseen"]
    )
    learner = learner_of(parts, header.seed, [saved.epoch for saved in header.parts])
    plugins, rows = tuple(saved.name for saved in header.parts), held.get("unlabelled")
    training = Training(problem, origin, header.generalised, catalog, learner, plugins, rows, header.penalty)
    return replace(training, calibration=header.calibration, examples=_examples(header, held, arrays))


def _examples(header: Header, held: dict[str, NDArray[Any]], arrays: Arrays) -> Examples | None:
    if header.whitening is None:
        return None
    if not isinstance(
        whiten := Reader(header.nodes, arrays, Names(FOR_ANY_ENTRY)).whole(header.whitening), Transform
    ):
        raise NotData("its whitening is none")
    sums = dict(zip(header.examples, held["example sums"], strict=True))
    parts = np.split(held["example marks"], np.cumsum([*header.examples.values()], dtype=int))[:-1]
    marks = dict(zip(header.examples, parts, strict=True))
    return Examples(whiten, held["seen directions"], held["example weights"], marks, sums)


def _part(depth: int, header: Header, arrays: Arrays, catalog: Catalog) -> Part:
    saved = header.parts[depth]
    if saved.estimator is not None:
        own = {name: saved.settings[name] for name in ("preprocess", "attributes")}
        return build(regressor(estimator_of(saved.estimator, header.nodes, arrays)), own)
    imported = [each for each in _subclasses(Part) if each.__qualname__ == saved.qualname]
    # The latest of that module, or else of one that holds it today. A built-in is never a user's class.
    imported = [each for each in imported if each.__module__ == saved.module] or [
        each for each in imported if each.__module__ not in catalog.discovery.built_in
    ]
    if not (factory := plugin_of(catalog, depth, saved) or next(reversed(imported), None)):
        advice = catalog.discovery.failures or (
            "Name its file with --plugin, or with plugins= in Python, or import the class "
            f"{saved.qualname} first."
        )
        raise InputError(f"The model needs the plugin {saved.name}. {advice}")
    return build(factory, saved.settings)


def _subclasses(parent: type[Part]) -> Iterator[type[Part]]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)
