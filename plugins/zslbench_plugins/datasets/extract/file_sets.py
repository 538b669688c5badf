"""Images or sounds with their classes: from their folders, or a list such as metadata.csv or CoOp's."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

from zslbench.api import InputError, clean_name
from zslbench_plugins.datasets.extract.kinds import Kind, commonest_kind, kind_of, left_out, other_kind
from zslbench_plugins.datasets.extract.samples import Samples, checked, class_columns, log, table_samples
from zslbench_plugins.datasets.layouts.files import TABLES, entries
from zslbench_plugins.datasets.layouts.formats.cells import heading_key, is_file_heading
from zslbench_plugins.datasets.layouts.formats.table import NoHeader, Table, read_table
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.parts.labels import named
from zslbench_plugins.datasets.layouts.parts.samples import PART
from zslbench_plugins.wording import some

_SOUND_HEADING = re.compile(r"(audio|sound|wav|clip|slice)(file)?(name|path)?|fname")
_CLUTTER = ("thumbs.db", "desktop.ini")
_LIST = "a metadata.csv with the columns file_name and class"


def file_samples(source: Path, out: Path, will_draw_held_out: bool, kind: Kind | None) -> Samples:
    """The source's files of this kind or, if none is given, of the kind that it has more of."""
    samples = _from_list(source, kind) if source.is_file() else _from_folder(source, out, kind)
    return checked(_of_one_kind(samples, source, kind), source, will_draw_held_out)


def lists_files(path: Path) -> bool:
    """Whether a file is CoOp's split file, or a table that names files and is metadata or has no texts."""
    if _coop_rows(path):
        return True
    with suppress(NoHeader):
        # With `text` as a heading too, a row whose class is `audio` or `image` is not taken for the header.
        table = _file_table(path, "text")
        is_list = table.find("text") is None or path.stem.casefold() == "metadata"
        return is_list and any(map(_names_files, table.header))
    return False


def is_metadata(path: Path) -> bool:
    return path.stem.casefold() == "metadata" and path.suffix.casefold() in TABLES


def files_under(folder: Path) -> list[Path]:
    """List the files under a folder, without hidden files and those that a file manager leaves."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.name.casefold() not in _CLUTTER
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _of_one_kind(samples: Samples, source: Path, asked: Kind | None) -> Samples:
    """Leave out the files of the other kind. Those with an unknown suffix stay, for the decoder to try."""
    paths = cast(Sequence[Path], samples.inputs)
    kind = asked or commonest_kind(paths)
    other = other_kind(kind)
    rows = [row for row, path in enumerate(paths) if kind_of(path) != other]
    if not rows:
        raise InputError(f"{source} has {other}s and no {kind}s. Leave out --extractor.")
    if others := [path for path in paths if kind_of(path) == other]:
        log.warning(f"{left_out(source, kind, others)} For the {other}s, give --extractor {other}s.")
    return replace(samples.at(rows), kind=kind)


def _from_folder(folder: Path, out: Path, kind: Kind | None) -> Samples:
    """Read a folder as Hugging Face's imagefolder and audiofolder do, with train/, test/ and metadata."""
    paths = [path for path in entries(folder) if path.resolve() != out.resolve()]
    folders = {path: files for path in paths if path.is_dir() and (files := files_under(path))}
    for path in paths:
        if is_metadata(path):
            if len(folders) < 2 or _has_classes(path):
                return _from_list(path, kind)
            log.warning(f"{path} lacks the column file_name or class, so the folders are the classes.")
    if len(splits := sorted(folder.glob("split_zhou_*.json"))) == 1:
        return _from_list(splits[0], kind)
    parts = [path for path in folders if PART.fullmatch(path.name)]
    if len(parts) == len(folders) > 1:
        samples = _joined({path.name: _from_folder(path, out, kind) for path in parts})
    elif len(folders) > 1:
        samples = _by_folder(folder, [file for files in folders.values() for file in files])
    else:
        kind = kind or commonest_kind(chain(paths, *folders.values()))
        example = folder / "zebra" / ("1.wav" if kind == "sound" else "1.jpg")
        raise InputError(
            f"{folder} must hold a folder of {kind}s for each class, as in {example}, or "
            f"{_LIST}. Its folders with files: {some(path.name for path in folders) or 'none'}. A list under "
            "another name, such as CoOp's split file, can be given in place of the folder."
        )
    if loose := [path.name for path in paths if path.is_file() and kind_of(path)]:
        log.warning(f"{folder}: left out {some(loose)}, which lie in no class's folder.")
    if empty := [path.name for path in paths if path.is_dir() and path not in folders]:
        log.warning(f"{folder}: the folders {some(empty)} hold no file, so they are no classes.")
    return samples


