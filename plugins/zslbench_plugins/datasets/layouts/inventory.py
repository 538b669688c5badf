"""A dataset folder's files and settings, and the roles that say what each file was used for.

Readers return roles with their results and never store them here, so a step depends only on its arguments.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from zslbench.api import InputError, clean_name, read_text
from zslbench_plugins.datasets.layouts.files import ARRAYS, TABLES, TEXTS, entries, reading
from zslbench_plugins.datasets.layouts.formats.typed_tables import sheet_names
from zslbench_plugins.datasets.layouts.formats.yaml_file import (
    READING,
    Settings,
    as_facts,
    is_setting,
    parse_settings,
    parse_yaml,
    yaml_file,
)
from zslbench_plugins.wording import some

T = TypeVar("T")
_PARTS = ("samples", "attributes", "splits", "split", "descriptions", "features")  # names of files or sheets
OUT_OF_SCOPE = "out_of_scope"  # a subfolder of samples that belong to no class
STREAMED_BYTES = 2**24  # a larger .txt file is never held whole
_SUFFIXES = (*TABLES, ".json", *ARRAYS, *TEXTS)
_PROSE = re.compile(
    r"(readme|licen[cs]e|copying|citation)[\w-]*(\.(txt|md|rst|cff))?|thumbs\.db|desktop\.ini", re.IGNORECASE
)
_ASSUMED = "Windows-1252"


class FileKind(NamedTuple):
    """The names, most preferred first, and the suffixes under which a folder may hold one of its parts."""

    names: Sequence[str]
    suffixes: Sequence[str] = TABLES


@dataclass(frozen=True)
class Unused:
    """The role of a file that could not be used."""

    reason: str


Roles: TypeAlias = Mapping["Source", str | Unused]


@dataclass(frozen=True)
class Source:
    """A file to read, or a workbook's sheet that is treated as a file."""

    path: Path
    inventory: "Inventory" = field(compare=False, repr=False)
    sheet: str = ""

    @classmethod
    def alone(cls, path: Path) -> "Source":
        """A file outside any dataset folder, to which no dataset.yaml applies."""
        return cls(path, Inventory(path.parent))

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    @property
    def name(self) -> str:
        return (self.sheet.strip() or self.path.stem).casefold()

    @property
    def suffix(self) -> str:
        return self.path.suffix.casefold()

    @cached_property
    def file(self) -> str:
        """Its path from the dataset folder."""
        return Path(os.path.relpath(self.path, self.inventory.path)).as_posix()

    @property
    def label(self) -> str:
        return f"{self.file}, sheet {self.sheet}" if self.sheet else self.file

    @property
    def aliases(self) -> list[str]:
        """The names by which dataset.yaml may refer to it."""
        return [clean_name(name) for name in (self.name, self.file, self.path.name)]

    @property
    def is_prose(self) -> bool:
        return bool(_PROSE.fullmatch(self.path.name))

    @property
    def is_large(self) -> bool:
        with reading(self.path, "a file"):
            return self.path.stat().st_size > STREAMED_BYTES

    def stated(self, key: str) -> list[str]:
        """A setting's values where dataset.yaml gives them for this file by name."""
        settings = self.inventory.settings
        return next((settings[key, name] for name in self.aliases if (key, name) in settings), [])

    def settings(self, key: str) -> list[str]:
        """A setting's values for this file, or else for the whole folder."""
        settings = self.inventory.settings
        return next((settings[key, name] for name in (*self.aliases, "") if (key, name) in settings), [])

    def setting(self, key: str) -> str:
        return "".join(self.settings(key))

    def example(self, key: str, value: str) -> str:
        """The line of dataset.yaml that sets `key` for this file."""
        return f"`{key}: {{{self.name if self.sheet else self.file}: {value}}}`"

    def advice(self, in_dataset: str, alone: str) -> str:
        """Pick the advice for a message: dataset.yaml applies only to files in a dataset folder."""
        return in_dataset if self.inventory.is_dataset else alone

    def text(self) -> str:
        try:
            text = read_text(self.path, self.setting("encoding"), self._decoded_as)
        except UnicodeError as error:
            raise InputError(f"{str(error).rstrip('.')}{self._or_state_it}.") from error
        return text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")

    def lines(self) -> Iterator[str]:
        """Each line, from a file of any size."""
        if not self.is_large:
            yield from self.text().split("\n")
            return
        encoding = "".join(self.stated("encoding")) or "utf-8-sig"
        with reading(self.path, "text"), self.path.open(encoding=encoding, errors="replace") as stream:
            yield from stream

    def unused(self, reason: str) -> Roles:
        return {self: Unused(reason.replace(str(self), "it").rstrip("."))}

    @property
    def is_ignored(self) -> bool:
        names = {self.file.casefold(), (self.sheet or self.file).casefold()}
        ignored = self.inventory.settings.get(("ignore_files", ""), [])
        patterns = [each.casefold().rstrip("/") for each in ignored]
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)

    @property
    def _or_state_it(self) -> str:
        return self.advice(", or state its encoding in dataset.yaml, as in `encoding: gbk`", "")

    def _decoded_as(self, encoding: str) -> None:
        if encoding != "UTF-8":
            self.inventory.log.encodings[self.label] = encoding
        if encoding == _ASSUMED and not self.setting("encoding"):
            self.inventory.warn(
                f"{self.label} is not UTF-8, so it was read as {_ASSUMED}",
                f"If names look wrong, save it as UTF-8{self._or_state_it}",
            )


