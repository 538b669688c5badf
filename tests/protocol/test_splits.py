from dataclasses import replace

import numpy as np
import pytest

from tests.toys import problem_of, toy_dataset, toy_problem
from zslbench.api import InputError
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.splits import default_splits, split_members


def unseen_sets(dataset, name):
    return [frozenset(dataset.labels[split.test_unseen]) for split in split_members(dataset, name)]


def test_generated_families():
    dataset = toy_dataset(classes=10, unseen=2)
    assert len(set(unseen_sets(dataset, "pairs"))) == 45
    assert sorted(label for fold in unseen_sets(dataset, "Folds4") for label in fold) == list(range(10))
    assert unseen_sets(dataset, "random10")[:3] == unseen_sets(dataset, "random3")
    assert len(set(unseen_sets(dataset, "random10"))) > 5
    assert default_splits(dataset) == ["PS"] and default_splits(replace(dataset, splits=())) == ["folds4"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pairs", "limit"),
        ("random0", "limit"),
        ("folds1", "2 folds"),
        ("folds40", "2 folds"),
        ("pair", "Did you mean"),
    ],
)
def test_impossible_splits_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        split_members(toy_dataset(classes=60, per_class=2), name)


def test_folds_are_class_disjoint_and_use_training_rows_only():
    problem = toy_problem()
    folds = validation_folds(problem, 3)
    assert sorted(label for fold in folds for label in fold.unseen_labels) == list(problem.seen_labels)
    for fold in folds:
        rows = np.concatenate([fold.split.train, fold.split.test_unseen, fold.split.test_seen])
        assert np.array_equal(np.sort(rows), problem.split.train)
        assert not set(fold.seen_labels) & set(fold.unseen_labels)
    assert set(problem.labels[folds[0].split.test_seen]) == set(folds[0].seen_labels)


def test_official_folds_come_first_and_never_hold_a_test_class():
    dataset = toy_dataset()
    dataset = replace(dataset, splits=[replace(dataset.splits[0], validation=[np.array([1, 5, 23])])])
    folds = validation_folds(problem_of(dataset), 2)
    assert list(folds[0].unseen_labels) == [1, 5] and len(folds[1].unseen_labels) == 6


def test_three_seen_classes_cannot_be_validated():
    assert validation_folds(toy_problem(classes=5, unseen=2), 3) == []
