"""A task: all that a method sees while it learns. It has no field for test labels."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import TypeVar

import numpy as np

from zslbench.api.arrays import Floats, Ints, class_sums, digest, is_thin
from zslbench.api.classes import Classes, Form
from zslbench.api.limits import check_size
from zslbench.api.memo import Memo
from zslbench.api.preprocessing import Preprocessing, Transform, fit_transform
from zslbench.api.rows import Rows

T = TypeVar("T")


class Needs(Flag):
    """What a plugin asks to see while it learns, beyond the seen classes. The board shows it."""

    NOTHING = 0
    UNSEEN_CLASSES = auto()
    TEST_ROWS = auto()
    TRANSDUCTIVE = UNSEEN_CLASSES | TEST_ROWS


@dataclass(frozen=True, eq=False)
class Task:
    """Training rows and class information, all read-only. The harness makes tasks; plugins derive them."""

    labels: Ints  # positions in `seen`
    seen: Classes
    device: str  # "cpu" or "cuda"
    generalised: bool  # whether `unlabelled` mixes seen classes' rows with the unseen classes'
    _rows: Rows
    _unseen: Classes | None
    _unlabelled: Floats | None
    _memo: Memo
    _rows_token: str
    _unlabelled_token: str

    @property
    def features(self) -> Floats:
        """float32, a row per training sample."""
        return self._rows.whole

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self._rows.source.shape[1])

    @property
    def is_thin(self) -> bool:
        """Whether there are fewer than half as many training rows as features."""
        return is_thin(len(self.labels), self.width)

    @property
    def unseen(self) -> Classes:
        """The classes to be recognised."""
        if self._unseen is None:
            raise AttributeError("To read task.unseen, declare `needs = Needs.UNSEEN_CLASSES` in the plugin.")
        return self._unseen

    @property
    def unlabelled(self) -> Floats:
        """The test rows, shuffled, and preprocessed like `features`."""
        if self._unlabelled is None:
            raise AttributeError(
                "To read task.unlabelled, declare `needs = Needs.TRANSDUCTIVE` in the plugin."
            )
        return self._unlabelled

    @property
    def candidates(self) -> Classes:
        """The classes that a row of `unlabelled` may belong to, in the order of their ids."""
        return self.seen._followed_by(self.unseen) if self.generalised else self.unseen

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, cached under `key` and shared by all settings, seeds and plugins with an equal task.

        The key must hold everything else that the value depends on, such as settings and seeds.
        """
        unseen = None if self._unseen is None else self._unseen.token
        return self.feature_memo((self.seen.token, unseen, self._unlabelled_token, key), compute)

    def feature_memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Like `memo`, for what depends on `features` and `labels` alone; attribute subsets share it too."""
        return self._memo.get((self._rows_token, self.device, key), compute)

    def gram(self) -> Floats:
        """XᵀX in float64."""
        return self.feature_memo("gram", lambda: self._rows.gram(self.labels, self._memo))

    def spectrum(self) -> tuple[Floats, Floats]:
        """Eigenvalues (ascending, not negative) and eigenvectors (columns) of XᵀX."""

        def decompose() -> tuple[Floats, Floats]:
            check_size("The eigenvectors of features × features", self.width, self.width, 48)
            values, vectors = np.linalg.eigh(self.gram())
            return np.maximum(values, 0), vectors

        return self.feature_memo("spectrum", decompose)

    def class_counts(self) -> Ints:
        """Training rows per seen class."""
        return np.bincount(self.labels, minlength=len(self.seen))

    def class_sums(self) -> Floats:
        """YᵀX in float64, a row per seen class."""
        return self.feature_memo(
            "class sums", lambda: class_sums(self._rows.blocks(), self.labels, len(self.seen), self.width)
        )

    def class_means(self) -> Floats:
        """The mean feature row of each seen class."""
        return self.class_sums() / self.class_counts()[:, None]

    def transform(self, name: Preprocessing) -> Transform:
        """The preprocessing fitted on this task's rows, as a function for any rows."""
        return self.feature_memo(("transform", name), lambda: fit_transform(name, self.features, self.labels))

    def preprocessed(self, name: Preprocessing) -> "Task":
        """This task with `transform(name)` applied to its rows."""
        if name == "none":
            return self
        transform, unlabelled = self.transform(name), None
        if self._unlabelled is not None:
            key = ("unlabelled", name, self._unlabelled_token)
            unlabelled = self.feature_memo(key, lambda: transform(self.unlabelled))
        rows = Rows(self.features, transform, self._rows.shifted or transform.shift is not None)
        if self.features.nbytes <= self._memo.limit_bytes / 4:  # a larger copy waits until it is read
            rows = Rows(self.feature_memo(("features", name), lambda: rows.whole), shifted=rows.shifted)
        task = self._with_classes(lambda classes: classes._after(name))
        return replace(task, _rows=rows, _unlabelled=unlabelled, _rows_token=digest(self._rows_token, name))

    def with_columns(self, columns: Ints) -> "Task":
        """This task described by some attributes only."""
        return self._with_classes(lambda classes: classes.with_columns(columns))

    def in_form(self, form: Form) -> "Task":
        """This task with its class vectors in that form."""
        return self._with_classes(lambda classes: classes.in_form(form))

    def limited_to(self, needs: Needs) -> "Task":
        """This task without what `needs` does not ask for."""
        task = self if Needs.UNSEEN_CLASSES in needs else replace(self, _unseen=None)
        if Needs.TEST_ROWS in needs:
            return task
        return replace(task, _unlabelled=None, _unlabelled_token="", generalised=False)

    def _with_classes(self, change: Callable[[Classes], Classes]) -> "Task":
        unseen = None if self._unseen is None else change(self._unseen)
        return replace(self, seen=change(self.seen), _unseen=unseen)
