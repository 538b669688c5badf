"""What the transductive methods share: the classes that unlabelled rows may belong to."""

import numpy as np

from zslbench.api import Floats, Ints, Task


def vectors_by_id(task: Task) -> Floats:
    """The vectors of the seen and the unseen classes, so that `classes.ids` picks rows."""
    vectors = np.zeros((task.unseen.ids.max() + 1, task.seen.vectors.shape[1]))
    vectors[task.seen.ids], vectors[task.unseen.ids] = task.seen.vectors, task.unseen.vectors
    return vectors


def unlabelled_classes(task: Task) -> Ints:
    """The ids of the classes among the unlabelled rows."""
    return np.concatenate([task.seen.ids, task.unseen.ids]) if task.generalised else task.unseen.ids
