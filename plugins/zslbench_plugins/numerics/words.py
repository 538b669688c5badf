"""Names as vectors: by their spelling, or by a pretrained text model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from zslbench.api import Floats, unit_rows
from zslbench_plugins.encoders.texts import TextEncoder, text_encoder
from zslbench_plugins.wording import readable

_PIECE = 4  # letters
_READING = 2  # the version of the rules by which a name becomes a text


@dataclass(frozen=True, eq=False)
class Words:
    """Names → rows of length 1. Without a `model`, a row marks the known pieces that the name contains."""

    model: str  # NAME or NAME@REVISION
    pieces: tuple[str, ...]
    reading: int = 1  # what a model that was saved without this field gets: see `_plain`

    @classmethod
    def of(cls, model: str, known: Sequence[str]) -> "Words":
        pieces = set() if model else {piece for name in known for piece in _pieces(_plain(name, _READING))}
        return cls(model, tuple(sorted(pieces)), _READING)

    def __call__(self, names: Sequence[str]) -> Floats:
        texts = tuple(_plain(name, self.reading) for name in names)
        if self.model:
            return _embedded(self.model, texts, self.reading)
        columns = {piece: column for column, piece in enumerate(self.pieces)}
        marks = np.zeros((len(names), max(len(columns), 1)))
        for row, pieces in zip(marks, map(_pieces, texts), strict=True):
            row[[columns[piece] for piece in pieces if piece in columns]] = 1 / max(len(pieces), 1) ** 0.5
        return marks


def _plain(name: str, reading: int) -> str:
    """The name as words. Reading 1, of older saved models, drops any leading number and keeps CamelCase."""
    name = name.replace("::", " ")
    if reading > 1:
        return readable(name)
    words = re.sub(r"(?<=\w)\+(?=\w)|_", " ", re.sub(r"^\d+[._](?=[^\W\d])", "", name))
    return " ".join(words.split()) or name


def _pieces(text: str) -> set[str]:
    """The text's words, and their character n-grams."""
    words = [f"<{word}>" for word in re.findall(r"\w+", text.casefold())]
    return {*words, *(word[at : at + _PIECE] for word in words for at in range(len(word) - _PIECE + 1))}


@lru_cache(maxsize=32)
def _embedded(model: str, texts: tuple[str, ...], reading: int) -> Floats:
    return unit_rows(np.asarray(_encoder(model, reading)(texts), np.float64))


@lru_cache(maxsize=1)
def _encoder(model: str, reading: int) -> TextEncoder:
    name, _, revision = model.partition("@")
    encoder = text_encoder(name, revision=revision or None)
    if reading > 1:
        encoder.take_role("classes")
    return encoder
