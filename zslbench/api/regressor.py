"""A scikit-learn regressor or pipeline as a method: it predicts class vectors from features."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from zslbench.api.arrays import Floats, unit_rows
from zslbench.api.classes import Classes
from zslbench.api.errors import InputError, find_name
from zslbench.api.method import Method, Scorer
from zslbench.api.task import Task

_Value: TypeAlias = bool | int | float | str | tuple[Any, ...] | None


@dataclass(frozen=True, kw_only=True)
class Regression(Method):
    """Regresses class vectors on features, and scores a class by its cosine with the prediction."""

    estimator: ClassVar[Any]
    tuned: ClassVar[list[str]]  # the estimator's parameters that are settings

    def chosen(self) -> Any:
        """An unfitted estimator with these settings."""
        from sklearn.base import clone

        return clone(self.estimator).set_params(**{name: getattr(self, name) for name in self.tuned})

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        from sklearn.multioutput import MultiOutputRegressor

        model, targets = self.chosen(), task.seen.vectors[task.labels]
        try:
            model.fit(task.features, targets)
        except ValueError as error:
            if "1d array" not in str(error):
                raise
            model = MultiOutputRegressor(model).fit(task.features, targets)

        def score(features: Floats, classes: Classes) -> Floats:
            predicted = model.predict(features).reshape(len(features), -1)
            return unit_rows(predicted) @ unit_rows(classes.vectors).T

        return score


def is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, Method)


def regressor(estimator: Any, space: Mapping[str, Any] | None = None) -> type[Method]:
    """The method for this estimator. `space` has values or ranges for parameters such as `ridge__alpha`."""
    from pydantic import BeforeValidator
    from sklearn.base import clone, is_classifier

    estimator = estimator() if isinstance(estimator, type) else clone(estimator)
    if is_classifier(estimator) or not hasattr(estimator, "predict"):
        raise InputError(
            f"{type(estimator).__name__} is no regressor. A method must predict class vectors, since a "
            "classifier knows the seen classes only."
        )
    parameters, space = estimator.get_params(), dict(space or {})
    names = [find_name("parameter", name, parameters) for name in space if not hasattr(Method, name)]
    kind = Annotated[_Value, BeforeValidator(_as_typed)]
    settings = [(name, kind, field(default=_plain(parameters[name]))) for name in names]
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    facts = {"estimator": estimator, "space": space, "tuned": names}
    return make_dataclass(type(last).__name__, settings, bases=(Regression,), namespace=facts, frozen=True)


def label_of(method: type[Regression]) -> str:
    """A label that shows the parameters, such as `StandardScaler() > Ridge(alpha=10) over ridge__alpha`."""
    steps = [step for _, step in getattr(method.estimator, "steps", [("", method.estimator)])]
    tuned = f" over {', '.join(map(str, method.space))}" if method.space else ""
    return " ".join(" > ".join(map(repr, steps)).split()) + tuned


def _as_typed(value: Any) -> Any:
    """scikit-learn declares no types, so text that spells a number, a truth value or None is taken as one."""
    try:
        return json.loads(value.lower().replace("none", "null")) if isinstance(value, str) else value
    except ValueError:
        return value


def _plain(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
