"""Escapes users' text for Markdown, LaTeX, spreadsheets and file names."""

import hashlib
import re
import unicodedata

from zslbench.api.names import printable

_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|&~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is never emphasis
    r"|:(?=//)|(?<=www)\."  # would become a link
    r"|^[-+](?=[\s-]|$)"  # would start a list or a rule
)

# What plain pdflatex has glyphs for: Latin and Greek letters and a few signs, less those that need T1 fonts.
_TYPESET = re.compile("(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])[ -ſΑ-Ωα-ω–—†‡…’≈]")
# Braces keep the first three from being read as options of the \\ or \midrule before them.
_LATEX = {
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
}


def shortened(text: str, limit: int) -> str:
    line = printable(text)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def latex(text: str) -> str:
    """ASCII that plain pdflatex accepts. A character with no glyph is written as its code point."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-(?=-)", "-{}", escaped)


def _latex_character(char: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    encoded = unicode_to_latex(char, unknown_char_warning=False) if _TYPESET.match(char) else ""
    if not (encoded and encoded.isascii()):
        return f"{{[}}U+{ord(char):04X}{{]}}"
    return _LATEX.get(char) or re.sub(r"^\\ensuremath\{(.*)\}$", r"$\1$", encoded)


def spreadsheet(text: str) -> str:
    """A CSV field that no spreadsheet takes for a formula."""
    line = printable(text)
    return "'" + line if unicodedata.normalize("NFKC", line).startswith(("=", "+", "-", "@")) else line


def file_stem(name: str) -> str:
    """A name that is safe on any file system and in a link. A hash is added if it had to change."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:48]
    reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem)
    return stem if stem == name.lower() and not reserved else f"{stem or 'x'}-{digest(name)[:6]}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
