"""`zslbench.fit`: train an entry, to classify new samples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zslbench.api.dataset import Split
from zslbench.api.errors import InputError, log
from zslbench.api.learner import Fitted
from zslbench.api.memo import Memo
from zslbench.api.names import match_classes
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog, DatasetChoice, EntryChoice, PathLike, data_root
from zslbench.engine.cases import Choices, listed
from zslbench.engine.device import resolve_device
from zslbench.engine.plan import protocol_of
from zslbench.engine.status import report
from zslbench.engine.threads import available_cores, sized_threads
from zslbench.engine.tuner import tune
from zslbench.model.answers import checked_options, with_options
from zslbench.model.examples import Examples
from zslbench.model.model import Model, example_rows, rows_of
from zslbench.model.new_classes import with_examples, with_new_classes
from zslbench.model.route import traced
from zslbench.model.training import Calibration, Origin, Training, TrainingData
from zslbench.protocol.confidence import Confidence, Scale, scored_folds
from zslbench.protocol.problem import Problem
from zslbench.protocol.twins import warn_of_twins


def fit(
    method: EntryChoice = "auto",
    dataset: DatasetChoice | None = None,
    *,
    unseen: Sequence[str] | None = None,
    add: Any = None,
    examples: Any = None,
    unlabelled: Any = None,
    generalised: bool = False,
    new_share: float | None = None,
    abstain: float | None = None,
    data: PathLike | None = None,
    features: str | None = None,
    aux: str | None = None,
    seed: int = 0,
    trials: int | None = None,
    folds: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    plugins: PathLike | Sequence[PathLike] | None = None,
    registry: PathLike | None = None,
    device: str = "cpu",
) -> Model:
    """Tune on validation classes, then fit on every sample whose class is not `unseen`.

    `unseen` names the classes to recognise: by default, those that are described but have no samples.
    `add` and `examples` give more, as for `Model.with_classes`. A transductive entry needs the `unlabelled`
    samples. With `generalised`, or with no class to recognise yet, the seen classes are candidates too.
    `new_share` and `abstain` are as for `Model.with_options`.
    """
    if dataset is None:
        raise InputError("Name the dataset to fit on, as in zslbench.fit(dataset=FOLDER).")
    catalog = Catalog.load(registry, listed(plugins), resolve_device(device))
    samples, entry = catalog.dataset(dataset, data_root(data), features), catalog.entry(method)
    if unseen is None:
        targets = np.setdiff1d(np.arange(len(samples.class_names)), samples.labels)
    else:
        lacking = f"{samples.name} lacks these unseen classes"
        targets = match_classes(listed(unseen), samples.class_names, lacking)
    aux = catalog.aux_label(samples, aux)
    information, route = traced(samples, aux, catalog)
    origin = Origin(
        entry=entry.label,
        dataset=samples.name,
        provenance=dict(samples.provenance),
        text_tower=samples.text_tower,
        aux=aux,
        has_descriptions=bool(samples.descriptions),
        threshold=information.values.mean(),
        feature_names=tuple(map(str, samples.feature_names)),
        route=route,
    )
    split = Split("all", np.flatnonzero(~np.isin(samples.labels, targets)), np.empty(0, np.int64))
    problem = Problem.of(samples, split, information, catalog.device, Memo())
    problem = replace(problem, targets=targets, fewest_validating=max(2, len(problem.seen_labels) // 4))
    warn_of_twins(problem.information, problem.class_names)
    given = TrainingData(problem, origin, generalised, catalog)
    if add is not None and (isinstance(add, os.PathLike) or len(add)):
        given = with_new_classes(given, add)
    shown = {} if examples is None else example_rows(examples, given)
    generalised = generalised or not (len(given.problem.unseen_labels) or shown)
    problem = replace(given.problem, calibrate=generalised)
    options = checked_options(new_share, abstain, generalised)
    if not len(problem.unseen_labels) and any(Needs.UNSEEN_CLASSES in s.default.needs for s in entry.spaces):
        raise InputError(
            f"{entry.label} learns the unseen classes in its fit, and every class of {samples.name} has "
            "samples. Name some with --unseen, or describe new ones with --add. In Python these are `unseen` "
            "and `add`."
        )
    if len(problem.seen_labels) < 2:
        raise InputError(f"{samples.name} needs samples of at least 2 classes that are not unseen.")
    if unlabelled is None and any(Needs.TEST_ROWS in space.default.needs for space in entry.spaces):
        raise InputError(
            f"{entry.label} is transductive: pass the samples to be classified with --unlabelled, or in "
            "Python as `unlabelled`."
        )
    if any(Needs.EXAMPLES in space.default.needs for space in entry.spaces):
        raise InputError(
            f"{entry.label} is for comparisons on a split with shots. A model of any zero-shot entry, "
            "such as the default, takes --examples."
        )
    rows = None if unlabelled is None else rows_of(unlabelled, given)[0]

    choices = Choices(
        trials=trials, folds=folds, preprocess=listed(preprocess), attributes=listed(attributes)
    )
    protocol = protocol_of(choices)
    with sized_threads(problem.features.size, available_cores()):
        tuned = tune(entry, problem, protocol)
        learner = tuned.learner(seed, generalised)
        if generalised and not learner.method.scores_seen:
            raise InputError(f"{entry.label} scores unseen classes only, so it cannot be `generalised`.")
        names = tuple(space.name for space in entry.spaces)
        training = Training(problem, given.origin, generalised, catalog, learner, names, rows)
        fitted = training.fit()
        report("calibrating")
        try:
            training = _calibrated(training, fitted, protocol.folds)
        except Exception as error:  # the fit itself is sound, and may not have met a fold before
            log.warning("%s failed on a validation fold, so it has no probabilities: %r", entry.label, error)
    training = with_options(with_examples(training, shown) if shown else training, options)
    return Model(tuned.params(generalised), fitted, training)


def _calibrated(training: Training, fitted: Fitted, count: int) -> Training:
    given = None if training.unlabelled is None else len(training.unlabelled)
    folds = scored_folds(training.learner, training.problem, count, training.generalised, given)
    if not (confidence := Confidence.of(folds)):
        return training
    scale = Scale.of(training.learner, fitted, training.problem, training.generalised)
    examples = Examples.calibrated(folds, confidence, training.problem.task())
    return replace(training, calibration=Calibration(confidence=confidence, scale=scale), examples=examples)
