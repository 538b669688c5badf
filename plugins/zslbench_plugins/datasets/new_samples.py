"""Turns new images, sounds, texts or feature files into rows like those that a model was fitted on."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np

from zslbench.api import Embedder, EmbedRequest, Floats, InputError, chunks, clean_name, hookimpl
from zslbench_plugins.datasets.extract.file_sets import files_under, is_metadata
from zslbench_plugins.datasets.extract.kinds import Kind, kind_of, left_out, one, other_kind
from zslbench_plugins.datasets.layouts.files import ARRAYS, TABLES
from zslbench_plugins.datasets.layouts.formats.matrix import shape_of
from zslbench_plugins.datasets.layouts.formats.table import NoHeader, read_table
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.new_features import read_new_features, without_totals
from zslbench_plugins.encoders.batches import Encoder
from zslbench_plugins.encoders.images import ImageEncoder
from zslbench_plugins.encoders.sounds import SoundEncoder
from zslbench_plugins.encoders.texts import TextEncoder, text_encoder
from zslbench_plugins.wording import some

_FEATURES = (*ARRAYS, *TABLES)
_BATCH = 32
_PLAIN = "nothing special"
_LITERAL = "give --literal, or literal=True in Python"
_LOADERS: dict[str, Callable[[str, str, str | None], Encoder]] = {
    "image": ImageEncoder,
    "sound": SoundEncoder,
    "text": text_encoder,
}

log = logging.getLogger("zslbench")


def backbone(request: EmbedRequest) -> tuple[list[str], Floats]:
    """Reads feature files, and embeds images, sounds and texts with the training rows' backbone."""
    encoder, names, blocks = cache(partial(_encoder, request)), list[str](), list[Floats]()
    found = [(typed, _samples(typed, request)) for typed in request.inputs]
    for is_file, group in groupby(found, lambda pair: isinstance(pair[1], Path)):
        if not is_file:
            samples = [sample for _, own in group for sample in cast(list[Any], own)]
            blocks += _embedded(encoder, samples, len(names), _file_kind(request))
            names += [_name(sample, position) for position, sample in enumerate(samples, len(names))]
            continue
        for typed, path in group:
            own, rows = _features(cast(Path, path), request)
            names += [f"{typed}, row {n + 1}" + (f": {own[n]}" if own else "") for n in range(len(rows))]
            blocks.append(rows)
    if empty := [str(position) for position, name in enumerate(names, 1) if not name]:
        log.warning("No text, so no meaningful class, at these positions (counted from 1): %s.", some(empty))
    return names, np.concatenate(blocks)


def _features(path: Path, request: EmbedRequest) -> tuple[Sequence[str], Floats]:
    try:
        return read_new_features(path, request.width, request.feature_names)
    except InputError as error:
        if _is_of_texts(request) and path.suffix.casefold() in TABLES:
            raise InputError(f"{error} If it holds texts, name their column `text`.") from error
        raise


def _is_of_texts(request: EmbedRequest) -> bool:
    return request.provenance.get("samples") == "texts"


def _file_kind(request: EmbedRequest) -> Kind:
    """What a file is taken for if its suffix does not say."""
    return "sound" if request.provenance.get("samples") == "sounds" else "image"


def _samples(typed: Any, request: EmbedRequest) -> Path | list[Any]:
    """The path of a feature file, or else the images, sounds or texts that one input gives."""
    if not isinstance(typed, str):
        return [typed]
    if request.literal or not typed.strip():
        return [_text(typed)]
    from PIL import Image

    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (a text may begin with a tilde)
    suffix, is_of_texts = path.suffix.casefold(), _is_of_texts(request)
    is_path = suffix in (*_FEATURES, ".txt", *Image.registered_extensions())
    exists = os.path.exists(path)  # noqa: PTH110 (a text may be too long for a path)
    is_path |= kind_of(path) == "sound" and (exists or not is_of_texts)  # a text may end in .com.au
    if not exists:
        is_folder = typed.endswith(("/", os.sep)) and not is_of_texts
        is_link = "://" in typed and is_of_texts
        is_sentence = " " in path.name and is_of_texts
        if (is_path or is_folder) and not is_sentence and not is_link:
            hint = f" To classify it as a text, {_LITERAL}." if is_of_texts else ""
            raise InputError(f"{typed} does not exist.{hint}")
        return [_text(typed)]
    if is_of_texts:
        if not is_path or path.is_dir():
            log.warning("%r names no file of texts, so it was taken as a text itself.", typed)
            return [_text(typed)]
        if any(isinstance(each, str) and not os.path.exists(each) for each in request.inputs):  # noqa: PTH110
            log.warning("%r was read as a file. To classify it as a text, %s.", typed, _LITERAL)
    has_backbone = "backbone_revision" in request.provenance
    samples = _in_folder(path, _file_kind(request)) if path.is_dir() else _in_file(path, has_backbone)
    if not samples:
        raise InputError(f"{typed!r} is empty.")
    return samples


