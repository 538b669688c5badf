"""Files of a GitHub repository at one commit, from the network or from `--from`, and verified."""

import hashlib
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from zslbench.api import FetchRequest, InputError
from zslbench_plugins.datasets.fetch.archives import is_archive, local_archive
from zslbench_plugins.datasets.fetch.download import download, is_url
from zslbench_plugins.datasets.layouts.files import reading

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/{path}"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.zip"

Contents = dict[str, bytes]  # by path in the repository, in sorted order


@dataclass(frozen=True)
class Pinned:
    """A file at one commit, or all that match a path with `*` or `**`, with the content's hash."""

    repository: str
    commit: str
    path: str
    sha256: str  # as `digest_of` gives it
    size: int  # in bytes, unpacked

    @property
    def origin(self) -> str:
        return f"github.com/{self.repository} at {self.commit[:7]}"

    def read(self, request: FetchRequest) -> bytes:
        return self.read_all(request)[self.path]

    def read_all(self, request: FetchRequest) -> Contents:
        source, root = request.source, request.root
        if source and is_archive(source):
            return self._from_archive(source, root)
        if source and not is_url(source):
            return self._from_folder(Path(source).expanduser(), root)
        mirror = source and f"{source.rstrip('/')}/{self.repository}"
        if "*" in self.path:
            return self._from_archive(f"{mirror}.zip" if mirror else ARCHIVE_URL.format(**vars(self)), root)
        url = f"{mirror}/{self.path}" if mirror else FILE_URL.format(**vars(self))
        return {self.path: download(url, root, self.sha256).read_bytes()}

    def _from_folder(self, folder: Path, root: Path) -> Contents:
        if not folder.is_dir():
            raise InputError(f"{folder} is neither a folder, a file nor an http or https URL.")
        home = folder / self.repository
        names = {path: path.relative_to(home).as_posix() for path in home.glob(self.path)}
        if paths := {name: path for path, name in names.items() if self._match(name)}:
            with reading(home, "a folder of files"):
                self._check_size(sum(path.stat().st_size for path in paths.values()), home)
                return self._verified({name: path.read_bytes() for name, path in paths.items()}, home)
        # A browser saves GitHub's archive as REPO-COMMIT.zip.
        for archive in [*folder.glob(f"{self.repository}.zip"), *sorted(folder.glob(f"{home.name}*.zip"))]:
            return self._from_archive(str(archive), root)
        raise InputError(f"{folder} has neither {self.repository}/{self.path} nor {self.repository}.zip.")

    def _from_archive(self, source: str, root: Path) -> Contents:
        """Members are read into memory, so no path in the archive reaches the disk."""
        with (
            local_archive(source, root) as path,
            reading(source, "a zip archive"),
            zipfile.ZipFile(path) as archive,
        ):
            members = {name: each for each in archive.infolist() if (name := self._match(each.filename))}
            if not members:
                raise InputError(f"{source} does not hold {self.path} of {self.repository}.")
            self._check_size(sum(member.file_size for member in members.values()), source)
            return self._verified({name: archive.read(member) for name, member in members.items()}, source)

    def _match(self, name: str) -> str | None:
        """An archive member's path in the repository, if it matches `path` and is not hidden."""
        pattern = re.escape(self.path).replace(r"\*\*/", r"(?:\*/){0,}").replace(r"\*", r"[^./][^/]*")
        return (match := re.search(f"(?:^|/)({pattern})$", name)) and match[1]

    def _check_size(self, size: int, where: str | Path) -> None:
        if size != self.size:
            raise self._other(where, f"it has {size:,} bytes, not {self.size:,}")

    def _verified(self, contents: Contents, where: str | Path) -> Contents:
        if (found := digest_of(contents)) != self.sha256:
            raise self._other(where, f"its SHA-256 is {found}, not {self.sha256}")
        return dict(sorted(contents.items()))

    def _other(self, where: str | Path, difference: str) -> InputError:
        return InputError(f"{self.path} in {where} is not that of {self.origin}: {difference}.")


def digest_of(contents: Mapping[str, bytes]) -> str:
    """One file's SHA-256. For several, that of the lines that `sha256sum` prints for them in order."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(contents.items())}
    lines = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
    return digests.popitem()[1] if len(digests) == 1 else hashlib.sha256(lines.encode()).hexdigest()
