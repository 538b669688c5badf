"""What a model holds besides its scorer: enough to fit it again without the dataset or the tuning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from zslbench.api.arrays import Floats, Ints, chunks, digest, score_rows
from zslbench.api.classes import Classes
from zslbench.api.errors import InputError, NotApplicable
from zslbench.api.learner import Fitted, Learner
from zslbench.api.task import Needs
from zslbench.catalog.catalog import Catalog
from zslbench.engine.threads import available_cores, sized_threads
from zslbench.model.examples import Examples
from zslbench.model.route import Route
from zslbench.protocol.confidence import Bools, Confidence, Scale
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


class Calibration(BaseModel, frozen=True):
    """What turns a model's scores into probabilities and answers."""

    confidence: Confidence
    scale: Scale
    new_share: float | None = None  # of the inputs; with None, all classes are equally likely
    abstain: float = 1.0  # the share of in-scope inputs that get an answer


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
        return problem.features[train if self.has_rows else []], problem.labels[train]

    @property
    def has_rows(self) -> bool:
        return bool(len(self.problem.features))

    @property
    def candidates(self) -> Classes:
        return self.problem.classes if self.generalised else self.problem.unseen


@dataclass(frozen=True, eq=False)
class Training(TrainingData):
    """The data together with the tuned entry."""

    learner: Learner
    names: tuple[str, ...]  # of the plugins of its parts
    unlabelled: Floats | None
    penalty: float = 0.0  # subtracted from the seen classes' scores, if there is no calibration
    calibration: Calibration | None = None
    examples: Examples | None = None

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The described candidates, and then the classes that only have examples."""
        return tuple(
            dict.fromkeys([*self.candidates.names, *(self.examples.counts if self.examples else ())])
        )

    @cached_property
    def is_new(self) -> Bools:
        return np.arange(len(self.classes)) >= self.generalised * len(self.problem.seen)

    @property
    def new_share(self) -> float:
        given, even = self.calibration and self.calibration.new_share, float(self.is_new.mean())
        return given if given and 0 < even < 1 else even

    @property
    def prior(self) -> Floats:
        """What `new_share` adds to the logit of each class."""
        share, even = self.new_share, self.is_new.mean()
        return self.is_new * (0.0 if share == even else np.log(share / even * (1 - even) / (1 - share)))

    def fit(self, why: str = "") -> Fitted:
        if not self.has_rows:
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

    def scaled_for(self, fitted: Fitted) -> "Training":
        """With its calibration carried over to another fit."""
        if self.calibration is None:
            return self
        scale = Scale.of(self.learner, fitted, self.problem, self.generalised)
        return replace(self, calibration=self.calibration.model_copy(update={"scale": scale}))

    def calibrated(self, purpose: str) -> Calibration:
        if self.calibration is None:
            raise InputError(
                f"{purpose} needs a model that was calibrated on validation classes. That takes at least 4 "
                "seen classes with 3 rows each, and a file from an earlier release must be fitted again."
            )
        return self.calibration

    @cached_property
    def _columns(self) -> list[int]:
        """An added class takes the scores of a candidate with the same description."""
        position = {name: n for n, name in enumerate(self.candidates.names)}
        return [position[self.origin.twins.get(name, name)] for name in self.candidates.names]

    def logit_chunks(self, fitted: Fitted, rows: Floats) -> Iterator[Floats]:
        """The logits for equally likely classes. Without a calibration, the scores stand in for them."""
        candidates, is_new = self.candidates, self.is_new[: len(self.candidates)]
        for part in (rows[part] for part in chunks(len(rows), score_rows(len(self.classes)))):
            scores = checked_scores(fitted, part, candidates) if candidates else np.empty((len(part), 0))
            if self.calibration is None:
                yield (scores - self.penalty * ~is_new)[:, self._columns]
                continue
            logits = self.calibration.confidence.logits(self.calibration.scale(scores), is_new)[
                :, self._columns
            ]
            if self.examples and self.examples.counts:
                logits = self.examples.logits(part, logits, is_new, self.classes)
            yield logits

    def as_scores(self, logits: Floats) -> Floats:
        """The method's scores, less a penalty for the seen classes. Examples give scores on that scale."""
        if self.calibration is None:
            return logits
        confidence, (level, unit) = self.calibration.confidence, self.calibration.scale
        return (logits + self.prior - self.prior[-1] - confidence.bias) * (unit / confidence.slope) + level

    def scores(self, fitted: Fitted, rows: Floats) -> Floats:
        return np.concatenate([*map(self.as_scores, self.logit_chunks(fitted, rows))])
