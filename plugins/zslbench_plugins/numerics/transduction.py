"""What the transductive methods share: the classes that unlabelled rows may belong to."""

import numpy as np

from zslbench.api import Floats, Ints, Task, check_size


def check_room_for_scores(task: Task) -> None:
    """A transductive fit holds every test row's scores at once, several times over."""
    classes = len(task.unseen) + len(task.seen) * task.generalised
    check_size("A transductive fit, with test rows × classes", len(task.unlabelled), classes, 64)


def vectors_by_id(task: Task) -> Floats:
    """The vectors of the seen and the unseen classes, so that `classes.ids` picks rows."""
    vectors = np.zeros((task.unseen.ids.max() + 1, task.seen.vectors.shape[1]))
    vectors[task.seen.ids], vectors[task.unseen.ids] = task.seen.vectors, task.unseen.vectors
    return vectors


def unlabelled_classes(task: Task) -> Ints:
    """The ids of the classes among the unlabelled rows, if there is room for a few tables of their scores."""
    check_room_for_scores(task)
    return np.concatenate([task.seen.ids, task.unseen.ids]) if task.generalised else task.unseen.ids
