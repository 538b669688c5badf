"""Writes a model to a file, for `Model.save`."""

import logging
from dataclasses import Field, replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

import zslbench
from zslbench.api.arrays import Floats, class_sums, digest
from zslbench.api.auxiliary import ClassGraph
from zslbench.api.errors import InputError
from zslbench.api.learner import Fitted
from zslbench.api.preprocessing import Transform
from zslbench.api.regressor import Regression
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog, PathLike
from zslbench.catalog.settings import settings_of
from zslbench.model.file import Header, SavedPart, write
from zslbench.model.names import NotData
from zslbench.model.rows import are_means, found_in, without_rows
from zslbench.model.scorer import check_scores, estimator_of, is_built_in, plugin_of, scorer_of
from zslbench.model.state import Writer
from zslbench.model.training import Training

_PROBES = 16

log = logging.getLogger("zslbench")


class Savable(Protocol):
    """What saving reads of a `Model`."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def params(self) -> dict[str, Any]: ...
    @property
    def _fitted(self) -> Fitted: ...
    @property
    def _training(self) -> Training: ...
    @property
    def _penalty(self) -> float: ...
    @property
    def _catalog(self) -> Catalog: ...
    def scores(self, features: Any) -> Any: ...


def save_model(model: Savable, path: PathLike, with_rows: bool) -> None:
    members: dict[str, NDArray[Any]] = {}

    def add(array: NDArray[Any]) -> str:
        members[name := f"{digest(array)}.npy"] = array
        return name

    writer = Writer(add) if with_rows else Writer(add, without_rows)
    header, training = _header(model, writer, with_rows), model._training
    essential = dict(members), list(writer.nodes)
    try:
        header.scorer, header.nodes = writer.write(model._fitted), writer.nodes
        stored = scorer_of(header, members.__getitem__, training, model._catalog)
        check_scores(replace(model, _fitted=stored).scores, header, members.__getitem__)
    except Exception as error:
        problem = f"The scorer of {header.origin.entry} cannot be stored as data ({error})"
        if not with_rows or not len(training.problem.features):
            raise InputError(f"{problem}, so it can only be saved with its training rows.") from error
        log.warning("%s, so loading will fit it again from its training rows.", problem)
        header.scorer, (members, header.nodes) = None, essential
    if not with_rows:
        arrays = [array for name, array in members.items() if name not in essential[0]]
        _check_rows(header, training, arrays, [each for each in writer.values if isinstance(each, Transform)])
        _check_new_classes(stored, training, members[header.arrays["probes"]])
    write(path, header, members)


def _check_rows(
    header: Header, training: Training, arrays: list[NDArray[Any]], transforms: list[Transform]
) -> None:
    """Refuse a scorer whose arrays still hold training rows, and tell what else they give away."""
    entry, (rows, labels) = header.origin.entry, _rows_and_labels(training)
    held, alone = found_in(arrays, rows, transforms), are_means(rows, *_class_means(rows, labels))
    if count := np.count_nonzero(held & ~alone):
        raise InputError(
            f"The scorer of {entry} holds {count} of the training rows, so it can only be saved with them."
        )
    if alone.any():
        log.warning("The file may hold class means, and %d training rows equal their class's.", alone.sum())
    if training.unlabelled is not None and found_in(arrays, training.unlabelled, transforms).any():
        log.warning("The scorer of %s needs the unlabelled samples, so the file holds them.", entry)
    per_row = [array.shape for array in arrays if array.ndim > 1 and len(labels) in array.shape]
    if per_row and not all(part.is_built_in for part in header.parts):
        log.warning(
            "The scorer of %s holds an array of shape %s, which may be made of the %d training rows.",
            *(entry, per_row[0], len(labels)),
        )


def _check_new_classes(stored: Fitted, training: Training, probes: Floats) -> None:
    """Tell if the scorer needs the rows for any other candidates, as a generator's classifier does."""
    if training.generalised and Needs.UNSEEN_CLASSES not in training.learner.needs:
        try:
            stored(probes, training.problem.seen)
        except Exception:
            log.warning("Without its training rows, %s can take no new class.", training.origin.entry)


def _header(model: Savable, writer: Writer, with_rows: bool) -> Header:
    training, problem = model._training, model._training.problem
    learner, known = training.learner, problem.information
    rows, labels = _rows_and_labels(training)
    probes = _probes(rows, labels)
    arrays = {
        "features": rows if with_rows else rows[:0],
        "unlabelled": training.unlabelled if with_rows else None,
        "labels": labels,
        "unseen": problem.unseen_labels,
        "information": known.values,
        "probes": probes,
        "probe scores": model.scores(probes).to_numpy(),
    }
    parts = [
        SavedPart(
            name=name,
            is_built_in=is_built_in(type(part).__module__, model._catalog),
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
            estimator_of(parts[0].estimator, writer.nodes, lambda name: np.empty(0))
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


def _rows_and_labels(training: Training) -> tuple[Floats, NDArray[Any]]:
    """The labels are there even if the model was loaded without its rows."""
    problem, train = training.problem, training.problem.split.train
    return problem.features[train if len(problem.features) else []], problem.labels[train]


def _class_means(rows: Floats, labels: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """The means, and the position of each row's class among them."""
    _, positions, counts = np.unique(labels[: len(rows)], return_inverse=True, return_counts=True)
    sums = class_sums([rows] if len(rows) else [], positions, len(counts), rows.shape[1])
    return sums / counts[:, None], positions


def _probes(rows: Floats, labels: NDArray[Any]) -> Floats:
    """Rows whose scores show that a loaded model is the saved one: class means that are no training row."""
    means, positions = _class_means(rows, labels)
    probes = np.delete(means, positions[are_means(rows, means, positions)], axis=0)[:_PROBES]
    if not len(probes):
        probes = np.random.default_rng(0).uniform(size=(_PROBES, rows.shape[1]))
    return probes.astype(np.float32)
