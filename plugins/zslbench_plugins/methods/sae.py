"""SAE: the semantic autoencoder."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl, unit_rows
from zslbench_plugins.numerics.autoencoder import AutoencoderScorer, Direction, divide_spectra


@dataclass(frozen=True)
class SAE(Method):
    """A linear encoder from features to attributes whose transpose must rebuild the features.

    Minimises ‖X − SW‖² + λ‖XWᵀ − S‖², where S holds each sample's class vector, by solving
    SᵀS·W + λW·XᵀX = (1 + λ)SᵀX. As in the authors' code, W's rows are then scaled to length 1. The
    `decoder` direction scores cos(x, Wᵀa), and the `encoder` direction cos(Wx, a).

    Departures:
    - X is divided by the root mean square length of its rows, so that λ means the same at any feature scale.
    - Tuning may whiten the features first.
    """

    citation = "Kodirov, Xiang and Gong, CVPR 2017"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = [
        {
            "preprocess": ["none", "whiten"],
            "direction": ["decoder"],
            "lam": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        },
        {
            "preprocess": ["none", "whiten"],
            "direction": ["encoder"],
            "lam": [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0],
        },
    ]

    lam: Positive = 0.3
    direction: Direction = "decoder"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return AutoencoderScorer(
            unit_rows(solve_sylvester(task, self.lam)).astype(np.float32), self.direction
        )


def solve_sylvester(task: Task, lam: float) -> Floats:
    """W, attributes × features. Both sides are diagonalised once, so a further λ costs two products."""
    energies, axes = task.spectrum()
    scale = max(float(np.sqrt(energies.sum() / len(task.labels))), 1e-30)
    root_counts = np.sqrt(task.class_counts())[:, None]
    sums = task.feature_memo("class sums on the spectrum", lambda: task.class_sums() @ axes)

    def diagonalise() -> tuple[Floats, Floats, Floats]:
        weighted = root_counts * task.seen.vectors  # its Gram matrix is SᵀS
        left, singular, _ = np.linalg.svd(weighted, full_matrices=False)
        # Going back through `weighted` leaves exact zeros for an attribute that no seen class has.
        return weighted.T @ left, singular**2, left.T @ (sums / root_counts) / scale

    back, strengths, right = task.memo("sae attribute side", diagonalise)
    return back @ (divide_spectra((1 + lam) * right, strengths, lam * energies / scale**2) @ axes.T)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"sae": SAE}
