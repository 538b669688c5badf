"""samples.csv of an extraction: which rows are held out, and when an earlier file may be replaced."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from zslbench.api import InputError, clean_name
from zslbench_plugins.datasets.extract.samples import Samples
from zslbench_plugins.datasets.layouts.files import feature_files
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.formats.yaml_file import read_yaml, write_yaml
from zslbench_plugins.datasets.layouts.inventory import Source

NAME = "samples.csv"
CACHE = ".extract"  # in the dataset folder: finished batches, and what the last run wrote here


def draw_held_out(classes: Sequence[str], digests: Sequence[str], share: float) -> list[bool]:
    """Hold out a share of each class by content hash, so copies stay together and the draw is stable."""
    by_class: dict[str, set[str]] = {}
    for name, digest in zip(classes, digests, strict=True):
        by_class.setdefault(name, set()).add(digest)
    held = set()
    for own in by_class.values():
        held.update(sorted(own)[: min(max(1, round(share * len(own))), len(own) - 1)])
    return [digest in held for digest in digests]


def stage_samples(
    samples: Samples, digests: Sequence[str], share: float | None, features: Path, stage: Path
) -> None:
    """Write samples.csv in `stage`. One that the user has edited is never replaced."""
    path, last = features.parent / NAME, read_yaml(features.parent / CACHE, "samples")
    is_asked = share is not None
    share = float(last.get("held_out", 0)) if share is None else share
    flags = samples.held_out or (draw_held_out(samples.classes, digests, share) if share else None)
    if path.exists():
        table = read_table(Source.alone(path), samples.kind, "class")
        listed, labels, held = table.texts(samples.kind), table.texts("class"), table.flags("held_out")
        is_plain = len(table.header) == 2 and [name.partition("/")[0] for name in listed] == labels
        is_edited = not is_plain and last.get("sha256") != _digest(path)
        if listed != list(map(clean_name, samples.names)):
            if is_edited or set(feature_files(path.parent)) - {features}:
                raise InputError(
                    f"{path} lists other {samples.kind}s, and you have edited it or other feature files rely "
                    "on it. Move those files away and run again: the features just computed are kept."
                )
        elif is_edited:
            if is_asked and flags != (None if held is None else held.tolist()):
                raise InputError(
                    f"You have edited {path}, so --held-out cannot change it. Move it away and run again: "
                    "the features just computed are kept."
                )
            return print(f"Kept your {path}.")
    columns = {samples.kind: samples.names, "class": samples.classes}
    columns |= {"held_out": [str(int(flag)) for flag in flags]} if flags else {}
    write_csv(stage / NAME, list(columns), zip(*columns.values(), strict=True))
    write_yaml(
        path.parent / CACHE / "samples.yaml", {"sha256": _digest(stage / NAME), "held_out": str(share)}
    )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
