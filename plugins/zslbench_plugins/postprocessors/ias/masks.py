"""IAS with `judge=base`: attributes are judged by the fitted base's own scores under a mask (Eq. 18)."""

import numpy as np

from zslbench.api import AttributeTerms, Classes, Fitted, Floats, Ints, check_size, chunks
from zslbench_plugins.numerics.attribute_subsets import varying_attributes
from zslbench_plugins.numerics.networks import array, tensor
from zslbench_plugins.postprocessors.ias.search import (
    MAX_SINGLE_STEPS,
    AdditiveLosses,
    CandidateLosses,
    LossName,
    Objective,
    Order,
    greedy_order,
    scores_of,
)

MAX_SCORES = 2 * 10**8  # asked of a scorer that is not additive, over a whole order
_CALL_SCORES, _CALL_CLASSES, _CALL_AXES = 2**19, 2048, 512  # asked of it at once


def masked_order(
    fitted: Fitted, rows: Floats, labels: Ints, classes: Classes, loss: LossName, device: str
) -> Order | None:
    """The greedy order of the attributes, or None if the base ignores masks or would take too long."""
    varying = varying_attributes(classes.in_form(fitted.form))
    if (terms := additive_terms(fitted, rows, classes)) is not None:
        return greedy_order(AdditiveLosses(terms, labels, loss, device), varying)
    if len(varying) > MAX_SINGLE_STEPS or not follows_masks(fitted, rows, classes):
        return None
    # A full search tries half of the attributes at an average step.
    affordable = MAX_SCORES // (len(rows) * len(classes) * len(varying))
    width = None if 2 * affordable > len(varying) else max(4, affordable)
    return greedy_order(rescored_losses(fitted, rows, labels, classes, loss, device), varying, width)


def additive_terms(fitted: Fitted, rows: Floats, classes: Classes) -> AttributeTerms | None:
    """The scorer's per-attribute terms: its own, or else those recovered from its scores, or None."""
    if (terms := fitted.attribute_terms(rows, classes)) is not None:
        return terms
    return recovered_terms(fitted, rows, classes) if follows_masks(fitted, rows, classes) else None


def rescored_losses(
    fitted: Fitted, rows: Floats, labels: Ints, classes: Classes, loss: LossName, device: str
) -> CandidateLosses:
    """Tries candidates on any scorer: they go to it in batches, as masked copies of the classes."""
    objective = Objective.of(loss, fitted(rows, classes), labels, device)
    size = max(1, min(_CALL_SCORES // len(rows), _CALL_CLASSES) // len(classes))

    def losses_of(kept: Ints, candidates: Ints) -> Floats:
        masks = np.zeros((len(candidates), len(classes.columns)))
        masks[:, kept] = masks[np.arange(len(candidates)), candidates] = 1
        batches = (_masked_scores(fitted, rows, classes, masks[block]) for block in chunks(len(masks), size))
        return np.concatenate([array(objective(tensor(batch / objective.unit, device))) for batch in batches])

    return losses_of


def follows_masks(fitted: Fitted, rows: Floats, classes: Classes) -> bool:
    """Whether a class's score changes with its vector, and not with the other candidates.

    It does not if the scorer holds a classifier per unseen class, or normalises over the candidates.
    """
    plain, masks = fitted(rows, classes), _probes(classes)
    whole, *parts = (scores.T for scores in _masked_scores(fitted, rows, classes, masks))
    return _agree(whole, plain) and not all(_agree(part, plain) for part in parts)


def recovered_terms(fitted: Fitted, rows: Floats, classes: Classes) -> AttributeTerms | None:
    """The terms of a scorer that does not offer them but is a dot product or a cosine with the class vector.

    They are read off its scores for the unit vector of each attribute, and checked on other masks.
    """
    vectors = classes.in_form(fitted.form).vectors
    holders = np.abs(vectors).argmax(axis=0)
    peaks = vectors[holders, np.arange(len(holders))]
    scales = np.divide(1, peaks, out=np.zeros_like(peaks), where=peaks != 0)
    axes = (
        classes[holders[part]].masked(np.eye(len(holders[part]), len(peaks), part.start) * scales)
        for part in chunks(len(peaks), _CALL_AXES)
    )
    embedded = np.hstack([_finite_scores(fitted, rows, each) for each in axes])[None]
    masks = _probes(classes)
    answers = _masked_scores(fitted, rows, classes, masks)
    check_size("A metric of attributes × attributes", len(peaks), len(peaks), 16)
    for metric in (None, np.eye(len(peaks))):
        masked = (classes.masked(mask, classes).in_form(fitted.form).vectors for mask in masks)
        predictions = (scores_of(AttributeTerms(embedded, each, metric)) for each in masked)
        if all(map(_agree, predictions, answers.transpose(0, 2, 1))):
            return AttributeTerms(embedded, vectors, metric)
    return None


def _probes(classes: Classes) -> Floats:
    """Masks that keep every attribute, every other one, and the rest."""
    odd = np.arange(len(classes.columns)) % 2
    return np.array([np.ones(len(odd)), odd, 1 - odd])


def _masked_scores(fitted: Fitted, rows: Floats, classes: Classes, masks: Floats) -> Floats:
    """Scores of shape (masks, classes, rows), from one call."""
    copies = classes[np.tile(np.arange(len(classes)), len(masks))]
    copies = copies.masked(masks.repeat(len(classes), axis=0), classes)
    return _finite_scores(fitted, rows, copies).T.reshape(len(masks), len(classes), len(rows))


def _finite_scores(fitted: Fitted, rows: Floats, classes: Classes) -> Floats:
    """The scores, with 0 for any that is not finite, as a cosine with a zero vector is."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.asarray(fitted(rows, classes))
    return np.where(np.isfinite(scores), scores, 0)


def _agree(scores: Floats, others: Floats) -> bool:
    """Equal up to rounding and a constant per row."""
    spread, error = ((each - each.mean(axis=1, keepdims=True)).std() for each in (others, scores - others))
    return bool(error <= 1e-3 * spread + 1e-7 * np.abs(others).max())
