"""A model's answers: the best class or "none", the probabilities, and the prediction sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from zslbench.api.arrays import Floats, Ints, read_only
from zslbench.api.errors import InputError, log
from zslbench.api.learner import Fitted
from zslbench.model.training import Training
from zslbench.protocol.confidence import Bools


@dataclass(frozen=True)
class Answers:
    """For some rows. `values` are logits for equally likely classes, or scores if there is no calibration."""

    training: Training
    values: Floats
    abstain: float

    @cached_property
    def _with_prior(self) -> Floats:
        return self.values + self.training.prior

    @property
    def best(self) -> Ints:
        return self._with_prior.argmax(axis=1)

    @property
    def order(self) -> Ints:
        return np.argsort(-self._with_prior, axis=1, kind="stable")

    @property
    def probabilities(self) -> Floats:
        self.training.calibrated("A probability")
        return np.asarray(scipy.special.softmax(self._with_prior, axis=1))

    @property
    def is_refused(self) -> Bools:
        if self.abstain == 1:
            return np.zeros(len(self.values), bool)
        confidence = self.training.calibrated("Abstaining").confidence
        return confidence.scope(self.values) < confidence.least_scope(self.abstain, self.training.new_share)

    def plausible(self, coverage: float) -> list[Ints]:
        """Each row's prediction set, best first. It has the best class, unless the row is refused."""
        confidence = self.training.calibrated("A prediction set").confidence
        inside = confidence.plausible(self.values, self.training.is_new, _share("The coverage", coverage))
        inside[np.arange(len(inside)), self.best] = True
        inside[self.is_refused] = False
        return [order[own[order]] for order, own in zip(self.order, inside, strict=True)]


def answers(training: Training, fitted: Fitted, rows: Floats, abstain: float | None) -> Iterator[Answers]:
    calibration = training.calibration
    abstain = (calibration.abstain if calibration else 1) if abstain is None else _kept_share(abstain)
    return (Answers(training, values, abstain) for values in training.logit_chunks(fitted, rows))


def listed_classes(
    training: Training, fitted: Fitted, rows: Floats, top: int, coverage: float | None
) -> Iterator[list[dict[str, Any]]]:
    """Each row's `top` classes or its prediction set, with scores and probabilities. Or else "none" alone."""
    for part in answers(training, fitted, read_only(rows), None):
        figures = {"score": training.as_scores(part.values)}
        figures |= {"probability": part.probabilities} if training.calibration else {}
        chosen = part.order[:, :top] if coverage is None else part.plausible(coverage)
        for row, (columns, is_refused) in enumerate(zip(chosen, part.is_refused, strict=True)):
            found = [
                {"class": training.classes[n]} | {name: float(own[row, n]) for name, own in figures.items()}
                for n in columns
            ]
            yield [{"class": none_for(training.classes)} | dict.fromkeys(figures)] if is_refused else found


def none_for(classes: Sequence[str]) -> str:
    """The answer for an input that is out of scope. It gets brackets if a class has that name."""
    answer = "none"
    while answer in classes:
        answer = f"({answer})"
    return answer


def checked_options(new_share: float | None, abstain: float | None, generalised: bool) -> dict[str, float]:
    options = {} if abstain is None else {"abstain": _kept_share(abstain)}
    if new_share is None:
        return options
    if not generalised:
        raise InputError("A share of new classes needs seen ones too, so fit the model with --generalised.")
    if not 0 < new_share < 1:
        raise InputError(f"The share of new classes must lie between 0 and 1, such as 0.1, not {new_share}.")
    return options | {"new_share": float(new_share)}


def with_options(training: Training, options: dict[str, float]) -> Training:
    if not options:
        return training
    calibration = training.calibrated("Abstaining" if "abstain" in options else "A share of new classes")
    return replace(training, calibration=calibration.model_copy(update=options))


def _kept_share(abstain: float) -> float:
    if _share("The rate for abstaining is the share of in-scope inputs to answer. It", abstain) < 0.5:
        log.warning(
            "A rate of %g answers only that share of in-scope inputs. Did you mean %g?", abstain, 1 - abstain
        )
    return float(abstain)


def _share(what: str, value: float) -> float:
    if not 0 < value <= 1:
        raise InputError(f"{what} must be above 0 and at most 1, such as 0.95, not {value}.")
    return value
