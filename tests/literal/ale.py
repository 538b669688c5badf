"""ALE from its formulas. On CUB the public script uses unit-length features and the rate 0.3."""

from functools import partial

from tests.literal.ranking import hinges, one_sample_sgd


def loss(scores, label):
    terms = hinges(scores, label)
    rank = sum(term > 0 for term in terms)
    return _harmonic(rank) / rank * sum(terms) if rank else 0.0


def sampled_violator(embedded, label, vectors, margin, rng):
    """Draw wrong classes until one violates the margin; the number of draws estimates the rank."""
    others = len(vectors) - 1
    true_score = embedded @ vectors[label]
    for draws in range(1, others + 1):
        wrong = (label + 1 + rng.integers(others)) % len(vectors)
        if margin + embedded @ vectors[wrong] > true_score:
            return wrong, _harmonic(others // draws)
    return label, 0.0


def _harmonic(count):
    return sum(1 / term for term in range(1, count + 1))


fit = partial(one_sample_sgd, sampled_violator)
