"""`zslbench.Model`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zslbench.api.arrays import Floats, chunks, score_rows
from zslbench.api.classes import Classes
from zslbench.api.embedding import EmbedRequest
from zslbench.api.errors import InputError
from zslbench.api.learner import Fitted
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog, PathLike, blaming
from zslbench.engine.cases import listed
from zslbench.library.model.new_classes import with_new_classes
from zslbench.library.model.training import Origin, Training, feature_rows
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import checked_scores

if TYPE_CHECKING:
    from pandas import DataFrame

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

    def scores(self, features: ArrayLike) -> "DataFrame":
        """A row per sample and a column per class; higher is better."""
        import pandas as pd

        index = features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(np.concatenate([*self._score_chunks(features)]), index, list(self.classes))

    def predict(self, features: ArrayLike) -> NDArray[np.str_]:
        """The best class's name for each sample."""
        best = [scores.argmax(axis=1) for scores in self._score_chunks(features)]
        return np.array(self.classes)[np.concatenate(best)]

    def embed(
        self,
        inputs: PathLike | Sequence[PathLike],
        backbone: str | None = None,
        embedder: str = DEFAULT_EMBEDDER,
    ) -> "DataFrame":
        """Features of images, texts or feature files, by the backbone that made the training rows."""
        training = self._training
        return embedded(inputs, training.problem, training.origin, self._catalog, backbone, embedder)

    def with_classes(self, descriptions: "Mapping[str, Any] | DataFrame") -> "Model":
        """A model that also knows these classes, each from a text or from its attribute values."""
        old = self._training
        training = replace(
            old, problem=with_new_classes(old.problem, descriptions, old.origin, self._catalog)
        )
        if Needs.UNSEEN_CLASSES not in training.learner.needs:
            return replace(self, _training=training)
        fitted = training.fit("learns the unseen classes in its fit, so a new class needs another")
        return replace(self, _training=training, _fitted=fitted)

    def save(self, path: PathLike, training_rows: bool = True) -> None:
        """Write one file for `zslbench.load_model`. Its training rows let the model be fitted again."""
        from zslbench.library.model.saving import save_model

        save_model(self, path, training_rows)

    def _score_chunks(self, features: ArrayLike) -> Iterator[Floats]:
        problem, candidates = self._training.problem, self._candidates
        rows = feature_rows(features, problem.features.shape[1])
        penalties = (candidates.ids < len(problem.seen)) * self._penalty
        for part in chunks(len(rows), score_rows(len(candidates))):
            yield checked_scores(self._fitted, rows[part], candidates) - penalties

    @property
    def _candidates(self) -> Classes:
        problem = self._training.problem
        return problem.classes if self._training.generalised else problem.unseen


def embedded(
    inputs: Any,
    problem: Problem,
    origin: Origin,
    catalog: Catalog,
    backbone: str | None = None,
    embedder: str = DEFAULT_EMBEDDER,
) -> "DataFrame":
    import pandas as pd

    width, given = problem.features.shape[1], tuple(map(str, listed(inputs)))
    if not given:
        raise InputError("Give at least one image, text or feature file.")
    request = EmbedRequest(given, origin.provenance, width, backbone, problem.device)
    with blaming(f"The embedder {embedder}"):
        names, rows = catalog.plugin("embedder", embedder).factory(request)
    return pd.DataFrame(feature_rows(rows, width), list(names))
