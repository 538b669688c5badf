"""Class vectors from language, for data with no attributes."""

import re
from collections.abc import Callable

from zslbench.api import AuxiliaryRequest, ClassVectors, InputError, hookimpl

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def readable(class_name: str) -> str:
    """`001.Black_footed_Albatross` and `blue+whale` as words."""
    words = re.sub(r"(?<=\w)\+(?=\w)|_", " ", re.sub(r"^\d+[._](?=[^\W\d])", "", class_name))
    return " ".join(words.split()) or class_name


def text(request: AuxiliaryRequest) -> ClassVectors:
    """Sentence embeddings of the class descriptions, or else of the class names: `text` or `text:MODEL`."""
    try:
        from sentence_transformers import SentenceTransformer
        from transformers import logging
    except ImportError as error:
        raise InputError("--aux text needs an extra. In the checkout: pip install '.[text]'.") from error

    logging.disable_progress_bar()
    name = request.argument or DEFAULT_MODEL
    try:
        model = SentenceTransformer(name, device="cpu", model_kwargs={"use_safetensors": True})
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"Cannot load the text model {name}: {reason}.") from error
    texts = list(request.descriptions or map(readable, request.class_names))
    source = "descriptions" if request.descriptions else "names"
    return ClassVectors(
        model.encode(texts, show_progress_bar=False), note=f"class {source} embedded by {name}"
    )


@hookimpl
def zslbench_auxiliaries() -> dict[str, Callable[[AuxiliaryRequest], ClassVectors]]:
    return {"text": text}