def _by_folder(root: Path, paths: Sequence[Path]) -> Samples:
    names = [path.relative_to(root).as_posix().encode(errors="backslashreplace").decode() for path in paths]
    homes = [name.split("/")[:-1] for name in names]
    if all(map(_is_under_initial, homes)):
        print(f"{root}: its folders are initials, as in SUN397, so the classes are the folders in them.")
        folders = ["/".join(home[1:]) for home in homes]
    else:
        folders = [home[0] for home in homes]
        if len({tuple(home[1:]) for home in homes}) > 1:
            deepest = max(homes, key=len)
            log.warning(
                f"{root}: the classes are {some(dict.fromkeys(folders))}, and files in their subfolders, "
                f"such as {'/'.join(deepest)}, count as theirs. If the subfolders are the "
                f"classes, move them up, or label the files in {_LIST}."
            )
    spellings: dict[str, str] = {}
    for folder in dict.fromkeys(folders):
        if (first := spellings.setdefault(clean_name(folder), folder)) != folder:
            raise InputError(
                f"The folders {first!a} and {folder!a} in {root} would be one class, as their names differ "
                "only in spaces or in how a character is written. Rename one, or join them."
            )
    return Samples("image", names, [*map(clean_name, folders)], paths)


def _is_under_initial(home: Sequence[str]) -> bool:
    """Whether a folder is under its initial, like a/abbey. In a/a_bold or 1/1001, a or 1 is the class."""
    return len(home) > 1 and home[1][:2].isalpha() and home[1][0].casefold() == home[0].casefold()


def _joined(by_part: dict[str, Samples]) -> Samples:
    rows = [
        (f"{part}/{name}", label, path, part)
        for part, own in by_part.items()
        for name, label, path in zip(own.names, own.classes, own.inputs, strict=True)
    ]
    names, classes, paths, parts = zip(*rows, strict=True)
    return Samples("image", names, classes, paths, parts=parts)


def _from_list(path: Path, kind: Kind | None) -> Samples:
    if rows := _coop_rows(path):
        files, numbers, names, parts = zip(*rows, strict=True)
        samples = Samples("image", files, named(numbers, names, str(path)), files, None, parts, numbers)
    else:
        table = _file_table(path)
        column = _file_column(table, kind)
        samples = table_samples(table, column)
        files = tuple(cell for _, (cell,) in table.cells([column]))  # not cleaned, as a name would be
    files = tuple(file.replace("\\", "/") for file in files)
    root = _root_of(path, files)
    paths = [root / file for file in files]
    listed, kind = set(paths), kind or commonest_kind(paths)
    homes = sorted(filter(os.path.isdir, {each.parent for each in listed}))
    beside = (each for home in homes for each in entries(home))
    if unlisted := [each.name for each in beside if each not in listed and kind_of(each) == kind]:
        log.warning(f"{path} does not list {some(unlisted)}, which were left out.")
    return replace(samples, kind=kind, names=files, inputs=paths)


def _file_table(path: Path, *other_headings: str) -> Table:
    def is_header(row: list[str]) -> bool:
        return any(_names_files(cell) or heading_key(cell) in other_headings for cell in row)

    return read_table(Source.alone(path), "file_name", or_header=is_header)


def _file_column(table: Table, kind: Kind | None) -> int:
    """The column of paths. If there is one of images and one of sounds, `kind` chooses."""
    if (column := table.find("file_name")) is not None:
        return column
    plain = [n for n, heading in enumerate(table.header) if is_file_heading(heading)]
    sounds = [n for n, heading in enumerate(table.header) if _SOUND_HEADING.fullmatch(heading_key(heading))]
    return (sounds + plain if kind == "sound" else plain + sounds)[0]


def _names_files(heading: str) -> bool:
    return is_file_heading(heading) or bool(_SOUND_HEADING.fullmatch(heading_key(heading)))


def _has_classes(path: Path) -> bool:
    with suppress(InputError):
        return bool(class_columns(_file_table(path)))
    return False


def _coop_rows(path: Path) -> list[tuple[str, str, str, str]]:
    """Each image's path, class number, class name and part. A file of another form has none."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        parts = json.loads(Source.alone(path).text()) if path.suffix.casefold() == ".json" else {}
        if all(map(PART.fullmatch, parts.keys())):
            rows = ((*row, part) for part, own in parts.items() for row in own)
            return [(str(file), str(int(label)), clean_name(name), part) for file, label, name, part in rows]
    return []


def _root_of(path: Path, files: Sequence[str]) -> Path:
    """The list's own folder or, as in CoOp's datasets, the one folder beside it that has the files."""
    tried = files[:: len(files) // 20 + 1]
    for roots in ([path.parent], filter(Path.is_dir, entries(path.parent))):
        found = [root for root in roots if any(map(os.path.isfile, map(root.joinpath, tried)))]
        if len(found) == 1:
            return found[0]
    where = f"in each of {some(map(str, found))}" if found else "neither beside it nor in a folder beside it"
    raise InputError(
        f"The files that {path} lists, such as {files[0][:80]!r}, are {where}. Put the list in the folder "
        "where its paths start. Images or sounds stored inside a table must first be saved as files."
    )
