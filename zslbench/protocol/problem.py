"""A problem: one split with its class information. It makes tasks, which never hold test labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from zslbench.api.arrays import Floats, Ints, digest, named_rng, read_only
from zslbench.api.auxiliary import ClassGraph, ClassInformation
from zslbench.api.classes import Classes, Form, scaled_forms
from zslbench.api.dataset import Dataset, Split
from zslbench.api.limits import check_size
from zslbench.api.memo import Memo
from zslbench.api.rows import Rows
from zslbench.api.task import Needs, Task
from zslbench.identity.information import Identity
from zslbench.identity.keys import split_key
from zslbench.protocol.splits import sorted_by_name
from zslbench.protocol.twins import Twins


@dataclass(frozen=True, eq=False)
class Problem:
    """The final evaluation of a split, or one of its validation folds."""

    features: Floats
    labels: Ints
    class_names: tuple[str, ...]
    information: ClassInformation
    split: Split
    data_token: str  # identifies `features` and `labels`
    device: str = "cpu"
    memo: Memo = field(default_factory=Memo)
    targets: Ints | None = None  # the unseen labels, where some or all of them have no test rows
    calibrate: bool = False  # whether to choose a seen-class penalty even with no seen test rows

    @classmethod
    def of(
        cls, dataset: Dataset, split: Split, information: ClassInformation, device: str, memo: Memo
    ) -> "Problem":
        names = tuple(dataset.class_names)
        return cls(
            dataset.features, dataset.labels, names, information, split, dataset.fingerprint, device, memo
        )

    @cached_property
    def seen_labels(self) -> Ints:
        return sorted_by_name(self.labels[self.split.train], self.class_names)

    @cached_property
    def unseen_labels(self) -> Ints:
        labels = self.labels[self.split.test_unseen] if self.targets is None else self.targets
        return sorted_by_name(labels, self.class_names)

    @cached_property
    def class_labels(self) -> Ints:
        """The dataset's label of each class id: the seen classes, then the unseen."""
        return np.concatenate([self.seen_labels, self.unseen_labels])

    @cached_property
    def classes(self) -> Classes:
        """Seen and unseen classes together: the candidates in generalised zero-shot."""
        labels, information = self.class_labels, self.information
        ids, names = read_only(np.arange(len(labels))), tuple(self.class_names[label] for label in labels)
        if isinstance(information, ClassGraph):
            return Classes(ids, names, (), {}, information.values[np.ix_(labels, labels)])
        raw = information.values[labels]
        forms: dict[Form, Floats] = {"raw": raw, "binary": information.binary[labels], **scaled_forms(raw)}
        is_joint = information.joint and raw.shape[1] == self.features.shape[1]
        return Classes(ids, names, tuple(information.columns), forms, _joint=is_joint)

    @cached_property
    def seen(self) -> Classes:
        count = len(self.seen_labels)
        seen = self.classes[:count]
        return seen if seen._graph is None else replace(seen, _graph=seen._graph[:, :count].copy())

    @cached_property
    def unseen(self) -> Classes:
        """The unseen classes. Their vectors are views of those in `classes`, to save memory."""
        count = len(self.seen_labels)
        unseen = replace(self.classes, _forms={})[count:]
        return replace(unseen, _forms={form: values[count:] for form, values in self.classes._forms.items()})

    def twins(self, form: Form = "unit") -> Twins:
        """Which of `classes` have the same vector, for a method that takes this form."""
        return Twins.of(self.information, form)[self.class_labels]

    @cached_property
    def twin_warnings(self) -> list[str]:
        return self.twins().warnings([self.class_names[label] for label in self.class_labels])

    def fingerprint(self, information: Identity) -> str:
        return split_key(self.data_token, information, self.split, self.targets)

    def left_out(self) -> dict[str, list[str]]:
        """For accuracy and for S, the classes that the figure omits because they have no test row."""
        tested, covered = self.labels[self.split.test_seen], np.r_[self.split.train, self.split.test_unseen]
        absent = {
            "accuracy": np.setdiff1d(np.arange(len(self.class_names)), self.labels[covered]),
            "S": np.setdiff1d(self.seen_labels, tested) if len(tested) else tested,
        }
        names = {figure: sorted(self.class_names[label] for label in own) for figure, own in absent.items()}
        return {figure: own for figure, own in names.items() if own}

    def test_rows(self, generalised: bool = False) -> Ints:
        """The test rows' numbers, shuffled so that a row's position says nothing about its class."""
        split = self.split
        rows = np.union1d(split.test_unseen, split.test_seen) if generalised else split.test_unseen
        return named_rng("test order").permutation(rows)

    def class_ids(self, rows: Ints) -> Ints:
        """The true class of each row, as an id in `classes`."""
        ids = np.full(len(self.class_names), -1)
        ids[self.class_labels] = self.classes.ids
        return ids[self.labels[rows]]

    def truth(self, generalised: bool = False) -> Ints:
        """The class id of each of `test_rows`."""
        return self.class_ids(self.test_rows(generalised))

    def rows(self, rows: Ints) -> Floats:
        """A read-only copy of these feature rows, shared while the memo has room."""

        def copy() -> Floats:
            check_size("A copy of the split's rows", len(rows), self.features.shape[1])
            return self.features.take(rows, axis=0)

        return self.memo.get((self.data_token, digest(rows)), copy)

    def task(self, needs: Needs = Needs.NOTHING, generalised: bool = False) -> Task:
        """The task for a learner with these needs."""
        train = self.split.train
        test = self.test_rows(generalised) if Needs.TEST_ROWS in needs else None
        return Task(
            labels=read_only(self.class_ids(train)),
            seen=self.seen,
            device=self.device,
            generalised=generalised and test is not None,
            _rows=Rows(read_only(self.rows(train))),
            _unseen=self.unseen if Needs.UNSEEN_CLASSES in needs else None,
            _unlabelled=None if test is None else read_only(self.rows(test)),
            _memo=self.memo,
            _rows_token=digest(self.data_token, train),
            _unlabelled_token="" if test is None else digest(test),
        )
