"""Metrics for `--metric NAME`, in percent. Each gives every class that has test rows the same weight."""

import numpy as np

from zslbench.api import Metric, Predictions, hookimpl

_BINS = 15


def top5(predictions: Predictions) -> float:
    """How often the true class is among the best five, as a mean over classes."""
    counts = np.bincount(predictions.true)
    hits = np.bincount(predictions.true, predictions.rank <= 5)
    return float(100 * np.mean(hits[counts > 0] / counts[counts > 0]))


def macro_f1(predictions: Predictions) -> float:
    """The mean over classes of the harmonic mean of precision and recall."""
    true, predicted, size = predictions.true, predictions.predicted, len(predictions.classes)
    hits, counts, calls = (
        np.bincount(each, minlength=size) for each in (true[true == predicted], true, predicted)
    )
    return float(100 * np.mean(2 * hits[counts > 0] / (counts + calls)[counts > 0]))


def ece(predictions: Predictions) -> float:
    """The expected calibration error: how far the top probability is from the accuracy, in 15 bins."""
    if (probabilities := predictions.probabilities) is None:
        return np.nan
    true, confidence = predictions.true, probabilities.max(axis=1)
    bins, weights = np.minimum(confidence * _BINS, _BINS - 1).astype(int), 1 / np.bincount(true)[true]
    gaps = np.bincount(bins, weights * ((probabilities.argmax(axis=1) == true) - confidence))
    return float(100 * np.abs(gaps).sum() / weights.sum())


def oos_auroc(predictions: Predictions) -> float:
    """How often a test row gets more confidence than a row that belongs to none of the candidates."""
    from sklearn.metrics import roc_auc_score

    if (scope := predictions.scope) is None or scope.is_inside.all() or not scope.is_inside.any():
        return np.nan
    return float(100 * roc_auc_score(scope.is_inside, scope.confidence, sample_weight=scope.weights))


@hookimpl
def zslbench_metrics() -> dict[str, Metric]:
    return {"top5": top5, "macro-f1": macro_f1, "ece": ece, "oos-auroc": oos_auroc}
