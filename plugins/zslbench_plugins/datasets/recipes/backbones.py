"""The recipes' models, each at one revision, so that all who use them share a board's column."""

import hashlib
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from zslbench.api import AuxiliaryRequest, ClassVectors, InputError, unit_rows
from zslbench_plugins.encoders.batches import embed
from zslbench_plugins.encoders.texts import DEFAULT_MODEL, text_encoder
from zslbench_plugins.wording import readable


class Backbone(NamedTuple):
    name: str
    revision: str | None = None
    megabytes: int = 0


BACKBONES = {
    "minilm": Backbone(DEFAULT_MODEL, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91),
    "siglip": Backbone("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 816),
    "whisper-tiny": Backbone("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 151),
}


def backbone_of(text: str) -> Backbone:
    """One of BACKBONES by its short name, or any model as NAME or NAME@REVISION."""
    name, _, revision = text.partition("@")
    return BACKBONES.get(text.casefold(), Backbone(name, revision or None))


def minilm(request: AuxiliaryRequest) -> ClassVectors:
    """As `text-siglip`, from all-MiniLM-L6-v2 at a fixed revision."""
    return _embedded(BACKBONES["minilm"], request)


def siglip(request: AuxiliaryRequest) -> ClassVectors:
    """Texts embedded by SigLIP at a fixed revision: `text-siglip:a {}.` or `text-siglip:descriptions`."""
    return _embedded(BACKBONES["siglip"], request)


def _embedded(model: Backbone, request: AuxiliaryRequest) -> ClassVectors:
    argument = request.argument.strip()
    is_described = argument.casefold() == "descriptions"
    if is_described and not request.phrases:
        raise InputError("The dataset has no descriptions. Add descriptions.csv, or fetch it again.")
    if argument and not is_described and "{}" not in argument:
        raise InputError(f"--aux cannot use {argument!r}. Give `descriptions`, or a template with {{}}.")
    encoder = text_encoder(model.name, request.device, model.revision)
    named = [((argument or encoder.template).replace("{}", readable(name)),) for name in request.class_names]
    groups = request.phrases if is_described else named
    texts = [text for group in groups for text in group]
    request.identify_by(key := ascii((encoder.revision, groups)))
    cache = user_cache_path("zslbench") / ".texts" / hashlib.sha256(key.encode()).hexdigest()[:32]
    vectors = np.stack(list(embed(encoder, texts, cache, 32).rows.values()))
    starts = np.cumsum([0, *map(len, groups[:-1])])
    request.show_texts(groups, np.split(vectors, starts[1:]))
    note = f"class {'descriptions' if is_described else 'names'} embedded by {encoder.name}"
    is_joint = request.text_tower.endswith(f"@{encoder.revision}")
    return ClassVectors(unit_rows(np.add.reduceat(unit_rows(vectors), starts)), note=note, joint=is_joint)
