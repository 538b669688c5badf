"""Word vectors in the text forms of GloVe and word2vec: a word and its numbers on each line."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from zslbench.api import ClassVectors, Floats, InputError, clean_name
from zslbench_plugins.datasets.layouts.formats.cells import is_number
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.wording import readable, some

_LOOKED_AT = 20  # lines


def vector_width(source: Source, classes: Collection[str]) -> int:
    """How many numbers follow each word, or 0 if this is no file of word vectors."""
    first, *rest = [line.split() for line in islice(filter(str.strip, source.lines()), _LOOKED_AT)] or [[]]
    if _is_count_line(first) and rest and all(len(cells) > int(first[1]) > 1 for cells in rest):
        return int(first[1])
    rows = [first, *rest]
    words = [cells[0] for cells in rows if cells]
    if all(map(is_number, words)) and not (set(words) <= set(classes) and len(set(words)) == len(words)):
        return 0
    width = min(len([*takewhile(is_number, reversed(cells[1:]))]) for cells in rows)
    return width if width > 1 else 0


def first_words(source: Source, most: int) -> list[str]:
    return [line.split(maxsplit=1)[0] for _, line in islice(_entries(source), most)]


@dataclass(frozen=True)
class WordVectors:
    source: Source

    def listed(self, classes: Sequence[str]) -> list[str]:
        """No classes, since a vocabulary's other words are not classes."""
        return []

    def read(self, classes: Sequence[str]) -> ClassVectors:
        """Each class's own vector or, where it has none, the mean of its words' vectors."""
        words = {name: readable(name).split() for name in classes}
        bare = {name: re.sub(r"^\d+[._](?=[^\W\d])", "", name) for name in classes}
        texts = [text for name in classes for text in (name, bare[name], *words[name])]
        wanted = {each for text in texts for each in _spellings(text)}
        found = _vectors(self.source, wanted, vector_width(self.source, classes))

        def vector(text: str) -> Floats | None:
            return next((found[spelling] for spelling in _spellings(text) if spelling in found), None)

        def parts_of(name: str) -> list[str]:
            return [name] if vector(name) is not None else readable(name).split()

        parts = {name: parts_of(name) for name in classes}
        numbers = [words[name][0] for name in classes if parts[name] != [name] and bare[name] != name]
        # `01_cat` and `02_dog` need no vectors for their numbers, if the names differ without them.
        if any(vector(number) is None for number in numbers) and len(set(bare.values())) == len(bare):
            parts = {name: own if own == [name] else parts_of(bare[name]) for name, own in parts.items()}
        lacking = {name: word for name in classes for word in parts[name] if vector(word) is None}
        if lacking:
            shown = some(
                repr(word) if word == name else f"{word!r} (in {name!r})" for name, word in lacking.items()
            )
            mend = "Add a line for each, or rename the class"
            raise InputError(f"{self.source} has no vector for {shown}. {mend}.")
        means = sum(len(own) > 1 for own in parts.values())
        return ClassVectors(
            np.array([np.mean(np.array([*map(vector, parts[name])]), axis=0) for name in classes]),
            note=f"{means} classes have the mean of their words' vectors" if means else "",
            origin=f"{self.source.label}: word vectors, looked up by class name",
        )


def _spellings(name: str) -> list[str]:
    """The spellings to look up: the name itself, then joined by spaces, `_` or `-`, then in lower case."""
    phrases = [name, *(readable(name).replace(" ", joint) for joint in " _-")]
    return [*phrases, *map(str.lower, phrases)]


def _vectors(source: Source, wanted: Collection[str], width: int) -> dict[str, Floats]:
    """Parse only the lines of the wanted words, since a vocabulary may take gigabytes."""
    starts, found = {word.split()[0] for word in wanted}, dict[str, Floats]()
    for number, line in _entries(source):
        if clean_name(start := line.split(maxsplit=1)[0]) not in starts:
            continue
        word, *cells = line.rsplit(maxsplit=width)
        if (word := clean_name(word)) not in wanted:
            continue
        try:
            values = np.array(cells, np.float64).reshape(width)
        except ValueError as error:
            raise InputError(
                f"{source}, line {number}: {start!r} must be followed by {width} numbers with decimal points."
            ) from error
        if not np.array_equal(found.setdefault(word, values), values) or not np.isfinite(values).all():
            raise InputError(f"{source}, line {number}: {word!r} must have one vector, of finite numbers.")
    return found


def _entries(source: Source) -> Iterator[tuple[int, str]]:
    lines = ((number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    yield from (first for first in islice(lines, 1) if not _is_count_line(first[1].split()))
    yield from lines


def _is_count_line(cells: Sequence[str]) -> bool:
    """Whether this is word2vec's first line, with the number of words and of dimensions."""
    return len(cells) == 2 and all(map(str.isdecimal, cells))
