"""`Model.save`."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import zslbench
from zslbench.api.arrays import Floats, class_sums, digest
from zslbench.api.auxiliary import ClassGraph
from zslbench.api.errors import InputError
from zslbench.api.regressor import Regression
from zslbench.catalog.catalog import PathLike
from zslbench.catalog.settings import settings_of
from zslbench.library.model.file import Header, SavedPart, write
from zslbench.library.model.loading import checked, plugin_of, scorer_of
from zslbench.library.model.model import Model
from zslbench.library.model.state import NotData, Reader, Writer

_PROBES = 16

log = logging.getLogger("zslbench")


def save_model(model: Model, path: PathLike, with_rows: bool) -> None:
    members: dict[str, NDArray[Any]] = {}

    def add(array: NDArray[Any]) -> str:
        members[name := f"{digest(array)}.npy"] = array
        return name

    writer = Writer(add, with_rows)
    header = _header(model, writer)
    essential = dict(members), list(writer.nodes)
    try:
        header.scorer, header.nodes = writer.write(model._fitted), writer.nodes
        checked(
            replace(model, _fitted=scorer_of(header, members.__getitem__, model._training)),
            header,
            members.__getitem__,
        )
    except Exception as error:
        problem = f"The scorer of {header.origin.entry} cannot be stored as data ({error})"
        if not with_rows or not len(model._training.problem.features):
            raise InputError(f"{problem}, so it can only be saved with its training rows.") from error
        log.warning("%s, so loading will fit it again from its training rows.", problem)
        header.scorer, (members, header.nodes) = None, essential
    write(path, header, members)


def _header(model: Model, writer: Writer) -> Header:
    training, problem = model._training, model._training.problem
    learner, known = training.learner, problem.information
    labels = problem.labels[problem.split.train]
    rows = problem.features[problem.split.train if len(problem.features) else []]
    probes = _probes(rows, labels)
    arrays = {
        "features": rows if writer.with_rows else rows[:0],
        "unlabelled": training.unlabelled if writer.with_rows else None,
        "labels": labels,
        "unseen": problem.unseen_labels,
        "information": known.values,
        "probes": probes,
        "probe scores": model.scores(probes).to_numpy(),
    }
    built_in = {origin.partition(".")[0] for origin in model._catalog.discovery.built_in}
    parts = [
        SavedPart(
            name=name,
            is_built_in=type(part).__module__.partition(".")[0] in built_in,
            module=type(part).__module__,
            qualname=type(part).__qualname__,
            settings=settings_of(part),
            epoch=epoch,
        )
        for name, part, epoch in zip(
            training.names, learner.parts, [*learner._stops, *[0] * len(learner.parts)], strict=False
        )
    ]
    if isinstance(method := learner.method, Regression) and not plugin_of(model._catalog, 0, parts[0]):
        try:
            parts[0].estimator = writer.write(method.chosen())
            Reader(writer.nodes, lambda name: np.empty(0), {}).read(parts[0].estimator)
        except (NotData, ValueError) as error:
            raise InputError(f"To save this estimator, register it in a plugin file: {error}.") from error
    return Header(
        zslbench=zslbench.__version__,
        origin=training.origin,
        parts=parts,
        seed=learner.seed,
        params=model.params,
        generalised=training.generalised,
        penalty=model._penalty,
        class_names=list(problem.class_names),
        columns=None if isinstance(known, ClassGraph) else list(known.columns),
        joint=getattr(known, "joint", False),
        arrays={purpose: writer.add_array(array) for purpose, array in arrays.items() if array is not None},
        nodes=writer.nodes,
    )


def _probes(rows: Floats, labels: NDArray[Any]) -> Floats:
    """Rows whose scores show that a loaded model is the saved one: some classes' means."""
    if not len(rows):
        return np.random.default_rng(0).uniform(size=(_PROBES, rows.shape[1])).astype(np.float32)
    _, positions, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return (class_sums([rows], positions, len(counts), rows.shape[1]) / counts[:, None])[:_PROBES].astype(
        np.float32
    )
