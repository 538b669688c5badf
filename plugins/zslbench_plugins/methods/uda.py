"""UDA: unsupervised domain adaptation for zero-shot learning."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Needs,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    chunks,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.posteriors import IndirectScorer, seen_posteriors
from zslbench_plugins.numerics.ridge import solve_ridge
from zslbench_plugins.numerics.transduction import Candidates, unlabelled_classes, vectors_by_id

_LASSO_STEPS = 25
_IAP_RIDGE = 0.1
_BLOCK_ROWS = 384  # a block stays in the cache through all its steps


@dataclass(frozen=True)
class UDA(Method):
    """Learns a dictionary from class vectors to features, and adapts it to the test rows by sparse coding.

    D_s minimises ‖X_s − A_s·D‖² + λ‖D‖². The test rows' codes Y and dictionary D_t then minimise, in turn,
    ‖X_t − Y·D_t‖² + λ₁‖D_t − D_s‖² + λ₂·Σ_ic w_ic‖y_i − a_c‖² + λ₃‖Y‖₁, where w_ic is IAP's probability of
    class c for row i. A row gets the class whose vector is nearest to its code.

    Departures:
    - Only the paper's first page was available. There is no label propagation afterwards.
    - λ is relative to the mean eigenvalue of A_sᵀA_s, and λ₁ to that of YᵀY for codes of the class vectors'
      length. λ₂ is relative to the mean eigenvalue of D_s·D_sᵀ, and λ₃ to that times a typical attribute.
    - Class vectors are centred on the seen classes' mean, and compared with codes by cosine. Features are
      whitened by default.
    - A lasso takes 25 steps of ADMM from the ridge solution, and w is that of `iap` at its default ridge.

    `uda-paper` has rows and class vectors of length 1, and centres neither. The regularisers are still
    relative. All of it is unverified, and the grids are ours.
    """

    citation = "Kodirov, Xiang, Fu and Gong, ICCV 2015"
    fidelity = Fidelity.REDERIVED
    needs = Needs.TRANSDUCTIVE
    stochastic = False
    space = {
        "lam2": [0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "lam": [0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
        "lam1": [0.01, 0.1, 1.0, 10.0, 100.0],
        "lam3": [0.0, 0.01, 0.1, 1.0],
    }

    preprocess: Preprocessing = "whiten"
    lam: Positive = 3.0
    lam1: Positive = 1.0
    lam2: Positive = 0.1
    lam3: NonNegative = 0.01
    rounds: Count = 5
    centre: bool = True

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        attributes = len(task.seen.columns)
        check_size("A Gram matrix of attributes × attributes", attributes, attributes, 48)
        origin: Floats = task.seen.vectors.mean(axis=0) if self.centre else np.zeros(attributes)
        seen, rows = task.seen.vectors - origin, task.unlabelled
        gram = seen.T @ (task.class_counts()[:, None] * seen)
        square = float(np.trace(gram)) / len(gram) / len(task.labels) or 1.0  # of a typical attribute
        source = solve_ridge(gram, self.lam * square * len(task.labels), seen.T @ task.class_sums())
        energy = float(np.sum(source**2)) / len(source) or 1.0
        coder = Coder(source, self.lam2 * energy, self.lam3 * energy * square**0.5)
        binary, present = task.in_form("binary"), vectors_by_id(task)[unlabelled_classes(task)]
        iap = IndirectScorer(seen_posteriors(binary, _IAP_RIDGE), binary.seen)
        guess = _Guess(Candidates(iap, binary.candidates), present - origin)
        expected, tie = guess(rows), self.lam1 * square * len(rows)
        for _ in range(self.rounds):
            codes = coder(rows, expected)
            target = solve_ridge(codes.T @ codes.astype(np.float64), tie, codes.T @ rows + tie * source)
            coder = replace(coder, dictionary=target)
        return _UDAScorer(coder, guess, origin)


@dataclass(frozen=True, eq=False)
class Coder:
    """x → the y that minimises ‖x − y·D‖² + pull·‖y − expected‖² + sparsity·‖y‖₁."""

    dictionary: Floats
    pull: float
    sparsity: float

    def __call__(self, rows: Floats, expected: Floats) -> Floats:
        energies, axes = np.linalg.eigh(self.dictionary @ self.dictionary.T)
        curvatures = np.maximum(energies, 0) + self.pull
        targets = rows @ self.dictionary.T.astype(np.float32) + (self.pull * expected).astype(np.float32)
        codes = targets @ (axes / curvatures @ axes.T).astype(np.float32)
        if not self.sparsity:
            return codes
        tie = float(np.exp(np.log(curvatures).mean()))
        smooth = (axes * (tie / (curvatures + tie)) @ axes.T).astype(np.float32)
        base, limit = targets @ smooth / tie, self.sparsity / (2 * tie)
        for block in chunks(len(codes), _BLOCK_ROWS):
            _lasso_steps(codes[block], base[block], smooth, limit)
        return codes


def _lasso_steps(codes: Floats, base: Floats, smooth: Floats, limit: float) -> None:
    """ADMM's steps, which overwrite `codes`."""
    dense, excess = np.empty_like(codes), np.zeros_like(codes)
    for _ in range(_LASSO_STEPS):
        codes -= excess
        np.matmul(codes, smooth, out=dense)
        dense += base
        dense += excess
        np.clip(dense, -limit, limit, out=excess)
        np.subtract(dense, excess, out=codes)


@dataclass(frozen=True, eq=False)
class _Guess:
    """x → Σ_c w_c·a_c. As w sums to 1, Σ_c w_c‖y − a_c‖² is the squared distance to it, plus a constant."""

    iap: Candidates
    vectors: Floats

    def __call__(self, rows: Floats) -> Floats:
        return scipy.special.softmax(self.iap(rows), axis=1) @ self.vectors


@dataclass(frozen=True, eq=False)
class _UDAScorer:
    coder: Coder
    guess: _Guess
    origin: Floats

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        codes = self.coder(features, self.guess(features))
        return unit_rows(codes) @ unit_rows(classes.vectors - self.origin).T


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"uda": UDA}
