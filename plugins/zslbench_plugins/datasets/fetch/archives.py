"""Gets an untrusted zip archive and unpacks it safely."""

import shutil
import stat
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

from zslbench.api import InputError
from zslbench_plugins.datasets.fetch import download
from zslbench_plugins.datasets.layouts.files import reading

MAX_ENTRIES = 10_000


def is_archive(source: str) -> bool:
    """Whether `--from` names a zip file, and not a folder or a mirror."""
    return Path(source).is_file() or urlsplit(source).path.casefold().endswith(".zip")


@contextmanager
def local_archive(source: str, root: Path) -> Iterator[Path]:
    """The zip file at a path or URL. If the block fails, the message says where a download is kept."""
    if not download.is_url(source):
        if not Path(source).is_file():
            raise InputError(f"{source} is neither a file nor an http or https URL.")
        yield Path(source)
        return
    path = download.download(source, root)
    try:
        yield path
    except InputError as error:
        if not zipfile.is_zipfile(path):  # such as a page that says that the file has moved
            path.unlink()
            raise
        raise InputError(f"{error} The download is kept as {path}; delete it to get it anew.") from error


def unpack(archive: Path, source: str, tops: Sequence[str], target: Path) -> set[str]:
    """Check the archive's paths and size, then unpack those of the folders `tops` that it has."""
    with reading(source, "a zip archive"), zipfile.ZipFile(archive) as opened:
        if not (wanted := [name for name in opened.namelist() if name.split("/")[0] in tops]):
            raise InputError(f"{source} does not hold the folder {'/ or '.join(tops)}/.")
        members = opened.infolist()
        if len(members) > MAX_ENTRIES:
            raise InputError(f"{source} has {len(members):,} entries; the limit is {MAX_ENTRIES:,}.")
        for member in members:
            path = PureWindowsPath(member.filename)  # it splits at both kinds of slash
            if path.anchor or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
                raise InputError(f"{source} has a link, or a path outside its folder: {member.filename}.")
        # zipfile stops reading an entry at its declared size, so this sum bounds what is written.
        size, free = sum(member.file_size for member in members), shutil.disk_usage(target).free
        if size > download.MAX_BYTES:
            raise download.too_large(f"Unpacked, {source}")
        if size > free:
            raise InputError(f"{source} needs {size / 2**20:,.0f} MiB of disk; {free / 2**20:,.0f} are free.")
        opened.extractall(target, wanted)
    return {name.split("/")[0] for name in wanted}
