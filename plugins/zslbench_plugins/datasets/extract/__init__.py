"""`zslbench data extract`: makes a dataset folder from labelled images, sounds or texts."""

import shlex
from collections.abc import Callable
from pathlib import Path

from zslbench.api import ExtractRequest, hookimpl
from zslbench_plugins.datasets.extract.file_sets import file_samples, lists_files
from zslbench_plugins.datasets.extract.kinds import Kind
from zslbench_plugins.datasets.extract.samples import log, text_samples
from zslbench_plugins.datasets.extract.writing import Written, write_features
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.encoders.batches import Encoder
from zslbench_plugins.encoders.images import ImageEncoder
from zslbench_plugins.encoders.sounds import DEFAULT_BACKBONE, SoundEncoder
from zslbench_plugins.encoders.texts import DEFAULT_MODEL, text_encoder
from zslbench_plugins.wording import some


def files(request: ExtractRequest) -> None:
    """As `images` or as `sounds`, by which of the two the folder or list has more of."""
    _extract_files(request, None)


def images(request: ExtractRequest) -> None:
    """Features of a folder of images per class, from a Hugging Face vision model."""
    _extract_files(request, "image")


def sounds(request: ExtractRequest) -> None:
    """Features of a folder of sounds per class, from the encoder of a Whisper or wav2vec2 model."""
    _extract_files(request, "sound")


def texts(request: ExtractRequest) -> None:
    """Features of a table with the columns text and class, from a sentence model."""
    if lists_files(request.source):
        return files(request)
    samples = text_samples(request.source, request.held_out is not None)
    encoder = text_encoder(request.backbone or DEFAULT_MODEL, request.device)
    _report(write_features(encoder, samples, request), request.source)


def _extract_files(request: ExtractRequest, kind: Kind | None) -> None:
    samples = file_samples(request.source, request.out, request.held_out is not None, kind)
    encoder: Encoder
    if samples.kind == "sound":
        encoder = SoundEncoder(request.backbone or DEFAULT_BACKBONE, request.device)
    else:
        encoder = ImageEncoder(request.backbone or "microsoft/resnet-50", request.device)
    _report(write_features(encoder, samples, request), request.source)


def _report(written: Written, source: Path) -> None:
    if written.conflicts:
        log.warning(
            f"{source} {written.conflicts}. Multi-label data is out of scope, so each copy is a sample."
        )
    print(f"{len(written.classes):,} classes: {some(map(repr, sorted(written.classes)), 10)}.")
    print(_next_step(written))


def _next_step(written: Written) -> str:
    """Suggest a `zslbench compare` command that works on the new folder."""
    out = written.features.parent
    stems = {path.stem.casefold() for path in entries(out)}
    if len(written.classes) < 4:
        return f"A comparison needs 2 seen and 2 unseen classes, and {out} has {len(written.classes)} in all."
    # A bare name might be taken for a registered dataset.
    folder = str(out) if out.is_absolute() else f"./{out.as_posix()}"
    command = ["zslbench", "compare", "--dataset", folder, "--features", written.features.stem]
    has_splits = not stems.isdisjoint(["splits", "split", "testclasses"])
    if not has_splits and len(written.classes) < 8:  # too few for folds4
        command += ["--split", "pairs"]
    if written.is_joint:
        command += ["--aux", "text", "--method", "cosine", "--method", "residual"]
    elif "attributes" not in stems:
        command += ["--aux", "text"]
    is_mute = "text" in command and "descriptions" not in stems and all(map(str.isdigit, written.classes))
    advice = f"The classes are numbers, so first describe them in {Path(out, 'descriptions.csv')}.\n"
    return f"{advice if is_mute else ''}Next: {shlex.join(command)}"


@hookimpl
def zslbench_extractors() -> dict[str, Callable[[ExtractRequest], None]]:
    return {"files": files, "images": images, "sounds": sounds, "texts": texts}
