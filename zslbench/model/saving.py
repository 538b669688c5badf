"""Writes a model to a file, for `Model.save`."""

from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

import zslbench
from zslbench.api.arrays import Floats, digest, read_only
from zslbench.api.auxiliary import ClassGraph
from zslbench.api.errors import InputError, as_input_error, log
from zslbench.api.learner import Fitted
from zslbench.api.preprocessing import Transform
from zslbench.api.regressor import Regression
from zslbench.api.task import Needs
from zslbench.catalog.catalog import PathLike
from zslbench.catalog.settings import settings_of
from zslbench.model.examples import MARKS
from zslbench.model.file import Header, SavedPart, write
from zslbench.model.names import NotData
from zslbench.model.rows import check_no_rows, class_means, without_rows
from zslbench.model.scorer import estimator_of, is_built_in, plugin_of, scorer_of
from zslbench.model.state import Writer
from zslbench.model.training import Training

_PROBES = 16


def save_model(
    params: dict[str, Any], fitted: Fitted, training: Training, path: PathLike, with_rows: bool
) -> None:
    members: dict[str, NDArray[Any]] = {}

    def add(array: NDArray[Any]) -> str:
        members[name := f"{digest(array)}.npy"] = array
        return name

    writer = Writer(add) if with_rows else Writer(add, without_rows)
    header = _header(params, fitted, training, writer, with_rows)
    essential = dict(members), list(writer.nodes)
    try:
        header.scorer, header.nodes = writer.write(fitted), writer.nodes
        stored = scorer_of(header, members.__getitem__, training)
    except Exception as error:
        problem = f"The scorer of {header.origin.entry} cannot be stored as data ({error})"
        if not with_rows or not training.has_rows:
            raise InputError(f"{problem}, so it can only be saved with its training rows.") from error
        log.warning("%s, so loading will fit it again from its training rows.", problem)
        header.scorer, (members, header.nodes) = None, essential
    if not with_rows:
        arrays = [array for name, array in members.items() if name not in essential[0]]
        transforms = [each for each in writer.values if isinstance(each, Transform)]
        check_no_rows(header, training, arrays, transforms)
        _check_new_classes(stored, training, members[header.arrays["probes"]])
    write(path, header, members)


def _check_new_classes(stored: Fitted, training: Training, probes: Floats) -> None:
    """Warn if the scorer needs the training rows to score other classes, as generative methods do."""
    if training.generalised and Needs.UNSEEN_CLASSES not in training.learner.needs:
        try:
            stored(probes, training.problem.seen)
        except Exception:
            log.warning("Without its training rows, %s can take no new class.", training.origin.entry)


def _header(
    params: dict[str, Any], fitted: Fitted, training: Training, writer: Writer, with_rows: bool
) -> Header:
    problem, learner, known = training.problem, training.learner, training.problem.information
    rows, labels = training.rows_and_labels()
    probes = _probes(rows, labels)
    arrays = {
        "features": rows if with_rows else rows[:0],
        "unlabelled": training.unlabelled if with_rows else None,
        "labels": labels,
        "unseen": problem.unseen_labels,
        "information": known.values,
        "probes": probes,
        "probe scores": training.scores(fitted, read_only(probes)),
    }
    if examples := training.examples:
        sums = np.array([examples.sums[name] for name in examples.counts], np.float32)
        arrays |= {"seen directions": examples.seen, "example weights": examples.weights}
        arrays["example marks"] = np.vstack([np.empty((0, MARKS)), *examples.marks.values()])
        arrays |= {"example sums": sums.reshape(-1, rows.shape[1])}
    parts = [
        SavedPart(
            name=name,
            is_built_in=is_built_in(type(part).__module__, training.catalog),
            module=type(part).__module__,
            qualname=type(part).__qualname__,
            settings=settings_of(part),
            epoch=epoch or 0,
        )
        for name, part, epoch in zip_longest(training.names, learner.parts, learner._stops)
    ]
    if isinstance(method := learner.method, Regression) and not plugin_of(training.catalog, 0, parts[0]):
        with as_input_error("To save this estimator, register it in a plugin file", NotData, ValueError):
            parts[0].estimator = writer.write(method.chosen())
            estimator_of(parts[0].estimator, writer.nodes, lambda name: np.empty(0))
    return Header(
        zslbench=zslbench.__version__,
        origin=training.origin,
        parts=parts,
        seed=learner.seed,
        params=params,
        generalised=training.generalised,
        penalty=training.penalty,
        class_names=list(problem.class_names),
        columns=None if isinstance(known, ClassGraph) else list(known.columns),
        joint=getattr(known, "joint", False),
        arrays={purpose: writer.add_array(array) for purpose, array in arrays.items() if array is not None},
        calibration=training.calibration,
        whitening=examples and writer.write(examples.whiten),
        examples=dict(examples.counts) if examples else {},
        nodes=writer.nodes,
    )


def _probes(rows: Floats, labels: NDArray[Any]) -> Floats:
    """Rows whose scores show that a loaded model is the saved one: class means that are no training row."""
    means, positions, equals_mean = class_means(rows, labels)
    probes = np.delete(means, positions[equals_mean], axis=0)[:_PROBES]
    if not len(probes):
        probes = np.random.default_rng(0).uniform(size=(_PROBES, rows.shape[1]))
    return probes.astype(np.float32)
