"""Reading the text files that users save."""

import math
from collections.abc import Callable
from pathlib import Path

from zslbench.api.errors import InputError, as_input_error
from zslbench.api.limits import MAX_TEXT_BYTES

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


class UnknownEncoding(InputError, UnicodeError):
    """None of the encodings that are tried fits the file."""


def read_text(path: Path, encoding: str = "", tell: Callable[[str], None] = lambda used: None) -> str:
    """The text of a file, without its byte-order mark.

    A file that is neither UTF-8 nor UTF-16 is read in `encoding`, or else as Windows-1252. `tell` is given
    the name of the encoding that was used.
    """
    from charset_normalizer import from_bytes

    with as_input_error(f"Cannot read {path}", OSError):
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit for text, {MAX_TEXT_BYTES // 2**30} GiB.")
        content = path.read_bytes()
    # With no threshold, a table of numbers and symbols is not taken for binary data.
    matches = from_bytes(content, cp_isolation=[*_ENCODINGS], threshold=math.inf, preemptive_behaviour=False)
    fitting = {name: match for match in matches for name in match.could_be_from_charset}
    # Windows-1252 decodes almost any bytes, so it comes last however natural its reading looks.
    found = next((name for name in _ENCODINGS if name in fitting), None)
    if encoding and found in (None, "cp1252"):
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"Cannot read {path} in the stated encoding {encoding!r}: {error}. "
                "Correct the encoding, or save the file as UTF-8."
            ) from error
        tell(encoding)
        return text
    if found is None:
        raise UnknownEncoding(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    tell(_ENCODINGS[found])
    return str(fitting[found])