def _in_folder(folder: Path, kind: Kind) -> list[Path]:
    """A folder's files but its metadata. As in `data extract`, one with both kinds gives only one."""
    files = [path for path in files_under(folder) if not is_metadata(path)]
    others = [path for path in files if kind_of(path) == other_kind(kind)]
    if not others or kind not in map(kind_of, files):
        return files
    log.warning(left_out(folder, kind, others))
    return [path for path in files if kind_of(path) != other_kind(kind)]


def _in_file(path: Path, has_backbone: bool) -> Path | list[Any]:
    source = Source.alone(path)
    if source.suffix == ".txt":
        if not has_backbone and _has_numbers(path):
            return path
        return [text for line in source.text().split("\n") if (text := clean_name(line))]
    if source.suffix in TABLES and (has_backbone or not _has_numbers(path)):
        with suppress(NoHeader):
            table = replace(read_table(source, "text"), strict=True)
            return without_totals(table).column(table.position("text"))
    return path if source.suffix in _FEATURES else [path]


def _text(typed: str) -> str:
    """Clean a typed text, replacing the lone surrogates of a cut-off emoji, which tokenizers refuse."""
    return clean_name(typed.encode(errors="replace").decode())


def _name(sample: Any, position: int) -> str:
    if isinstance(sample, (str, Path)):
        return str(sample)
    return str(getattr(sample, "filename", "") or f"image {position + 1}")


def _has_numbers(path: Path) -> bool:
    """Whether the file could hold features."""
    try:
        return shape_of(Source.alone(path), 0)[-1:] != (0,)
    except NoHeader:
        return False


def _encoder(request: EmbedRequest, kind: str) -> Encoder:
    facts = request.provenance
    what = "is no feature file, so it is a text" if kind == "text" else f"is {one(kind)}"
    if "backbone_revision" not in facts:
        raise InputError(
            f"An input {what}, but the model's features did not come from `zslbench data extract`, so it "
            "takes feature files only."
        )
    if facts.get("samples", f"{kind}s") != f"{kind}s":
        advice = " Give sound files or their folders." if facts["samples"] == "sounds" else ""
        raise InputError(f"The model was fitted on {facts['samples']}, but an input {what}.{advice}")
    name, revision = request.backbone or facts["backbone"], facts["backbone_revision"]
    files = sorted(Path(name).absolute().rglob("*")) if Path(name).is_dir() else []
    encoder = _loaded(
        kind, name, request.device, revision, *((path, path.stat().st_mtime_ns) for path in files)
    )
    then, now = facts.get("backbone_manner") or _PLAIN, ", ".join(encoder.manner) or _PLAIN
    if then != now:
        log.warning(
            f"{name} may embed otherwise than it did for the training rows (now: {now}; recorded: {then}). "
            "To be sure that they match, extract the features and fit again."
        )
    return encoder


@lru_cache(maxsize=2)
def _loaded(kind: str, name: str, device: str, revision: str, *files: object) -> Encoder:
    """The encoder, kept for the next input until one of its folder's `files` changes."""
    encoder = _LOADERS[kind](name, device, None if Path(name).is_dir() else revision)
    if encoder.revision != revision:
        raise InputError(
            f"{name} is not the backbone that made the training rows. Name that with --backbone."
        )
    if isinstance(encoder, TextEncoder):
        encoder.take_role("rows")
    return encoder


def _embedded(
    encoder_of: Callable[[str], Encoder], samples: Sequence[Any], start: int, usual: Kind
) -> list[Floats]:
    """Embed samples in batches. `start` is the first one's position among all inputs, for messages."""
    texts = [sample for sample in samples if isinstance(sample, str)]
    files = (sample for sample in samples if not isinstance(sample, str))
    kinds = {(kind_of(sample) or usual) if isinstance(sample, Path) else "image" for sample in files}
    # Files of both kinds go by the one that the model does not take, and so are refused.
    kind = min(kinds - {usual}, default=usual) if kinds else "text"
    encoder = encoder_of(kind)
    if texts and kinds:
        what = f"{texts[0]!r} is no file" if texts[0] else f"its {kind} is missing"
        raise InputError(f"Sample {start + samples.index(texts[0]) + 1} is among {kind}s, but {what}.")

    def prepared(position: int) -> object:
        sample = samples[position]
        try:
            return encoder.prepare(sample if isinstance(sample, (str, Path)) else _as_file(sample))
        except Exception as error:  # Pillow's decoders raise many kinds
            name = _name(sample, start + position)
            raise InputError(f"Cannot read {name} as {one(kind)}: {error}.") from error

    if isinstance(encoder, TextEncoder):
        encoder.warn_of_cuts(texts)
    positions = range(len(samples))
    return [encoder(list(map(prepared, positions[part]))) for part in chunks(len(samples), _BATCH)]


def _as_file(image: Any) -> BytesIO:
    """An image in memory goes through the decoder of files, so that it gets the same features."""
    from PIL import ImageOps

    is_png = image.mode in ("1", "L", "LA", "P", "RGB", "RGBA") or (image.mode, image.format) == ("I", "PNG")
    ImageOps.exif_transpose(image).save(file := BytesIO(), "PNG" if is_png else "TIFF", compress_level=0)
    return file


@hookimpl
def zslbench_embedders() -> dict[str, Embedder]:
    return {"backbone": backbone}
