"""`zslbench.load_model`."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from zslbench.api.arrays import read_only
from zslbench.api.auxiliary import ClassGraph
from zslbench.api.dataset import Split
from zslbench.api.errors import InputError
from zslbench.api.learner import Fitted
from zslbench.api.method import Part
from zslbench.api.regressor import regressor
from zslbench.catalog.catalog import Catalog, PathLike
from zslbench.catalog.discovery import Kind
from zslbench.catalog.entries import learner_of
from zslbench.catalog.settings import build
from zslbench.catalog.sources import reached
from zslbench.engine.cases import listed
from zslbench.engine.device import resolve_device
from zslbench.library.model.file import Arrays, Header, SavedPart, read
from zslbench.library.model.model import Model
from zslbench.library.model.route import CutVectors
from zslbench.library.model.state import NotData, Reader
from zslbench.library.model.training import Training
from zslbench.protocol.problem import Problem

log = logging.getLogger("zslbench")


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
        training = _training(header, arrays, catalog, catalog.device)
    except (KeyError, IndexError, TypeError, NotData) as error:
        raise InputError(f"{path} is damaged, or names what zslbench does not load: {error}.") from error

    def around(fitted: Fitted) -> Model:
        return Model(header.params, fitted, training, header.penalty, catalog)

    if header.scorer is not None:
        try:
            return checked(around(scorer_of(header, arrays, training)), header, arrays)
        except Exception as error:
            log.warning("The scorer in %s does not suit the code or device here (%s).", path, error)
    model = around(training.fit("needs another"))
    try:
        checked(model, header, arrays)
    except NotData:
        log.warning("%s was fitted again from its training rows, and gives other scores than it did.", path)
    return model


def checked(model: Model, header: Header, arrays: Arrays) -> Model:
    then, now = arrays(header.arrays["probe scores"]), model.scores(arrays(header.arrays["probes"]))
    if not np.allclose(now, then, rtol=1e-4, atol=1e-3 * np.ptp(then)):
        raise NotData("it gives other scores")
    return model


def _training(header: Header, arrays: Arrays, catalog: Catalog, device: str) -> Training:
    held = {purpose: read_only(arrays(name)) for purpose, name in header.arrays.items()}
    reader = Reader(header.nodes, arrays, {})
    parts = [_part(saved, depth, catalog, reader) for depth, saved in enumerate(header.parts)]
    values, origin = held["information"], header.origin
    known = (
        ClassGraph(values)
        if header.columns is None
        else CutVectors(values, header.columns, joint=header.joint, threshold=origin.threshold)
    )
    split, names = (
        Split("all", np.arange(len(held["labels"])), np.empty(0, np.int64)),
        tuple(header.class_names),
    )
    problem = Problem(
        held["features"], held["labels"], names, known, split, "saved", device, targets=held["unseen"]
    )
    learner = learner_of(parts, header.seed, [saved.epoch for saved in header.parts])
    plugins = tuple(saved.name for saved in header.parts)
    return Training(learner, plugins, problem, held.get("unlabelled"), header.generalised, origin)


def _part(saved: SavedPart, depth: int, catalog: Catalog, reader: Reader) -> Part:
    if saved.estimator is not None:
        own = {name: saved.settings[name] for name in ("preprocess", "attributes")}
        return build(regressor(reader.read(saved.estimator)), own)
    imported = [each for each in _subclasses(Part) if each.__qualname__ == saved.qualname]
    # The latest of that module, or else of one that holds it today. A built-in is never a user's class.
    imported = [each for each in imported if each.__module__ == saved.module] or [
        each for each in imported if each.__module__ not in catalog.discovery.built_in
    ]
    if not (factory := plugin_of(catalog, depth, saved) or next(reversed(imported), None)):
        raise InputError(
            f"The model needs the plugin {saved.name}. Name its file with --plugin, or with plugins= in "
            f"Python, or import the class {saved.qualname} first."
        )
    return build(factory, saved.settings)


def plugin_of(catalog: Catalog, depth: int, saved: SavedPart) -> type[Part] | None:
    """A later release may move or rename a built-in's class, so its name decides."""
    kind: Kind = "postprocessor" if depth else "method"
    plugin = catalog.discovery.plugins[kind].get(saved.name)
    if plugin is None or (plugin.origin in catalog.discovery.built_in) != saved.is_built_in:
        return None
    return plugin.factory


def _subclasses(parent: type[Part]) -> Iterator[type[Part]]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def scorer_of(header: Header, arrays: Arrays, training: Training) -> Fitted:
    factories = [type(part) for part in training.learner.parts]
    moved = {saved.module: each.__module__ for saved, each in zip(header.parts, factories, strict=True)}
    roots = {owner.__module__ for each in factories for owner in each.__mro__ if issubclass(owner, Part)}
    own = {
        name: name
        for name in reached(name for name in roots if name.partition(".")[0] not in ("zslbench", "types"))
    }
    moved.pop("types", None)  # a regressor's class has no module of its own
    fitted = Reader(header.nodes, arrays, own | moved).read(header.scorer)
    if not isinstance(fitted, Fitted):
        raise NotData("it is no scorer")
    return fitted
