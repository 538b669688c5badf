"""Images with their classes: from a list such as metadata.csv or CoOp's split file, or from their folders."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from zslbench.api import InputError, clean_name
from zslbench_plugins.datasets.extract.samples import Samples, checked, class_columns, log, table_samples
from zslbench_plugins.datasets.layouts.files import TABLES, entries
from zslbench_plugins.datasets.layouts.formats.cells import is_file_heading
from zslbench_plugins.datasets.layouts.formats.table import NoHeader, Table, read_table
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.parts.labels import named
from zslbench_plugins.datasets.layouts.parts.samples import PART
from zslbench_plugins.wording import some

_IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm")
_NOT_IMAGES = ("thumbs.db", "desktop.ini")
_LIST = "a metadata.csv with the columns file_name and class"


def image_samples(source: Path, out: Path, will_draw_held_out: bool = False) -> Samples:
    samples = _from_list(source) if source.is_file() else _from_folder(source, out)
    return checked(samples, source, will_draw_held_out)


def lists_images(path: Path) -> bool:
    """Whether a file is CoOp's split file, or a table that names files and is metadata or has no texts."""
    if _coop_rows(path):
        return True
    with suppress(NoHeader):
        return _image_table(path).find("text") is None or path.stem.casefold() == "metadata"
    return False


def files_under(folder: Path) -> list[Path]:
    """List the files under a folder, without hidden files and those that a file manager leaves."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.name.casefold() not in _NOT_IMAGES
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _from_folder(folder: Path, out: Path) -> Samples:
    """Read a folder as Hugging Face's imagefolder does, with train/ and test/ parts and metadata."""
    paths = [path for path in entries(folder) if path.resolve() != out.resolve()]
    folders = {path: files for path in paths if path.is_dir() and (files := files_under(path))}
    for path in paths:
        if path.stem.casefold() == "metadata" and path.suffix.casefold() in TABLES:
            if len(folders) < 2 or _has_classes(path):
                return _from_list(path)
            log.warning(f"{path} lacks the column file_name or class, so the folders are the classes.")
    if len(splits := sorted(folder.glob("split_zhou_*.json"))) == 1:
        return _from_list(splits[0])
    parts = [path for path in folders if PART.fullmatch(path.name)]
    if len(parts) == len(folders) > 1:
        samples = _joined({path.name: _from_folder(path, out) for path in parts})
    elif len(folders) > 1:
        samples = _by_folder(folder, [file for files in folders.values() for file in files])
    else:
        raise InputError(
            f"{folder} must hold a folder of images for each class, as in {folder / 'zebra' / '1.jpg'}, or "
            f"{_LIST}. Its folders with files: {some(path.name for path in folders) or 'none'}. A list under "
            "another name, such as CoOp's split file, can be given in place of the folder."
        )
    if loose := [path.name for path in paths if path.is_file() and _is_image(path)]:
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
                f"{root}: the classes are {some(dict.fromkeys(folders))}, and images in their subfolders, "
                f"such as {'/'.join(deepest)}, count as theirs. If the subfolders are the "
                f"classes, move them up, or label the images in {_LIST}."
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


def _from_list(path: Path) -> Samples:
    if rows := _coop_rows(path):
        files, numbers, names, parts = zip(*rows, strict=True)
        samples = Samples("image", files, named(numbers, names, str(path)), files, parts=parts)
    else:
        table = _image_table(path)
        column = table.find("file_name")
        column = [*map(is_file_heading, table.header)].index(True) if column is None else column
        samples = table_samples(table, column)
        files = tuple(cell for _, (cell,) in table.cells([column]))  # not cleaned, as a name would be
    files = tuple(file.replace("\\", "/") for file in files)
    root = _image_root(path, files)
    paths = [root / file for file in files]
    listed = set(paths)
    homes = sorted(filter(os.path.isdir, {each.parent for each in listed}))
    beside = (each for home in homes for each in entries(home))
    if unlisted := [each.name for each in beside if each not in listed and _is_image(each)]:
        log.warning(f"{path} does not list {some(unlisted)}, which were left out.")
    return replace(samples, kind="image", names=files, inputs=paths)


def _image_table(path: Path) -> Table:
    return read_table(Source.alone(path), "file_name", or_header=lambda row: any(map(is_file_heading, row)))


def _has_classes(path: Path) -> bool:
    with suppress(InputError):
        return bool(class_columns(_image_table(path)))
    return False


def _coop_rows(path: Path) -> list[tuple[str, str, str, str]]:
    """Each image's path, class number, class name and part. A file of another form has none."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        parts = json.loads(Source.alone(path).text()) if path.suffix.casefold() == ".json" else {}
        if all(map(PART.fullmatch, parts.keys())):
            rows = ((*row, part) for part, own in parts.items() for row in own)
            return [(str(file), str(int(label)), clean_name(name), part) for file, label, name, part in rows]
    return []


def _image_root(path: Path, files: Sequence[str]) -> Path:
    """The list's own folder or, as in CoOp's datasets, the one folder beside it that has the images."""
    tried = files[:: len(files) // 20 + 1]
    for roots in ([path.parent], filter(Path.is_dir, entries(path.parent))):
        found = [root for root in roots if any(map(os.path.isfile, map(root.joinpath, tried)))]
        if len(found) == 1:
            return found[0]
    where = f"in each of {some(map(str, found))}" if found else "neither beside it nor in a folder beside it"
    raise InputError(
        f"The images that {path} lists, such as {files[0][:80]!r}, are {where}. Put the list in the folder "
        "where its paths start. Images that are stored inside a table must first be saved as files."
    )


def _is_image(path: Path) -> bool:
    return path.suffix.casefold() in _IMAGES
