"""Formats the highest-scoring classes of each sample, for `zslbench predict`."""

import json
from typing import TYPE_CHECKING

import numpy as np

from zslbench.api.names import printable
from zslbench.report import escaping

if TYPE_CHECKING:
    from pandas import DataFrame


def best_classes(scores: "DataFrame", top: int, format: str) -> str:
    """For each sample, its `top` classes with their scores."""
    import pandas as pd
    from tabulate import tabulate

    values = scores.to_numpy(float)
    best = np.argsort(-values, axis=1, kind="stable")[:, :top]
    found = [
        (sample, [{"class": scores.columns[column], "score": own[column]} for column in columns])
        for sample, own, columns in zip(scores.index, values, best, strict=True)
    ]
    if format == "json":
        lines = (json.dumps({"input": sample, "classes": classes}) for sample, classes in found)
        return "[\n" + ",\n".join(lines) + "\n]"
    rows = [(sample, n, c["class"], c["score"]) for sample, own in found for n, c in enumerate(own, 1)]
    if format == "csv":
        safe = [(escaping.spreadsheet(a), rank, escaping.spreadsheet(b), score) for a, rank, b, score in rows]
        table = pd.DataFrame(safe, columns=["input", "rank", "class", "score"])
        return table.to_csv(index=False, lineterminator="\n").removesuffix("\n")
    shown = [
        (escaping.shortened(a, 80) if rank == 1 else "", printable(b), f"{score:.4g}")
        for a, rank, b, score in rows
    ]
    headings = ["Input", "Class", "Score"]
    return tabulate(shown, headings, disable_numparse=True, colalign=["left", "left", "right"])