@dataclass
class ReadLog:
    """What reading a folder has warned of, decoded and parsed. No file's role depends on it."""

    warnings: dict[str, bool] = field(default_factory=dict)  # with whether each belongs in the record
    encodings: dict[str, str] = field(default_factory=dict)  # by label, of the files that are not UTF-8
    parsed: dict[Any, Any] | None = field(default_factory=dict)  # None once the dataset is loaded


def cached_while_loading(parse: Callable[[Source], T]) -> Callable[[Source], T]:
    """Parse a file only once while its dataset loads, and keep nothing in memory afterwards."""

    def cached(source: Source) -> T:
        if (parsed := source.inventory.log.parsed) is None:
            return parse(source)
        if (parse, source) not in parsed:
            parsed[parse, source] = parse(source)
        return parsed[parse, source]

    return cached


@dataclass(frozen=True, eq=False)
class Inventory:
    """The listing of a folder, with what its dataset.yaml says."""

    path: Path
    is_dataset: bool = False
    listing: Sequence[tuple[Path, str]] = ()  # each file, with a sheet's name or ""
    yaml: Path | None = None
    settings: Settings = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)  # the rest of dataset.yaml
    log: ReadLog = field(default_factory=ReadLog)

    @classmethod
    def of(cls, folder: Path) -> "Inventory":
        listing = [(path, sheet) for path in _paths(folder) for sheet in _sheets(path)]
        plain = cls(folder, True, listing, yaml_file(folder, "dataset"))
        return plain._with_settings(plain.yaml) if plain.yaml else plain

    @cached_property
    def sources(self) -> Sequence[Source]:
        """The files that are not under `ignore_files`."""
        listed = (Source(path, self, sheet) for path, sheet in self.listing)
        return tuple(source for source in listed if not source.is_ignored)

    def find(self, kind: FileKind) -> Source | None:
        """The preferred file of this kind."""
        return next(iter(self._all(kind)), None)

    def passed_over(self, *kinds: FileKind) -> Roles:
        """The roles of the files of these kinds to which `find` prefers another."""
        groups = map(self._all, kinds)
        return {each: Unused(f"{found[0].label} is read instead") for found in groups for each in found[1:]}

    def warn(self, fact: str, mend: str, for_record: bool = True) -> None:
        if fact not in self.log.warnings:
            self.log.warnings[fact] = for_record
            text = f"{self.path.name}: {fact}. {mend}." if self.is_dataset else f"{fact}. {mend}."
            shown = (char if char.isprintable() else ascii(char)[1:-1] for char in text)
            logging.getLogger("zslbench").warning("%s", "".join(shown))

    def close(self, roles: Roles) -> tuple[dict[str, str], str]:
        """Warn of the unused files. Return each file's role by label, and the warnings for the record."""
        self.log.parsed = None
        stated = some(dict.fromkeys(key for key, _ in self.settings), len(READING))
        about = f"provenance and settings: {stated}" if stated else "provenance and settings"
        used: dict[Source, str] = {Source(self.yaml, self): about} if self.yaml else {}
        listed = (Source(path, self, sheet) for path, sheet in self.listing)
        used |= {each: "not used: it is under ignore_files" for each in listed if each.is_ignored}
        used |= {source: role for source, role in roles.items() if isinstance(role, str)}
        unused = {source: roles.get(source) for source in self.sources if source not in used}
        if shown := [with_reason(source, roles) for source in unused if not source.is_prose]:
            mend = "To silence this, list them under `ignore_files` in dataset.yaml"
            self.warn(f"not used: {some(shown, 20)}", mend, for_record=False)
        files = {source.label: role for source, role in used.items()}
        for source, role in unused.items():
            files[source.label] = f"not used: {role.reason}" if isinstance(role, Unused) else "not used"
        for label in files.keys() & self.log.encodings.keys():
            files[label] += f"; read as {self.log.encodings[label]}"
        notes = "; ".join(fact for fact, for_record in self.log.warnings.items() if for_record)
        return dict(sorted(files.items())), notes

    def _all(self, kind: FileKind) -> list[Source]:
        found = [each for each in self.sources if each.name in kind.names and each.suffix in kind.suffixes]
        return sorted(found, key=lambda each: (bool(each.sheet), kind.names.index(each.name)))

    def _with_settings(self, path: Path) -> "Inventory":
        names, encodings = {name for each in self.sources for name in each.aliases}, list[str]()
        content = parse_yaml(path, partial(read_text, tell=encodings.append))
        if encodings != ["UTF-8"]:  # it may be in the encoding that it states
            source = Source(path, replace(self, settings=parse_settings(content, path, names)))
            content = parse_yaml(path, lambda _: source.text())
        settings = parse_settings(content, path, names)
        facts = as_facts({key: value for key, value in content.items() if not is_setting(key, value)})
        for key in sorted(facts.keys() - READING):
            for near in get_close_matches(key, READING, 1, 0.85):
                self.warn(f"{key} in {path.name} is no setting", f"Write {near} if you meant that", False)
        return replace(self, settings=settings, facts=facts)


