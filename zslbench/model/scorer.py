"""Rebuilds the scorer in a model file and checks it, both before the file is written and when it is read."""

from typing import Any

import numpy as np

from zslbench.api.learner import Fitted
from zslbench.api.method import Part
from zslbench.api.regressor import Regression
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.discovery import Kind
from zslbench.identity.sources import reached
from zslbench.model import names
from zslbench.model.file import Arrays, Header, SavedPart
from zslbench.model.inputs import feature_rows
from zslbench.model.names import Names, NotData
from zslbench.model.state import Reader
from zslbench.model.training import Training


def scorer_of(header: Header, arrays: Arrays, training: Training) -> Fitted:
    """The stored scorer. Raises NotData if it cannot be rebuilt, or scores differently."""
    problem, allowed = training.problem, _names(header, training)
    texts = frozenset([*header.class_names, *(header.columns or ())])
    fitted = Reader(header.nodes, arrays, allowed, problem.device, texts).whole(header.scorer)
    if not isinstance(fitted, Fitted):
        raise NotData("it is no scorer")
    if not has_saved_scores(fitted, training, header, arrays):
        raise NotData("it gives other scores")
    return fitted


def estimator_of(stored: Any, nodes: list[Any], arrays: Arrays) -> Any:
    """The unfitted scikit-learn estimator of an entry that has no plugin."""
    return Reader(nodes, arrays, Names(names.FOR_ANY_ENTRY | names.FOR_ESTIMATORS)).whole(stored)


def has_saved_scores(fitted: Fitted, training: Training, header: Header, arrays: Arrays) -> bool:
    """Whether the probe rows get the scores that they had."""
    probes = feature_rows(arrays(header.arrays["probes"]), training.problem.features.shape[1])
    then, now = arrays(header.arrays["probe scores"]), training.scores(fitted, probes)
    return np.allclose(now, then, rtol=1e-4, atol=1e-3 * np.ptp(then))


def plugin_of(catalog: Catalog, depth: int, saved: SavedPart) -> type[Part] | None:
    """The loaded plugin for a saved part, or None. It goes by name, since a release may move the class."""
    kind: Kind = "postprocessor" if depth else "method"
    plugin = catalog.discovery.plugins[kind].get(saved.name)
    if plugin is None or (plugin.origin in catalog.discovery.built_in) != saved.is_built_in:
        return None
    return plugin.factory


def is_built_in(module: str, catalog: Catalog) -> bool:
    return module.partition(".")[0] in {origin.partition(".")[0] for origin in catalog.discovery.built_in}


def _names(header: Header, training: Training) -> Names:
    """The allowlist for this entry. It comes from the parts' classes, never from the file's claims."""
    factories = [type(part) for part in training.learner.parts]
    moved = {saved.module: each.__module__ for saved, each in zip(header.parts, factories, strict=True)}
    moved.pop("types", None)  # a regressor's class has no module of its own
    roots = {owner.__module__ for each in factories for owner in each.__mro__ if issubclass(owner, Part)}
    modules = set(reached(name for name in roots if name.partition(".")[0] not in ("zslbench", "types")))
    built_in = {name for name in modules if is_built_in(name, training.catalog)}
    own, allowed = frozenset(modules - built_in), names.FOR_ANY_ENTRY | names.of_built_ins(built_in)
    if own:
        allowed |= names.FOR_USERS_CODE
    if built_in:
        allowed |= names.FOR_BUILT_IN_NETWORKS
    if isinstance(training.learner.method, Regression):
        allowed |= names.FOR_ESTIMATORS
    return Names(allowed, own, moved)
