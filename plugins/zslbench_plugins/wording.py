"""Class names as ordinary words, and lists of names for messages."""

import re
from collections.abc import Iterable

# CUB's `001.` or a WordNet id. Any other leading number may be part of the name.
_SERIAL = re.compile(r"^(\d{3}\.|n\d{8}[-_ ])(?=[^\W\d])")
_JOINT = re.compile(r"_|(?<=\w)\+(?=\w)")
# Matched in a name's shape, where A is a capital and a is a small letter. `iPhone` and `SUVs` stay whole.
_WORD_START = re.compile(r"(?<=[Aa0]a)(?=A)|(?<=[A0])(?=Aaa)")
_CODE = re.compile(
    r"(class|cls|label|category|cluster|group|type|topic|intent|target|id)(\W*\d+|\W+[a-z])"
    r"|[a-z]{1,3}\W?\d{3,}|(?=.*\d)[\da-f-]{8,}|/[mg]/\w+"
)


def readable(class_name: str) -> str:
    """`001.Black_footed_Albatross`, `blue+whale` and `AnnualCrop` as words. `2_stars` keeps its number."""
    words = re.sub(r"^(\d+)\.(?=[^\W\d])", r"\1_", _SERIAL.sub("", class_name))
    words = words if " " in words else _split_camel_case(words)  # `MacBook Pro` is written as it reads
    return " ".join(_JOINT.sub(" ", words).split()) or class_name


def _split_camel_case(name: str) -> str:
    shape = "".join("A" if c.isupper() else "a" if c.islower() else "0" if c.isdigit() else "_" for c in name)
    starts = {found.start() for found in _WORD_START.finditer(shape)}
    return "".join(
        f" {c}" if at in starts and not name.endswith("Mc", 0, at) else c for at, c in enumerate(name)
    )


def is_code(class_name: str) -> bool:
    """Whether it has no meaning as words, like `17`, `class_3` or `n01440764`."""
    words = readable(class_name).casefold()
    return bool(_CODE.fullmatch(words)) or not re.search(r"[a-z][a-z+#]|[^\W\d_a-z]", words)


def some(names: Iterable[str], most: int = 6) -> str:
    """The first few names, for a message."""
    listed = list(names)
    shown = ", ".join(listed[:most])
    return f"{shown} and {len(listed) - most:,} more" if len(listed) > most else shown
