"""Puts the page's markup, style, script and data into one file."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

from zslbench.board.declaration import Board
from zslbench.board.pages.files import FRONT
from zslbench.board.pages.front import Front
from zslbench.board.pages.interactive.data import page_data

_SCRIPTS = ["elements.js", "state.js", "answers.js", "ranking.js", "entry.js", "compare.js", "main.js"]


def interactive_page(front: Front, declared: Board | None, built_in: Mapping[str, Mapping[str, str]]) -> str:
    """The HTML document. Its content security policy allows only its own script and style."""
    style, script = _asset("page.css"), "".join(map(_asset, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src {_source(style)}; script-src {_source(script)}"
    data = _embedded(page_data(front, declared, built_in))
    fields = {"policy": policy, "style": style, "script": script, "data": data, "front": FRONT}
    return Template(_asset("page.html")).substitute(fields).strip()


def _asset(name: str) -> str:
    return "\n" + (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _embedded(data: Any) -> str:
    """JSON with no `<`, so no name can end its element, and with a line for each item, so diffs are short."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    # Within a string a quote is escaped, so this pattern is always the start of an object.
    return text.replace("<", "\\u003c").replace('{"id":', '\n{"id":')
