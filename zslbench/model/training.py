"""What a model holds besides its scorer: enough to fit it again without the dataset or the tuning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel

from zslbench.api.arrays import Floats, Ints, chunks, digest, score_rows
from zslbench.api.classes import Classes
from zslbench.api.errors import InputError, NotApplicable
from zslbench.api.learner import Fitted, Learner
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog
from zslbench.engine.threads import available_cores, sized_threads
from zslbench.model.route import Route
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import checked_scores


class Origin(BaseModel, frozen=True):
    """How the training data was made, so that new samples and classes can be treated the same way."""

    entry: str
    dataset: str
    provenance: dict[str, str]
    text_tower: str
    aux: str
    has_descriptions: bool
    threshold: float  # above which an attribute is 1 in binary form
    # The first release's files have none of these.
    feature_names: tuple[str, ...] = ()
    route: Route | None = None
    twins: dict[str, str] = {}  # by each added class that has one, the candidate with the same description

    def with_backbone(self, folder: str) -> "Origin":
        """A copy that finds the backbone in `folder`."""
        if not (old := self.provenance.get("backbone")):
            return self
        if route := self.route:
            folders = {part: folder if path == old else path for part, path in route.folders.items()}
            route = route.model_copy(update={"folders": folders})
        return self.model_copy(update={"text_tower": self.text_tower.replace(old, folder, 1), "route": route})


@dataclass(frozen=True, eq=False)
class TrainingData:
    """A model's rows and classes, with what it takes to embed more samples and to add classes."""

    problem: Problem  # its features have no rows if the model was saved without them
    origin: Origin
    generalised: bool
    catalog: Catalog

    def rows_and_labels(self) -> tuple[Floats, Ints]:
        """The training rows and their labels. A model that was loaded without rows still has the labels."""
        problem, train = self.problem, self.problem.split.train
        return problem.features[train if len(problem.features) else []], problem.labels[train]

    @property
    def candidates(self) -> Classes:
        return self.problem.classes if self.generalised else self.problem.unseen


@dataclass(frozen=True, eq=False)
class Training(TrainingData):
    """The data together with the tuned entry."""

    learner: Learner
    names: tuple[str, ...]  # of the plugins of its parts
    unlabelled: Floats | None
    penalty: float = 0.0  # subtracted from the seen classes' scores

    def fit(self, why: str = "") -> Fitted:
        if not len(self.problem.features):
            raise InputError(
                f"{self.origin.entry} {why} fit, but the model was saved without its training rows."
            )
        task, rows = self.problem.task(Needs.UNSEEN_CLASSES), self.unlabelled
        if rows is not None:
            token = digest(rows)
            task = replace(task, _unlabelled=rows, _unlabelled_token=token, generalised=self.generalised)
        try:
            with sized_threads(self.problem.features.size, available_cores()):
                return self.learner.fit(task)
        except NotApplicable as reason:
            raise InputError(f"{self.origin.entry} does not apply: {reason}.") from reason

    def score_chunks(self, fitted: Fitted, rows: Floats) -> Iterator[Floats]:
        candidates = self.candidates
        penalties = np.where(candidates.ids < len(self.problem.seen), self.penalty, 0.0)
        # Only chance, or the penalty, could tell an added class from a candidate with the same description.
        position = {name: n for n, name in enumerate(candidates.names)}
        columns = [position[self.origin.twins.get(name, name)] for name in candidates.names]
        for part in chunks(len(rows), score_rows(len(candidates))):
            yield (checked_scores(fitted, rows[part], candidates) - penalties)[:, columns]

    def scores(self, fitted: Fitted, rows: Floats) -> Floats:
        return np.concatenate([*self.score_chunks(fitted, rows)])
