"""Studies for `zslbench analyze`. They see test labels, so nothing they find becomes a record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from zslbench.api.arrays import Floats, Ints
from zslbench.api.learner import Learner
from zslbench.api.method import Scorer
from zslbench.api.task import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True)
class Finding:
    """A table, with a note on how to read it, and optionally a function that plots it on a blank figure."""

    title: str
    table: "DataFrame"
    note: str = ""
    draw: Callable[["Figure"], None] | None = None


class Lab(Protocol):
    """What a study is given: one split of one dataset, with its test labels."""

    @property
    def entries(self) -> Sequence[str]:
        """The user's `--method` entries, or else the study's own from the registry."""

    @property
    def task(self) -> Task:
        """The final task, with the unseen classes, and their test rows as `task.unlabelled`."""

    @property
    def test_labels(self) -> Ints:
        """For each row of `task.unlabelled`, its position in `task.unseen`."""

    def tuned(self, entry: str) -> Learner:
        """The entry with the settings that the validation classes chose, as in `zslbench compare`."""

    def vary(self, learner: Learner, setting: str, value: Any) -> Learner:
        """The learner with one setting changed; `ias.keep` names a wrapper's."""

    def scores(self, scorer: Scorer) -> Floats:
        """Scores of the test rows for the unseen classes."""

    def accuracy(self, scorer: Scorer) -> float:
        """Mean per-class top-1 on the test rows, in percent."""

    def sweep(self, setting: str, values: Sequence[Any]) -> Finding:
        """Validation and test accuracy of each of `entries` as one setting varies and the rest stay tuned."""


Study: TypeAlias = Callable[[Lab], Iterable[Finding]]
