"""`zslbench.Model`."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, chunks, read_only, score_rows
from zslbench.api.classes import Classes
from zslbench.api.embedding import EmbedRequest
from zslbench.api.errors import InputError
from zslbench.api.learner import Fitted
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog, PathLike, blaming
from zslbench.model.inputs import are_samples, feature_rows, samples_of, unpacked
from zslbench.model.new_classes import with_new_classes
from zslbench.model.training import Origin, Training
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import checked_scores

DEFAULT_EMBEDDER = "backbone"


@dataclass(frozen=True, eq=False)
class Model:
    """A tuned and fitted entry, as `zslbench.fit` and `zslbench.load_model` return it."""

    params: dict[str, Any]
    _fitted: Fitted
    _training: Training
    _penalty: float  # taken from the seen classes' scores
    _catalog: Catalog

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that `predict` chooses among."""
        return self._candidates.names

    def scores(self, features: Any, *, literal: bool | None = None) -> pd.DataFrame:
        """A row per sample and a column per class; higher is better. It takes what `predict` does."""
        rows, index = self._rows(features, literal)
        return pd.DataFrame(np.concatenate([*self._score_chunks(rows)]), index, list(self.classes))

    def predict(self, features: Any, *, literal: bool | None = None) -> NDArray[np.str_]:
        """The best class's name for each row of features, or for each input that `embed` takes."""
        best = [scores.argmax(axis=1) for scores in self._score_chunks(self._rows(features, literal)[0])]
        return np.array(self.classes)[np.concatenate(best)]

    def embed(
        self,
        inputs: Any,
        backbone: str | None = None,
        embedder: str = DEFAULT_EMBEDDER,
        *,
        literal: bool | None = None,
    ) -> pd.DataFrame:
        """Features of images, texts or feature files, by the backbone that made the training rows.

        With `literal`, every string is a text and none names a file. That is the default for a model of
        texts, unless the inputs are a path, a string, or a list or tuple.
        """
        training = self._training
        return embedded(inputs, training.problem, training.origin, self._catalog, backbone, embedder, literal)

    def with_classes(
        self, descriptions: Mapping[str, Any] | pd.DataFrame, backbone: str | None = None
    ) -> "Model":
        """A model that also knows these classes, each from a text or from its attribute values."""
        old = self._training
        origin = old.origin.with_backbone(backbone) if backbone else old.origin
        problem, origin = with_new_classes(old.problem, descriptions, origin, self._catalog, old.generalised)
        training = replace(old, problem=problem, origin=origin)
        if Needs.UNSEEN_CLASSES not in training.learner.needs:
            return replace(self, _training=training)
        fitted = training.fit("learns the unseen classes in its fit, so a new class needs another")
        return replace(self, _training=training, _fitted=fitted)

    def save(self, path: PathLike, training_rows: bool = True) -> None:
        """Write one file for `zslbench.load_model`. Its training rows let the model be fitted again."""
        from zslbench.model.saving import save_model

        save_model(self, path, training_rows)

    def _rows(self, inputs: Any, literal: bool | None) -> tuple[Floats, Any]:
        return rows_of(inputs, self._training.problem, self._training.origin, self._catalog, literal)

    def _score_chunks(self, rows: Floats) -> Iterator[Floats]:
        problem, candidates, twins = self._training.problem, self._candidates, self._training.origin.twins
        penalties = (candidates.ids < len(problem.seen)) * self._penalty
        # Only chance, or the penalty, could tell an added class from a candidate with the same description.
        position = {name: n for n, name in enumerate(candidates.names)}
        columns = [position[twins.get(name, name)] for name in candidates.names]
        for part in chunks(len(rows), score_rows(len(candidates))):
            yield (checked_scores(self._fitted, rows[part], candidates) - penalties)[:, columns]

    @property
    def _candidates(self) -> Classes:
        problem = self._training.problem
        return problem.classes if self._training.generalised else problem.unseen


def rows_of(
    inputs: Any, problem: Problem, origin: Origin, catalog: Catalog, literal: bool | None = None
) -> tuple[Floats, Any]:
    """The feature rows of features or of samples, and their index if they have one."""
    inputs, width = unpacked(inputs), problem.features.shape[1]
    if literal or are_samples(inputs, "samples" in origin.provenance):
        table = embedded(inputs, problem, origin, catalog, literal=literal)
        return read_only(table.to_numpy()), table.index
    rows = feature_rows(inputs, width, origin.feature_names)
    return rows, _index_of(inputs, len(rows))


def embedded(
    inputs: Any,
    problem: Problem,
    origin: Origin,
    catalog: Catalog,
    backbone: str | None = None,
    embedder: str = DEFAULT_EMBEDDER,
    literal: bool | None = None,
) -> pd.DataFrame:
    inputs, width = unpacked(inputs), problem.features.shape[1]
    samples = samples_of(inputs)
    if literal is None:
        is_column = not isinstance(inputs, (str, list, tuple))
        has_paths = any(isinstance(sample, os.PathLike) for sample in samples)
        literal = is_column and not has_paths and origin.provenance.get("samples") == "texts"
    given = tuple(os.fspath(each) if isinstance(each, os.PathLike) else each for each in samples)
    request = EmbedRequest(
        given, origin.provenance, width, backbone, problem.device, literal, origin.feature_names
    )
    with blaming(f"The embedder {embedder}"):
        names, rows = catalog.plugin("embedder", embedder).factory(request)
    rows, names = feature_rows(rows, width, origin.feature_names), list(names)
    if len(names) != len(rows):
        raise InputError(f"The embedder {embedder} gave {len(names)} names for {len(rows)} rows.")
    index = _index_of(inputs, len(rows))
    return pd.DataFrame(rows, names if index is None else index)


def _index_of(inputs: Any, count: int) -> Any:
    return inputs.index if isinstance(inputs, (pd.Series, pd.DataFrame)) and len(inputs) == count else None
