"""Embeds samples, and writes them as a dataset folder."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslbench.api import ExtractRequest, Floats, InputError, Recipe
from zslbench_plugins.datasets.extract.samples import Samples
from zslbench_plugins.datasets.extract.samples_file import CACHE, stage_samples
from zslbench_plugins.datasets.layouts.formats.yaml_file import write_yaml, yaml_file
from zslbench_plugins.datasets.layouts.parts.features import recipe_setting
from zslbench_plugins.datasets.layouts.parts.labels import conflicts, describe_conflicts
from zslbench_plugins.encoders.batches import Encoder, embed
from zslbench_plugins.encoders.texts import TextEncoder
from zslbench_plugins.staging import staging
from zslbench_plugins.wording import some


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
        logging.getLogger("zslbench").warning("Left out %r: %r", str(samples.inputs[position]), reason)

    kept, matrix = samples.at(list(embedded.rows)), np.stack(list(embedded.rows.values()))
    if lost := sorted(set(samples.classes) - set(kept.classes)):
        logging.getLogger("zslbench").warning("Left out the classes with no readable sample: %s.", some(lost))
    digests = [embedded.digests[row] for row in embedded.rows]
    model = str(Path(encoder.name).resolve()) if Path(encoder.name).is_dir() else encoder.name
    facts = {"backbone": model, "backbone_revision": encoder.revision, "samples": f"{samples.kind}s"}
    facts |= {"cut_texts": cuts, "backbone_manner": ", ".join(encoder.manner)}
    if encoder.has_text_tower:
        facts["text_tower"] = f"{model}@{encoder.revision}"
    facts |= {"sample_per": "row", **recipe_setting(recipe_of(embedded.inputs, matrix))}
    target = out / f"{name}.npy"
    with staging(out) as stage:
        stage_samples(kept, digests, request.held_out, target, stage)
        write_yaml(stage / f"{name}.yaml", {key: value for key, value in facts.items() if value})
        if yaml_file(out, "dataset") is None:
            write_yaml(stage / "dataset.yaml", {"backbone": encoder.name})
        others = list(stage.iterdir())
        np.save(stage / target.name, matrix)
        for path in [*others, stage / target.name]:  # the features come last, as the sign that all is there
            path.replace(out / path.name)
    counts = f"{embedded.reused} reused, {len(embedded.unreadable)} unreadable"
    print(f"{target}: {len(matrix)} × {matrix.shape[1]}; {counts}.")
    copies = conflicts(digests, kept.classes)
    fact = describe_conflicts(copies, kept.names, kept.classes) if copies else ""
    return Written(target, set(kept.classes), encoder.has_text_tower, fact)
