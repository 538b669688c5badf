"""Reading the text files that users save."""

from pathlib import Path

from zslbench.api.errors import InputError
from zslbench.api.limits import MAX_TEXT_BYTES


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, without its byte-order mark."""
    from charset_normalizer import from_path

    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit for text, {MAX_TEXT_BYTES // 2**30} GiB.")
        # A chaos threshold of 1 keeps tables of numbers and symbols from being taken for binary data.
        match = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)
