"""The second reading of IAS: Algorithm 1, which judges attributes with a bilinear model W of its own."""

import numpy as np

from zslbench.api import AttributeTerms, Floats, Ints, Task
from zslbench_plugins.numerics.attribute_search import Order, additive_order
from zslbench_plugins.numerics.ridge import class_regression


def bilinear_order(task: Task, rows: Floats, labels: Ints) -> Order:
    """The greedy order of the attributes on generated `rows` of the unseen classes."""
    task = task.preprocessed("none")
    centre = task.seen.vectors.mean(axis=0)
    weights = class_regression(task, np.trace(task.gram()) / rows.shape[1]) @ (task.seen.vectors - centre)
    terms = AttributeTerms(((rows - rows.mean(axis=0)) @ weights)[None], task.unseen.vectors - centre)
    return additive_order(terms, labels, task.device)
