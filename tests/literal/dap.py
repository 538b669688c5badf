"""DAP from its formulas: one logistic regression per attribute, and a product of probability ratios."""

import numpy as np
from sklearn.linear_model import LogisticRegression


def fit(features, labels, bits, ridge):
    """A classifier per column of `bits`, or None for a column that is the same for all classes."""
    features = np.asarray(features, np.float64)
    strength = 1 / (ridge * features.var(axis=0).mean() * len(features))
    return [
        LogisticRegression(C=strength, tol=1e-8, max_iter=1000).fit(features, column[labels])
        if column.min() < column.max()
        else None
        for column in bits.T
    ]


def log_scores(classifiers, seen_bits, features, bits):
    """Σ_m log p(a_m = bits[c, m] | x) / p(a_m = bits[c, m]) for each row x and class c."""
    scores = np.zeros((len(features), len(bits)))
    for m, classifier in enumerate(classifiers):
        if classifier is None:
            continue
        posterior = classifier.predict_proba(np.asarray(features, np.float64))
        prior = [1 - seen_bits[:, m].mean(), seen_bits[:, m].mean()]
        for c in range(len(bits)):
            bit = int(bits[c, m])
            scores[:, c] += np.log(posterior[:, bit] / prior[bit])
    return scores
