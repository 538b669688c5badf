"""Embeds samples, and writes them as a dataset folder."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslbench.api import ExtractRequest, Floats, InputError, Recipe, clean_name
from zslbench_plugins.datasets.extract.samples import Samples, log
from zslbench_plugins.datasets.layouts.files import feature_files
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.layouts.formats.name_lists import ANY_CLASS_LIST
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.formats.yaml_file import read_yaml, write_yaml, yaml_file
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.parts.features import recipe_setting
from zslbench_plugins.datasets.layouts.parts.labels import describe_conflicts
from zslbench_plugins.datasets.layouts.parts.samples import VALIDATION_ROW
from zslbench_plugins.encoders.batches import Encoder, embed
from zslbench_plugins.encoders.texts import TextEncoder
from zslbench_plugins.staging import staging
from zslbench_plugins.wording import some

_SAMPLES = "samples.csv"
CACHE = ".extract"  # in the dataset folder: finished batches, and what the last run wrote here


@dataclass(frozen=True)
class Written:
    features: Path
    classes: set[str]
    is_joint: bool
    conflicts: str  # on copies of one sample in several classes, if there are any


def features_name(backbone: str) -> str:
    return re.sub(r"[^\w-]+", "_", Path(backbone).absolute().name)


def write_features(
    encoder: Encoder,
    samples: Samples,
    request: ExtractRequest,
    recipe_of: Callable[[str, Floats], Recipe | None] = lambda inputs, features: None,
) -> Written:
    """Embed the samples and write the folder. `recipe_of` gets a hash of the inputs, and the features."""
    out, name, cuts = request.out, features_name(encoder.name), ""
    if isinstance(encoder, TextEncoder):
        encoder.take_role("rows")
        cuts = encoder.warn_of_cuts(samples.names)
    embedded = embed(encoder, samples.inputs, out / CACHE / name, request.batch_size)
    if not embedded.rows:
        position, reason = min(embedded.unreadable.items())
        raise InputError(f"Nothing in {request.source} is readable. {samples.inputs[position]}: {reason}.")
    for position, reason in sorted(embedded.unreadable.items()):
        log.warning("Left out %r: %r", str(samples.inputs[position]), reason)

    kept, matrix = samples.at(list(embedded.rows)), np.stack(list(embedded.rows.values()))
    if lost := sorted(set(samples.classes) - set(kept.classes)):
        log.warning("Left out the classes with no readable sample: %s.", some(lost))
    digests = [embedded.digests[row] for row in embedded.rows]
    model = str(Path(encoder.name).resolve()) if Path(encoder.name).is_dir() else encoder.name
    facts = {"backbone": model, "backbone_revision": encoder.revision, "samples": f"{samples.kind}s"}
    facts |= {"cut_texts": cuts, "backbone_manner": ", ".join(encoder.manner)}
    if encoder.has_text_tower:
        facts["text_tower"] = f"{model}@{encoder.revision}"
    facts |= {"sample_per": "row", **recipe_setting(recipe_of(embedded.inputs, matrix))}
    target = out / f"{name}.npy"
    with staging(out) as stage:
        _stage_samples(kept, digests, request.held_out, target, stage)
        write_yaml(stage / f"{name}.yaml", {key: value for key, value in facts.items() if value})
        if yaml_file(out, "dataset") is None:
            write_yaml(stage / "dataset.yaml", {"backbone": encoder.name})
        if order := kept.class_order:
            _stage_classes(order, out, stage)
        others = list(stage.iterdir())
        np.save(stage / target.name, matrix)
        for path in [*others, stage / target.name]:  # the features come last, as the sign that all is there
            path.replace(out / path.name)
    counts = f"{embedded.reused} reused, {len(embedded.unreadable)} unreadable"
    print(f"{target}: {len(matrix)} × {matrix.shape[1]}; {counts}.")
    fact = describe_conflicts(digests, kept.names, kept.classes)
    return Written(target, set(kept.classes), encoder.has_text_tower, fact)


def _stage_classes(names: Sequence[str], out: Path, stage: Path) -> None:
    """Write classes.txt in `stage`. A list of the user's own is kept."""
    listed, last = Inventory.of(out).find(ANY_CLASS_LIST), read_yaml(out / CACHE, "classes")
    if not listed or last.get("sha256") == _digest(listed.path):
        lines = (f"{number} {name}\n" for number, name in enumerate(names, 1))
        (stage / "classes.txt").write_text("".join(lines), encoding="utf-8")
        write_yaml(out / CACHE / "classes.yaml", {"sha256": _digest(stage / "classes.txt")})


def drawn_held_out(classes: Sequence[str], digests: Sequence[str], share: float) -> list[bool]:
    """Hold out a share of each class by content hash, so copies stay together and the draw is stable."""
    by_class: dict[str, set[str]] = {}
    for name, digest in zip(classes, digests, strict=True):
        by_class.setdefault(name, set()).add(digest)
    held = set()
    for own in by_class.values():
        held.update(sorted(own)[: min(max(1, round(share * len(own))), len(own) - 1)])
    return [digest in held for digest in digests]


def _stage_samples(
    samples: Samples, digests: Sequence[str], share: float | None, features: Path, stage: Path
) -> None:
    """Write samples.csv in `stage`. One that the user has edited is never replaced."""
    path, last = features.parent / _SAMPLES, read_yaml(features.parent / CACHE, "samples")
    is_asked = share is not None
    share = float(last.get("held_out", 0)) if share is None else share
    flags = samples.held_out or (drawn_held_out(samples.classes, digests, share) if share else None)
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
    if any(samples.validation_rows):
        columns[VALIDATION_ROW] = [str(int(flag)) for flag in samples.validation_rows]
    write_csv(stage / _SAMPLES, list(columns), zip(*columns.values(), strict=True))
    written = {"sha256": _digest(stage / _SAMPLES), "held_out": str(share)}
    write_yaml(path.parent / CACHE / "samples.yaml", written)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
