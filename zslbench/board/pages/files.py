"""Writes and checks the board's files. Each is stamped as generated, and no unstamped file is touched."""

import os
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

from PIL import Image

from zslbench.api import InputError
from zslbench.board.pages.plots import Plot
from zslbench.records.store import write_whole

Content: TypeAlias = str | Plot

FRONT, RANKING, UNRANKED, QUOTED = "README.md", "ranking.md", "unranked.md", "quoted.md"
INTERACTIVE, DATASETS, PLOTS = "index.html", "datasets", "plots"
ABOUT = "about.md"  # the user's own page, which the front page links to
_PLACES = ["*.md", INTERACTIVE, f"{DATASETS}/*.md", f"{PLOTS}/*.png"]


def differences(folder: Path, content: Mapping[str, Content]) -> list[str]:
    """A line for each file that is not as `write` would leave it."""
    found = []
    for name, item in content.items():
        if not os.path.lexists(folder / name):
            found.append(f"{folder / name} is missing")
        elif (held := _read(folder, name)) is None:
            found.append(f"{folder / name} was not made by zslbench publish")
        elif isinstance(item, Plot) and held != item.digest:
            found.append(f"{folder / name} is out of date")
        elif isinstance(item, str) and held != _page(name, item):
            lines = enumerate(zip_longest(held.split("\n"), _page(name, item).split("\n")), start=1)
            first = next(number for number, (old, new) in lines if old != new)
            found.append(f"{folder / name} differs from line {first} on")
    return found + [f"{folder / name} is left over" for name in _left_over(folder, content)]


def write(folder: Path, content: Mapping[str, Content]) -> None:
    """Write the board and remove leftover files. Nothing is written if a user's file is in the way."""
    from zslbench.board.pages.drawing import png

    encoded = {}
    for name, item in content.items():
        held = _read(folder, name)
        if held is None and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} was not made by zslbench publish, so nothing was written. "
                "Move it, or choose another folder with --pages."
            )
        if isinstance(item, str):
            encoded[name] = _page(name, item).encode()
        elif held != item.digest:  # redrawing on another machine would only change the bytes
            encoded[name] = png(item, {"Comment": _stamp(name), "Digest": item.digest})
    try:
        for parent in {(folder / name).parent for name in content}:  # first, as a file may be in its way
            parent.mkdir(parents=True, exist_ok=True)
        for name, data in encoded.items():
            write_whole(folder / name, data)
        for name in _left_over(folder, content):
            (folder / name).unlink()
    except OSError as error:
        place = error.filename or folder
        raise InputError(f"Cannot write the board to {place}: {error.strerror}.") from error


def _stamp(name: str) -> str:
    return f"{name} is made by zslbench publish from the result records; edits will be lost."


def _page(name: str, body: str) -> str:
    return f"<!-- {_stamp(name)} -->\n\n{body}\n"


def _read(folder: Path, name: str) -> str | None:
    """A generated page's text or a generated plot's hash; None for any other file, even a renamed copy."""
    path = folder / name
    try:
        if not path.is_file():
            return None
        if path.suffix != ".png":
            page = path.read_text(encoding="utf-8-sig", errors="replace")
            return page if page.startswith(f"<!-- {_stamp(name)} -->") else None
        with Image.open(path, formats=["PNG"]) as picture:
            return _digest(picture) if picture.info.get("Comment") == _stamp(name) else None
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _digest(picture: Image.Image) -> str:
    try:
        picture.verify()
    except (OSError, SyntaxError):
        return "damaged"
    return picture.info.get("Digest", "")


def _left_over(folder: Path, content: Mapping[str, Content]) -> list[str]:
    names = (path.relative_to(folder).as_posix() for place in _PLACES for path in sorted(folder.glob(place)))
    return [name for name in names if name not in content and _read(folder, name) is not None]
