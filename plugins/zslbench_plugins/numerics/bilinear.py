"""The scorer of every method whose scores are linear in the class vector, or a maximum of such scores."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import AttributeTerms, Classes, Floats


@dataclass(frozen=True, eq=False)
class BilinearScorer:
    """Scores max over j of xᵀ·W_j·a."""

    maps: Floats  # (maps, features, attributes), float32

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return (features @ (self.maps @ classes.vectors.T.astype(np.float32))).max(axis=0)

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms(features @ self.maps, classes.vectors)
