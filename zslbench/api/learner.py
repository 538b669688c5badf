"""Fits a method and its wrappers with fixed hyperparameters and seed, and wraps the resulting scorer."""

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from itertools import islice
from operator import or_
from typing import Any, TypeVar

import numpy as np

from zslbench.api.arrays import Floats, Ints, digest, named_rng
from zslbench.api.classes import Classes, Form
from zslbench.api.memo import Memo
from zslbench.api.method import AttributeTerms, Method, Part, PostProcessor, Scorer, declared
from zslbench.api.preprocessing import Preprocessing, Transform
from zslbench.api.randomness import GlobalGenerators
from zslbench.api.task import Needs, Task
from zslbench.api.tensors import as_array, lending

T = TypeVar("T")

MOST_EPOCHS = 1000  # where no validation classes have chosen one


@dataclass(frozen=True, eq=False)
class Fitted:
    """A plugin's scorer together with its preprocessing, so that it takes raw features and classes."""

    scorer: Scorer
    transform: Callable[[Floats], Floats]
    form: Form
    _preprocessing: Preprocessing = "none"
    _memo: Memo | None = None

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        rows = self.transform(features)
        with lending(self._memo, rows):
            return as_array(self.scorer(rows, self._given(classes)))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        """The scorer's sums over attributes, or None if it does not offer them."""
        terms = getattr(self.scorer, "attribute_terms", None)
        found = terms and terms(self.transform(features), self._given(classes))
        return AttributeTerms(*map(as_array, found)) if found else None

    @property
    def diagnostics(self) -> Mapping[str, Any]:
        return getattr(self.scorer, "diagnostics", {})

    def _given(self, classes: Classes) -> Classes:
        return _as_given(classes, self.form, self._preprocessing)


@lru_cache(maxsize=4)  # the same object each time, so that a scorer can keep what it derives from it
def _as_given(classes: Classes, form: Form, preprocessing: Preprocessing) -> Classes:
    return classes.in_form(form)._after(preprocessing)