def with_reason(source: Source, roles: Roles) -> str:
    """A file's label for a message, with the reason if it could not be used."""
    label = f"{source.label}/" if source.path.is_dir() else source.label
    return f"{label} ({role.reason})" if isinstance(role := roles.get(source), Unused) else label


def _paths(folder: Path) -> list[Path]:
    """A folder's entries, with the preferred formats first."""
    paths = [path for path in entries(folder) if not (path.name == OUT_OF_SCOPE and path.is_dir())]
    for nested in [path for path in paths if path.name == "Features" and path.is_dir()]:  # as AwA has it
        if inner := [path for each in entries(nested) if each.is_dir() for path in entries(each)]:
            paths = [path for path in paths if path != nested] + inner
    return sorted(paths, key=lambda path: (*_SUFFIXES, path.suffix.casefold()).index(path.suffix.casefold()))


def _sheets(path: Path) -> list[str]:
    """The sheets that count as files, where they are named like a folder's files. "" is the whole file."""
    try:
        sheets = sheet_names(path) if path.suffix.casefold() == ".xlsx" else []
    except InputError:  # reported if the file is wanted
        sheets = []
    stem, parts = path.stem.casefold(), [sheet for sheet in sheets if sheet.strip().casefold() in _PARTS]
    if not parts or (stem in _PARTS and len(sheets) == 1):
        return [""]
    return ["", *parts] if stem in set(_PARTS) - {sheet.strip().casefold() for sheet in parts} else sheets
