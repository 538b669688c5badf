"""A problem: one split with its class information. It makes tasks, which never hold test labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from zslbench.api.arrays import Floats, Ints, digest, named_rng, read_only, unit_rows
from zslbench.api.auxiliary import ClassGraph, ClassInformation
from zslbench.api.classes import Classes, Form, scaled_forms
from zslbench.api.dataset import Dataset, Split
from zslbench.api.errors import NotApplicable
from zslbench.api.limits import check_size
from zslbench.api.memo import Memo
from zslbench.api.rows import Rows
from zslbench.api.task import Needs, Task
from zslbench.identity.information import Identity
from zslbench.identity.keys import split_key
from zslbench.protocol.batches import Batching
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
    fewest_validating: int = 2  # classes in a seeded fold
    examples: Ints | None = None  # the labelled rows of the unseen classes, if the split has `shots`
    shots: int = 0
    spare: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # unused rows, which give examples
    batching: Batching | None = None
    by_base_and_new: bool = False  # whether seen test rows are scored among the seen classes alone
    sample_tables: Mapping[str, Floats] = field(default_factory=dict)
    texts: Sequence[Sequence[str]] = ()  # of each class, as `Identified` has them
    text_vectors: Sequence[Floats] = ()

    @classmethod
    def of(
        cls, dataset: Dataset, split: Split, information: ClassInformation, device: str, memo: Memo
    ) -> "Problem":
        names, tables, token = tuple(dataset.class_names), dataset.sample_tables, dataset.fingerprint
        if tables:
            token = digest(token, *(each for name in sorted(tables) for each in (name, tables[name])))
        data = (dataset.features, dataset.labels, names, information)
        return cls(*data, split, token, device, memo, sample_tables=tables)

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
        texts = tuple(tuple(self.texts[label]) for label in labels) if self.texts else None
        if isinstance(information, ClassGraph):
            return Classes(ids, names, (), {}, information.values[np.ix_(labels, labels)], _texts=texts)
        raw = information.values[labels]
        forms: dict[Form, Floats] = {"raw": raw, "binary": information.binary[labels], **scaled_forms(raw)}
        is_joint = information.joint and raw.shape[1] == self.features.shape[1]
        classes = Classes(ids, names, tuple(information.columns), forms, _joint=is_joint, _texts=texts)
        if not self.text_vectors:
            return classes
        of_texts = (unit_rows(np.asarray(self.text_vectors[label], float)) for label in labels)
        return replace(classes, _text_vectors=tuple(map(read_only, of_texts)))

    @cached_property
    def seen(self) -> Classes:
        count = len(self.seen_labels)
        seen = replace(self.classes[:count], _is_absent=not count)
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
        rules = [] if self.examples is None else ["shots", self.shots, self.examples]
        rules += ["batches", *self.batching] if self.batching else []
        rules += ["base and new"] if self.by_base_and_new else []
        return split_key(self.data_token, information, self.split, self.targets, *rules)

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
        return self._test_orders[generalised]

    @cached_property
    def _test_orders(self) -> list[Ints]:
        unseen, seen = self.split.test_unseen, self.split.test_seen
        return [
            read_only(named_rng("test order").permutation(rows))
            for rows in (unseen, np.union1d(unseen, seen))
        ]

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
        train, token = self.split.train, digest(self.data_token, self.split.train)
        task = Task(
            labels=read_only(self.class_ids(train)),
            seen=self.seen,
            device=self.device,
            generalised=False,
            _rows=Rows(read_only(self.rows(train))),
            _unseen=self.unseen if needs._has_unseen_classes else None,
            _unlabelled=None,
            _memo=self.memo,
            _rows_token=token,
            _unlabelled_token="",
            _sample_tables={name: read_only(table[train]) for name, table in self.sample_tables.items()},
        )
        task = self._with_test_rows(task, generalised) if Needs.TEST_ROWS in needs else task
        return self._with_examples(task) if Needs.EXAMPLES in needs else task

    def _with_test_rows(self, task: Task, generalised: bool) -> Task:
        test = self.test_rows(generalised)
        batches = self.batching and self.batching.numbers(self.class_ids(test))
        return replace(
            task,
            generalised=generalised,
            _unlabelled=read_only(self.rows(test)),
            _unlabelled_token=digest(test, batches),
            _batches=batches,
        )

    def _with_examples(self, task: Task) -> Task:
        if self.examples is None:
            raise NotApplicable("needs labelled examples of the unseen classes, as --split PS:shots4 gives")
        return replace(
            task,
            _examples=read_only(self.rows(self.examples)),
            _example_labels=read_only(self.class_ids(self.examples) - len(self.seen)),
            _examples_token=digest("examples", self.examples),
        )