@dataclass(frozen=True)
class Learner:
    """A method and its wrappers, ready to fit. It is hashable, so it can be part of a memo key."""

    method: Method
    wrappers: tuple[PostProcessor, ...] = ()
    seed: int = 0
    _stops: tuple[int, ...] = ()  # the chosen epoch of each part, or 0

    def __post_init__(self) -> None:
        stops = list(self._stops[: len(self.parts)])
        while stops and not stops[-1]:
            stops.pop()
        object.__setattr__(self, "_stops", tuple(stops))

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.method, *self.wrappers)

    @property
    def base(self) -> "Learner":
        """This learner without its outermost wrapper."""
        return replace(self, wrappers=self.wrappers[:-1])

    @property
    def needs(self) -> Needs:
        return reduce(or_, (part.needs for part in self.parts), Needs.NOTHING)

    @property
    def stochastic(self) -> bool:
        return any(part.stochastic for part in self.parts)

    def fit(self, task: Task, rng: np.random.Generator | None = None) -> Fitted:
        """Fit, or return the cached fit. `rng` is ignored, so wrapped and unwrapped runs share one seed."""
        task = task.limited_to(self.needs).in_form("unit")
        learner = self if self.stochastic else replace(self, seed=0)
        return task.memo(learner, partial(learner._fit, task))

    @property
    def _stop(self) -> int:
        return self._stops[-1] if len(self._stops) == len(self.parts) else 0

    @property
    def _chooses_epoch(self) -> bool:
        """Whether the outermost part yields a scorer per epoch, and none is chosen yet."""
        part = self.wrappers[-1] if self.wrappers else self.method
        yields = inspect.isgeneratorfunction(inspect.unwrap(part.fit))
        return not self._stop and (yields or declared(part, "iterative", bool) is True)

    @property
    def _epochs_per_validation(self) -> int:
        return declared(self.parts[-1], "epochs_per_validation", int) or 1

    def _fit(self, task: Task) -> Fitted:
        return deque(islice(self._epochs(task), self._stop or MOST_EPOCHS), maxlen=1)[0]

    def _epochs(self, task: Task) -> Iterator[Fitted]:
        """Yield the model after each epoch, or just once. Each is valid until the next is requested."""
        task, name = task.limited_to(self.needs).in_form("unit"), self.method.preprocess
        if task._batches is not None:
            yield from self._epochs_by_batch(task, task._batches)
            return
        origin = ("fit", self.seed, len(self.wrappers))
        generators = GlobalGenerators(int(digest(*origin)[:8], 16), task.device)
        given = task if self.wrappers else task.preprocessed(name).in_form(self.method.attributes)
        shared = [
            given._rows.source,
            *([given.seen.vectors] if given.seen and given.seen.has_vectors else []),
        ]

        @contextmanager
        def training() -> Iterator[None]:
            with generators.installed(), lending(task._memo, *shared):
                yield

        with training():
            rng = named_rng(*origin)
            fit: Any = partial(self.wrappers[-1].fit, self.base) if self.wrappers else self.method.fit
            made = fit(given, rng)
            if not (is_training := isinstance(made, Iterator) and not callable(made)):
                made = iter([made])
            elif not (self._stop or self._chooses_epoch):
                raise TypeError("fit returned a generator: write `yield from` in place of `return`")
            scorer = next(made, None)
        yield self._behind_preprocessing(scorer, task)
        while is_training:
            with training():
                scorer = next(made, made)
            if scorer is made:
                return
            yield self._behind_preprocessing(scorer, task)

    def _epochs_by_batch(self, task: Task, batches: Ints) -> Iterator[Fitted]:
        """Fit on each batch of unlabelled rows alone. A row is then scored by the fit that saw it."""
        numbers = np.unique(batches, return_inverse=True)[1].tolist()
        batch_of = {row.tobytes(): number for row, number in zip(task.unlabelled, numbers, strict=True)}

        def score(fits: Sequence[Fitted], features: Floats, classes: Classes) -> Floats:
            owners = np.array([batch_of.get(row.tobytes(), 0) for row in features])
            scores = np.empty((len(features), len(classes)))
            for owner in np.unique(owners):
                scores[owners == owner] = fits[owner](features[owners == owner], classes)
            return scores

        for fits in zip(*map(self._epochs, task._each_batch()), strict=False):
            yield Fitted(partial(score, fits), Transform(), "unit")

    def _behind_preprocessing(self, scorer: object, task: Task) -> Fitted:
        if not callable(scorer):
            raise TypeError(
                f"fit must return or yield a function of (features, classes), not {type(scorer).__name__}"
            )
        name: Preprocessing = "none" if self.wrappers else self.method.preprocess
        form: Form = "unit" if self.wrappers else self.method.attributes
        transform: Callable[[Floats], Floats] = Transform()
        if name != "none":
            transform = partial(_reusing, task.transform(name), task._memo, digest(task._rows_token, name))
        return Fitted(scorer, transform, form, name, task._memo)


def every(stride: int, epochs: Iterable[T], also: int = 0) -> Iterator[tuple[int, T]]:
    """The epochs whose number is a multiple of `stride` or is `also`, and the last, numbered from 1."""
    skipped = []
    for number, epoch in enumerate(epochs, 1):
        skipped = [(number, epoch)] if number % stride and number != also else []
        if not skipped:
            yield number, epoch
    yield from skipped


def _reusing(transform: Transform, memo: Memo, token: str, features: Floats) -> Floats:
    """Every setting scores the same validation rows, so the memo's own arrays are transformed once."""
    if features.flags.writeable or not memo.holds(features):
        return transform(features)
    # The value keeps the array alive, so no other can take its id.
    return memo.get((token, id(features)), lambda: (features, transform(features)))[1]
