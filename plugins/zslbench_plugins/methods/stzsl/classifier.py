"""What STZSL learns: the transferred samples, and the classifiers that were trained on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from zslbench.api import Classes, Floats, Ints, NotApplicable
from zslbench_plugins.methods.stzsl.robust_svm import Bools
from zslbench_plugins.methods.stzsl.transferability import Outputs


class Picks(NamedTuple):
    """Transferred samples, a row per unseen class. Test rows are numbered after the source samples."""

    rows: Ints
    transferability: Floats

    def pseudo_labelled(self, source: Floats, targets: Floats) -> tuple[Floats, Bools, Floats]:
        """The distinct transferred rows, whether each is a positive of each class, and if so its p."""
        distinct, positions = np.unique(self.rows, return_inverse=True)
        p = np.full((len(distinct), len(self.rows)), -1.0)
        p[positions.reshape(self.rows.shape), np.arange(len(self.rows))[:, None]] = self.transferability
        borrowed = distinct < len(source)
        return np.vstack([source[distinct[borrowed]], targets[distinct[~borrowed] - len(source)]]), p >= 0, p


@dataclass(frozen=True, eq=False)
class Classifier:
    """The one-step classifiers (Eq. 16). A class is looked up by its id; its descriptor is not read."""

    ids: Ints  # of the unseen classes
    outputs: Outputs
    train_seen: Callable[[], Outputs]  # called only if a seen class is a candidate
    picks: Picks
    source_rows: int
    c: float
    median_theta: float
    changes: tuple[float, ...] = ()  # the share of estimated labels that each round changed

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        scores, known = self.outputs(features), self.ids
        if not np.isin(classes.ids, known).all():
            seen = self.seen_outputs(features)
            scores, known = np.hstack([scores, seen]), np.concatenate([known, np.arange(seen.shape[1])])
        matches = classes.ids[:, None] == known
        if not matches.any(axis=1).all():
            raise NotApplicable("scores only the classes that it was trained for")
        return scores[:, matches.argmax(axis=1)]

    @cached_property
    def seen_outputs(self) -> Outputs:
        return self.train_seen()

    @property
    def borrowed(self) -> list[Ints]:
        """The source samples that were transferred to each unseen class."""
        return [rows[rows < self.source_rows] for rows in self.picks.rows]

    @property
    def diagnostics(self) -> dict[str, Any]:
        borrowed = np.concatenate(self.borrowed)
        m_s = round(len(borrowed) / len(self.ids))
        found: dict[str, Any] = {"m_s": m_s, "distinct source samples": len(np.unique(borrowed))}
        found |= {"C": self.c, "median θ": round(self.median_theta, 3)}
        if self.changes:
            found |= {"m_t": self.picks.rows.shape[1] - m_s, "labels changed by round": list(self.changes)}
        return found
