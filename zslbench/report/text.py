"""Keeps users' text as text in each place that it is written to."""

import hashlib
import re
import unicodedata

_JOINERS = "\u200c\u200d"  # invisible, but part of ordinary spelling in several scripts

_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|&~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is never emphasis
    r"|:(?=//)|(?<=www)\."  # would become a link
    r"|^[-+](?=[\s-]|$)"  # would start a list or a rule
)

_LATEX_COMMANDS = {
    "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "`": "textasciigrave",
    "<": "textless", ">": "textgreater", "|": "textbar", "–": "textendash", "—": "textemdash",
    "†": "dag", "‡": "ddag", "…": "dots", "·": "textperiodcentered", "’": "textquoteright",
    "ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ł": "l", "Ł": "L",
}  # fmt: skip
_LATEX_MATHS = {"±": "pm", "≈": "approx", "×": "times", "λ": "lambda"} | {
    letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"
}
_LATEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    # Braces keep these from being read as options of the \\ or \midrule before them.
    **{sign: "{" + sign + "}" for sign in "[]*"},
    **{sign: rf"\{name}{{}}" for sign, name in _LATEX_COMMANDS.items()},
    **{sign: rf"$\{name}$" for sign, name in _LATEX_MATHS.items()},
    '"': r'\texttt{"}',
}
_LATEX_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip


def printable(text: str) -> str:
    """One line, with control characters (terminal escapes, direction overrides) spelt out."""
    return "".join(
        char if char.isprintable() or char in _JOINERS else char.encode("unicode_escape").decode()
        for char in " ".join(text.split())
    )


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
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _LATEX_ACCENTS:
        return rf"\{_LATEX_ACCENTS[accent]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"


def spreadsheet(text: str) -> str:
    """A CSV field that no spreadsheet takes for a formula."""
    line = printable(text)
    return "'" + line if unicodedata.normalize("NFKC", line).startswith(("=", "+", "-", "@")) else line


def file_stem(name: str) -> str:
    """A name that is safe on any file system and in a link. One that had to change gets a digest."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:48]
    reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem)
    return stem if stem == name.lower() and not reserved else f"{stem or 'x'}-{digest(name)[:6]}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
