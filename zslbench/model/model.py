"""`zslbench.Model`: classifies new samples with a fitted entry."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import zslbench
from zslbench.api.arrays import Floats
from zslbench.api.embedding import EmbedRequest
from zslbench.api.errors import InputError
from zslbench.api.learner import Fitted
from zslbench.api.task import Needs
from zslbench.catalog.catalog import PathLike, blaming
from zslbench.model.answers import Answers, answers, checked_options, none_for, with_options
from zslbench.model.inputs import are_samples, feature_rows, samples_of, unpacked
from zslbench.model.new_classes import with_examples, with_new_classes
from zslbench.model.saving import save_model
from zslbench.model.tables import examples_by_class
from zslbench.model.training import Training, TrainingData

_BACKBONE = "backbone"  # the default embedder


@dataclass(eq=False, repr=False)  # not frozen, as scikit-learn's pipelines set attributes
class Model:
    """A tuned and fitted entry, as `zslbench.fit` and `zslbench.load_model` return it."""

    params: dict[str, Any]
    _fitted: Fitted
    _training: Training

    _estimator_type = "classifier"  # for scikit-learn before 1.6

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that `predict` chooses among, in the order of the columns of `scores`."""
        return self._training.classes

    @property
    def classes_(self) -> NDArray[np.str_]:
        """The same names sorted, as scikit-learn has them, in the order of the columns of `predict_proba`."""
        return np.sort(self.classes)

    def scores(self, features: Any, *, literal: bool | None = None) -> pd.DataFrame:
        """A row per sample and a column per class; higher is better. It takes what `predict` does."""
        rows, index = rows_of(features, self._training, literal)
        return pd.DataFrame(self._training.scores(self._fitted, rows), index, list(self.classes))

    def predict(
        self, features: Any, *, literal: bool | None = None, abstain: float | None = None
    ) -> NDArray[np.str_]:
        """The best class's name for each row of features, or for each input that `embed` takes.

        `abstain` is the share of in-scope inputs to answer. The least likely of all inputs get "none".
        """
        names = np.array([*self.classes, none_for(self.classes)])
        best = [
            np.where(each.is_refused, -1, each.best) for each in self._answers(features, literal, abstain)
        ]
        return names[np.concatenate(best)]

    def predict_proba(self, features: Any, *, literal: bool | None = None) -> Floats:
        """Each sample's probability of each of `classes_`, given that it belongs to one of them."""
        found = np.concatenate([each.probabilities for each in self._answers(features, literal, 1)])
        return found[:, np.argsort(self.classes)]

    def predict_set(self, features: Any, coverage: float, *, literal: bool | None = None) -> list[list[str]]:
        """Each sample's plausible classes, best first, or none if the model abstains."""
        parts = self._answers(features, literal, None)
        return [[self.classes[n] for n in own] for each in parts for own in each.plausible(coverage)]

    def _answers(self, features: Any, literal: bool | None, abstain: float | None) -> Iterator[Answers]:
        return answers(self._training, self._fitted, rows_of(features, self._training, literal)[0], abstain)

    def embed(
        self,
        inputs: Any,
        backbone: str | None = None,
        embedder: str = _BACKBONE,
        *,
        literal: bool | None = None,
    ) -> pd.DataFrame:
        """Features of images, sounds, texts or feature files, by the backbone that made the training rows.

        With `literal`, every string is a text and none names a file. That is the default for a model of
        texts, unless the inputs are a path, a string, or a list or tuple.
        """
        rows, index = _embedded(inputs, self._training, literal, backbone, embedder)
        return pd.DataFrame(rows, index, copy=True)

    def with_classes(
        self, descriptions: Any = None, backbone: str | None = None, *, examples: Any = None
    ) -> "Model":
        """A model that also knows these classes, each from its texts or attributes, its examples, or both."""
        origin = self._training.origin.with_backbone(backbone) if backbone else self._training.origin
        training, fitted = replace(self._training, origin=origin), self._fitted
        if descriptions is not None or examples is None:
            training = with_new_classes(training, descriptions)
            if Needs.UNSEEN_CLASSES in training.learner.needs:
                fitted = training.fit("learns the unseen classes in its fit, so a new class needs another")
                training = training.scaled_for(fitted)
        if examples is not None:
            training = with_examples(training, example_rows(examples, training, backbone))
        return replace(self, _training=training, _fitted=fitted)

    def with_options(self, *, new_share: float | None = None, abstain: float | None = None) -> "Model":
        """A model that expects this share of inputs to be of new classes, or that abstains by default."""
        options = checked_options(new_share, abstain, self._training.generalised)
        return replace(self, _training=with_options(self._training, options))

    def save(self, path: PathLike, training_rows: bool = True) -> None:
        """Write one file for `zslbench.load_model`. Its training rows let the model be fitted again."""
        save_model(self.params, self._fitted, self._training, path, training_rows)

    def __repr__(self) -> str:
        return f"Model({self._training.origin.entry}, {len(self.classes)} classes)"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's file."""
        with TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model"), self._training.has_rows)
            return _unpickled, (path.read_bytes(),)

    # What scikit-learn asks of a classifier that is fitted already.

    def fit(self, features: Any, labels: Any = None) -> "Model":
        """The model itself, unchanged, as with scikit-learn's FrozenEstimator."""
        return self

    def score(self, features: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of samples that get their label."""
        from sklearn.metrics import accuracy_score

        return float(
            accuracy_score(np.asarray(labels, str), self.predict(features), sample_weight=sample_weight)
        )

    def __sklearn_clone__(self) -> "Model":
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.dummy import DummyClassifier

        return DummyClassifier().__sklearn_tags__()


def _unpickled(content: bytes) -> Model:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model")).write_bytes(content)
        return zslbench.load_model(path)


def example_rows(examples: Any, data: TrainingData, backbone: str | None = None) -> dict[str, Floats]:
    """The feature rows of each class's examples. For a model of texts, no string among them names a file."""
    kind, rows = data.origin.provenance.get("samples"), {}

    def embedded(inputs: Any) -> Floats:
        if not are_samples(inputs, kind is not None):
            return rows_of(inputs, data)[0]
        samples = samples_of(inputs)
        if any(isinstance(each, str) and not each.strip() for each in samples):
            raise InputError("One of them is empty.")
        literal = kind == "texts" and not any(isinstance(each, os.PathLike) for each in samples)
        return _embedded(samples, data, literal, backbone)[0]

    for name, inputs in examples_by_class(examples, kind not in (None, "texts"), data.catalog).items():
        try:
            rows[name] = embedded(unpacked(inputs))
        except InputError as error:
            raise InputError(f"Cannot take the examples of {name!r}. {error}") from error
    return rows


def rows_of(inputs: Any, data: TrainingData, literal: bool | None = None) -> tuple[Floats, Any]:
    """The inputs as feature rows, embedded if they are samples, and their index if they have one."""
    inputs = unpacked(inputs)
    if literal or are_samples(inputs, "samples" in data.origin.provenance):
        return _embedded(inputs, data, literal)
    try:
        rows = feature_rows(inputs, data.problem.features.shape[1], data.origin.feature_names)
    except InputError as error:
        if not (kind := data.origin.provenance.get("samples")):
            raise
        wanted = "their files' paths" if kind == "sounds" else "the one column that holds them"
        raise InputError(f"{error} If you meant {kind}, pass {wanted}.") from error
    return rows, _index_of(inputs, len(rows))


def _embedded(
    inputs: Any,
    data: TrainingData,
    literal: bool | None,
    backbone: str | None = None,
    embedder: str = _BACKBONE,
) -> tuple[Floats, Any]:
    inputs, origin, width = unpacked(inputs), data.origin, data.problem.features.shape[1]
    samples = samples_of(inputs)
    if literal is None:
        is_column = not isinstance(inputs, (str, list, tuple))
        has_paths = any(isinstance(sample, os.PathLike) for sample in samples)
        literal = is_column and not has_paths and origin.provenance.get("samples") == "texts"
    given = tuple(os.fspath(each) if isinstance(each, os.PathLike) else each for each in samples)
    request = EmbedRequest(
        given, origin.provenance, width, backbone, data.problem.device, literal, origin.feature_names
    )
    with blaming(f"The embedder {embedder}"):
        names, rows = data.catalog.plugin("embedder", embedder).factory(request)
    rows, names = feature_rows(rows, width, origin.feature_names), list(names)
    if len(names) != len(rows):
        raise InputError(f"The embedder {embedder} gave {len(names)} names for {len(rows)} rows.")
    index = _index_of(inputs, len(rows))
    return rows, names if index is None else index


def _index_of(inputs: Any, count: int) -> Any:
    return inputs.index if isinstance(inputs, (pd.Series, pd.DataFrame)) and len(inputs) == count else None
