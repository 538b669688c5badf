"""DeViSE from its formulas. On CUB the public script uses unit-length features and the rate 1."""

from functools import partial

from tests.literal.ranking import hinges, one_sample_sgd


def loss(scores, label):
    return sum(hinges(scores, label))


def first_violator(embedded, label, vectors, margin, rng):
    true_score = embedded @ vectors[label]
    for wrong, vector in enumerate(vectors):
        if wrong != label and margin + embedded @ vector > true_score:
            return wrong, 1.0
    return label, 0.0


fit = partial(one_sample_sgd, first_violator)
