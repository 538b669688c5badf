"""Formats the best classes of each sample, for `zslbench predict`."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from zslbench.api.names import printable
from zslbench.report import escaping

_SHOWN = {"score": ".4g", "probability": ".3f"}


def best_classes(samples: Sequence[str], classes: Sequence[Sequence[Mapping[str, Any]]], format: str) -> str:
    """Each sample with its classes. A class has its name under `class`, and then its figures or None."""
    from tabulate import tabulate

    found = list(zip(samples, classes, strict=True))
    if format == "json":
        lines = (json.dumps({"input": sample, "classes": own}) for sample, own in found)
        return "[\n" + ",\n".join(lines) + "\n]"
    rows = [(sample, rank, each) for sample, own in found for rank, each in enumerate(own, 1)]
    figures = [name for name in _SHOWN if name in rows[0][2]]
    if format == "csv":
        writer = csv.writer(out := io.StringIO(), lineterminator="\n")
        writer.writerow(["input", "rank", "class", *figures])
        for sample, rank, each in rows:
            names = escaping.spreadsheet(sample), rank, escaping.spreadsheet(each["class"])
            writer.writerow([*names, *(each[name] for name in figures)])
        return out.getvalue().removesuffix("\n")
    shown = [
        [escaping.shortened(sample, 80) if rank == 1 else "", printable(each["class"])]
        + ["" if each[name] is None else f"{each[name]:{_SHOWN[name]}}" for name in figures]
        for sample, rank, each in rows
    ]
    headings, sides = ["Input", "Class", *map(str.title, figures)], ["left"] * 2 + ["right"] * len(figures)
    return tabulate(shown, headings, disable_numparse=True, colalign=sides)
