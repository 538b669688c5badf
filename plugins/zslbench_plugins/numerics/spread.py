"""How the training rows spread around their class means."""

import numpy as np
import scipy

from zslbench.api import Floats, Task, chunks


def class_variances(task: Task, axes: Floats | None = None) -> Floats:
    """A row per seen class: the variance of each feature, or along each column of `axes`."""
    means = task.class_means().astype(np.float32)
    squares = np.zeros((len(means), means.shape[1] if axes is None else axes.shape[1]))
    for rows in chunks(len(task.labels)):
        labels = task.labels[rows]
        residuals = task.features[rows] - means[labels]
        present, places = np.unique(labels, return_inverse=True)
        members = scipy.sparse.eye_array(len(present), format="csc")[:, places]
        squares[present] += members @ np.square(
            residuals if axes is None else residuals @ axes, dtype=np.float64
        )
    return squares / task.class_counts()[:, None]
