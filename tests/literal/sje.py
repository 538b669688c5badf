"""SJE from its formulas. On CUB the public script uses z-scored features, the rate 0.1 and the margin 4."""

from functools import partial

import numpy as np

from tests.literal.ranking import hinges, one_sample_sgd


def loss(scores, label):
    return max(hinges(scores, label))


def worst_violator(embedded, label, vectors, margin, rng):
    """As in the public script, the embedding is z-scored before the margin is applied."""
    embedded = (embedded - embedded.mean()) / max(embedded.std(), 1e-12)
    wrong = np.argmax([margin * (c != label) + embedded @ vector for c, vector in enumerate(vectors)])
    return wrong, float(wrong != label)


fit = partial(one_sample_sgd, worst_violator)
