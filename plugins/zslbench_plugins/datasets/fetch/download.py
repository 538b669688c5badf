"""Downloads that retry, resume, show their progress, and stay in the data folder for the next run."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Any

from zslbench.api import InputError

if TYPE_CHECKING:
    from requests import Response

DOWNLOADS = ".downloads"
MAX_BYTES = 16 * 2**30  # of an archive, packed or unpacked
MAX_WAIT = 600  # seconds
RETRIES = 3  # in a row that get no further
_PASSING_REFUSALS = (408, 429)

log = logging.getLogger("zslbench")


def is_url(source: str) -> bool:
    return source.casefold().startswith(("http://", "https://"))


def download(url: str, root: Path, sha256: str | None = None) -> Path:
    """Download `url` under `root`, or reuse an earlier download, and return the file's path."""
    name = (sha256 or hashlib.sha256(url.encode()).hexdigest())[:16] + ("" if sha256 else ".zip")
    transfer = _Transfer(url, root / DOWNLOADS / name, sha256)
    try:
        if not (transfer.target.exists() and transfer.has_the_hash(transfer.target)):
            transfer.target.parent.mkdir(parents=True, exist_ok=True)
            transfer.complete()
    except InputError:
        transfer.discard()
        raise
    except (OSError, ValueError, _Failure) as error:
        reason, held = " ".join(str(error).split()).rstrip("."), transfer.held
        kept = f" The {held:,} bytes that arrived are kept for the next try." if held else ""
        raise InputError(
            f"Cannot download {url}: {reason}.{kept} Give a mirror or a downloaded copy with --from."
        ) from error
    return transfer.target


def too_large(what: str) -> InputError:
    return InputError(f"{what} is larger than the limit of {MAX_BYTES / 2**30:g} GiB.")


class _Failure(Exception):
    """A failed attempt that is worth retrying, after the `wait` in seconds that the server asks for."""

    def __init__(self, reason: object, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


@dataclass(frozen=True)
class _Transfer:
    """A download in progress: the bytes so far, and a note of which version of the file they are from."""

    url: str
    target: Path
    sha256: str | None

    @property
    def part(self) -> Path:
        return self.target.with_suffix(".part")

    @property
    def note(self) -> Path:
        return self.target.with_suffix(".json")

    @property
    def held(self) -> int:
        """The number of bytes already downloaded, from which a request can resume."""
        with suppress(OSError):
            return self.part.stat().st_size if self._version() else 0
        return 0

    def has_the_hash(self, path: Path) -> bool:
        with path.open("rb") as file:
            return not self.sha256 or hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def discard(self) -> None:
        self.note.unlink(missing_ok=True)
        self.part.unlink(missing_ok=True)

    def complete(self) -> None:
        furthest, failures = self.held, 0
        while True:
            try:
                return self._attempt()
            except _Failure as failure:
                failures = 1 if self.held > furthest else failures + 1
                furthest, wait = max(furthest, self.held), max(failure.wait, failures)
                if wait > MAX_WAIT:
                    raise _Failure(f"the server asks for a wait of {wait / 60:,.0f} minutes") from failure
                if failures > RETRIES:
                    raise
                if failure.wait:
                    log.warning("Waiting %.0f s, as the server of %s asks.", wait, self.url)
                sleep(wait)

    def _attempt(self) -> None:
        import requests
        from urllib3.exceptions import HTTPError

        start, headers = self.held, {"Accept-Encoding": "identity"}
        if start:
            headers["Range"] = f"bytes={start}-"
            if validator := self._version().get("validator"):
                headers["If-Range"] = validator
        try:
            with requests.get(self.url, headers=headers, stream=True, timeout=60) as response:
                self._receive(response, *self._extent(response, start))
        except (requests.ConnectionError, requests.Timeout, HTTPError) as error:
            raise _Failure(error) from error
        if not self.has_the_hash(self.part):
            self.discard()
            raise _Failure(f"SHA256 hash differs from the pinned {self.sha256}")
        self.part.replace(self.target)
        self.discard()

    def _extent(self, response: "Response", asked: int) -> tuple[int, int]:
        """Where in the file the response begins, and the file's size, which is 0 if it is not announced."""
        status, headers = response.status_code, response.headers
        if status in (206, 416):
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", headers.get("Content-Range", ""))
            if span and int(span[1]) == asked and self._version().get("size") in (0, int(span[2])):
                return asked, int(span[2])
            self.discard()
            raise _Failure("the server does not continue the same file")
        wait = _retry_after(headers.get("Retry-After", ""))
        if status >= 500 or status in _PASSING_REFUSALS or (wait and not response.ok):
            raise _Failure(f"{status} {response.reason}", wait)
        if status in (404, 410):
            raise ValueError(f"the source has gone, or was never there ({status} {response.reason})")
        response.raise_for_status()
        self.discard()
        if headers.get("Content-Encoding", "identity") != "identity":  # its ranges count other bytes
            return 0, 0
        tag, size = headers.get("ETag", ""), response.raw.length_remaining or 0
        validator = tag if tag.startswith('"') else headers.get("Last-Modified")  # a weak tag is not allowed
        self.note.write_text(json.dumps({"validator": validator, "size": size}))
        return 0, size

    def _receive(self, response: "Response", received: int, size: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        progress = Progress(console=Console(stderr=True), transient=True)
        task = progress.add_task(escape(f"Downloading {self.url.rpartition('/')[2]}"), total=size or None)
        self.part.touch()
        with progress, self.part.open("r+b") as file:
            file.seek(received)
            # read1 returns what has arrived, so a dropped connection loses none of it.
            while chunk := response.raw.read1(2**20, decode_content=True):
                received += len(chunk)
                if max(size, received) > MAX_BYTES:
                    raise too_large(self.url)
                file.write(chunk)
                progress.update(task, completed=received)
        if received < size:
            raise _Failure(f"it ended after {received:,} of {size:,} bytes")

    def _version(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self.note.read_text()))
        return {}


def _retry_after(header: str) -> float:
    """Parse a Retry-After header as seconds. It is 0 unless it holds a number or a date."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    with suppress(InvalidHeader):
        return Retry().parse_retry_after(header)
    return 0
