"""Records as a pandas DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zslbench.records.schema import Record
from zslbench.report.runs import COLUMNS, FIGURES

if TYPE_CHECKING:
    from pandas import DataFrame


def to_frame(records: Sequence[Record]) -> "DataFrame":
    """One row per run, in the order given. A figure that a run lacks is NaN."""
    import pandas as pd

    rows = [[read(record) for read in COLUMNS.values()] for record in records]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(dict.fromkeys(FIGURES, float))
