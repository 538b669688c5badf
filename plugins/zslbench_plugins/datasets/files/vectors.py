"""Class tables as the files give them."""

from collections.abc import Sequence

import numpy as np

from zslbench.api import ClassVectors, Floats

_RARE = 0.01


def class_vectors(
    values: Floats, columns: Sequence[str] = (), note: str = "", marker: float = -1
) -> ClassVectors:
    """Class vectors in which AwA's mark for an unknown strength reads as 0.

    The mark is a rare −1 in a table that is otherwise not negative, so signed vectors are left alone.
    """
    negative = values[values < 0]
    if not 0 < len(negative) <= _RARE * values.size or (negative != marker).any():
        return ClassVectors(values, columns, note=note)
    notes = filter(None, [note, f"{len(negative)} values marked as unknown read as 0"])
    return ClassVectors(np.maximum(values, 0), columns, len(negative), "; ".join(notes))
