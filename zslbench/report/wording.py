"""Helpers that build phrases and join the parts of a text."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def joined(*parts: str, by: str = " ") -> str:
    """Join the parts that are not empty."""
    return by.join(filter(None, parts))


def paragraphs(*blocks: str) -> str:
    return joined(*blocks, by="\n\n")


def and_list(words: Sequence[str]) -> str:
    return joined(", ".join(words[:-1]), words[-1], by=" and ")


def bracketed(words: Sequence[str]) -> str:
    """A suffix such as " (a, b)", which is empty if there are no words."""
    return f" ({', '.join(words)})" if words else ""
