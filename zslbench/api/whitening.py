"""Whitening by the pooled within-class covariance, with a cheaper form for few rows of many features."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from zslbench.api.arrays import Floats, chunks
from zslbench.api.limits import check_size

_BLOCK_COLUMNS = 256


def dense_whitener(residuals: Iterable[Floats], width: int) -> Floats:
    """U⁻¹, where UᵀU = I + the scatter of the `residuals`, scaled to a mean eigenvalue of 1."""
    from scipy.linalg import cholesky, lapack

    check_size("Whitening, with features × features", width, width, 16)
    scatter = np.zeros((width, width))
    for block in residuals:
        scatter += block.T @ block
    scatter /= max(np.trace(scatter) / width, 1e-12)
    scatter[np.diag_indices(width)] += 1
    whitener, _ = lapack.dtrtri(cholesky(scatter, overwrite_a=True), overwrite_c=True)
    return np.asarray(whitener, np.float32)


@dataclass(frozen=True, eq=False)
class ThinWhitener:
    """Multiplies by the same U⁻¹ with no width × width matrix, for a few residuals R.

    Above the diagonal, U's block (i, j) is gains[i]ᵀ·R[:, j], so one running sum serves every block.
    """

    residuals: list[Floats]
    gains: list[Floats]
    inverses: list[Floats]  # of U's diagonal blocks

    @classmethod
    def of(cls, residuals: Floats) -> "ThinWhitener":
        scaled = residuals.astype(np.float64)
        scaled /= max(np.vdot(scaled, scaled) / scaled.shape[1], 1e-12) ** 0.5
        whitener, unexplained = cls([], [], []), np.eye(len(scaled))
        for columns in chunks(scaled.shape[1], _BLOCK_COLUMNS):
            block = scaled[:, columns]
            fresh = unexplained @ block
            inverse = np.linalg.inv(np.linalg.cholesky(np.eye(block.shape[1]) + block.T @ fresh)).T
            gain = fresh @ inverse
            unexplained -= gain @ gain.T
            whitener.residuals.append(block.astype(np.float32))
            whitener.gains.append(gain.astype(np.float32))
            whitener.inverses.append(inverse.astype(np.float32))
        return whitener

    def __call__(self, rows: Floats) -> Floats:
        whitened, earlier = np.empty_like(rows), np.zeros((len(rows), len(self.gains[0])), rows.dtype)
        blocks = chunks(rows.shape[1], _BLOCK_COLUMNS)
        for columns, block, gain, inverse in zip(
            blocks, self.residuals, self.gains, self.inverses, strict=True
        ):
            whitened[:, columns] = solved = (rows[:, columns] - earlier @ block) @ inverse
            earlier += solved @ gain.T
        return whitened
