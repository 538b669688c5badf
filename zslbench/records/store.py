"""The result store: a folder per dataset, a JSON file per run. Every file appears whole or not at all."""

import io
import os
import re
import stat
import tempfile
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from zslbench.api.errors import InputError, as_input_error, log
from zslbench.api.names import printable
from zslbench.records.checking import faults, has_known_key
from zslbench.records.schema import SCHEMA_VERSION, Record, Tuning

_SHOWN = 10
_STORED = re.compile(r"[0-9a-f]{20}(\.tuning)?\.json")


class Store:
    """Files are named by key, so commands can share a store, and stores can merge, with no locks."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._warned: set[Path] = set()

    def record(self, key: str) -> Record | None:
        """The record with this key. None if it is absent, or with a warning if it is faulty."""
        if (path := self._files.get(f"{key}.json")) is None or not path.exists():
            return None
        try:
            return _checked(path)
        except InputError as error:
            if path not in self._warned:
                self._warned.add(path)
                log.warning("Not used: %s", printable(str(error)))
            return None

    def predictions(self, key: str) -> dict[str, NDArray[Any]]:
        """A run's stored predictions, or an empty dict if the file is absent or damaged."""
        with (
            suppress(KeyError, OSError, ValueError, EOFError, BadZipFile, zlib.error),
            np.load(self._files[f"{key}.json"].with_suffix(".npz")) as file,
        ):
            return dict(file)
        return {}

    def tuning(self, key: str) -> Tuning | None:
        with suppress(KeyError, OSError, ValidationError):
            return Tuning.model_validate_json(self._files[f"{key}.tuning.json"].read_bytes())
        return None

    def records(self) -> list[Record]:
        """Every record. A faulty one is an error here, since a report must not drop a run in silence."""
        records, found = {}, []
        for path in self.record_paths():
            try:
                records[path] = _checked(path)
            except InputError as error:
                found.append(str(error))
        if found := found + list(_copies(records)):
            more = [f"The same goes for {len(found) - _SHOWN} more."] if len(found) > _SHOWN else []
            raise InputError("\n".join(found[:_SHOWN] + more))
        every = {*self.path.glob("[!.]*.json"), *self.path.glob("*/[!.]*.json")}
        if strays := sorted(every.difference(self._files.values())):  # unseen, for their name or their place
            names = ", ".join(map(str, strays[:_SHOWN])) + (", ..." if len(strays) > _SHOWN else "")
            log.warning(
                "Left out, since a store has each record once, as DATASET/KEY.json: %s.", printable(names)
            )
        return list(records.values())

    def record_paths(self) -> list[Path]:
        return [path for name, path in sorted(self._files.items()) if ".tuning" not in name]

    def readable(self) -> list[Record]:
        """The records that are not faulty."""
        return [record for path in self.record_paths() if (record := self.record(path.stem))]

    def put_record(self, record: Record, predictions: Mapping[str, NDArray[Any]] | None = None) -> None:
        path = self._place(record.dataset, f"{record.key}.json")
        self._keep_if_faulty(path)
        if predictions:
            archive = io.BytesIO()
            np.savez_compressed(archive, **cast(Any, predictions))
            self._write(path.with_suffix(".npz"), archive.getvalue())
        self._write(path, record.model_dump_json().encode() + b"\n")

    def put_tuning(self, dataset: str, key: str, tuning: Tuning) -> None:
        self._write(self._place(dataset, f"{key}.tuning.json"), tuning.model_dump_json().encode() + b"\n")

    def merge(self, other: "Store", records: list[Record] | None = None) -> int:
        """Copy in what this store lacks, or has only as a failure. Returns how many runs that was.

        `records` are the other's, if they have been read already.
        """
        if not other._files:
            raise InputError(f"{other.path} holds no result records.")
        wanted = [each for each in records or other.records() if _improves(each, self.record(each.key))]
        names = [name for name in other._files if ".tuning" in name and name not in self._files]
        for name in names + [f"{record.key}.json" for record in wanted]:
            source = other._files[name]
            target = self._place(source.parent.name, name)
            if ".tuning" not in name:
                self._keep_if_faulty(target)
            if source.with_suffix(".npz").exists():
                self._write(target.with_suffix(".npz"), _content(source.with_suffix(".npz")))
            self._write(target, _content(source))
        return len(wanted)

    def check_writable(self) -> None:
        """Raise InputError if the store cannot be written, before any work is done."""
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()

    @cached_property
    def _files(self) -> dict[str, Path]:
        paths = sorted(self.path.glob("*/*.json"))
        return {path.name: path for path in paths if _STORED.fullmatch(path.name)}

    def _place(self, dataset: str, name: str) -> Path:
        folder = re.sub(r"[^a-z0-9]+", "-", dataset.lower()).strip("-")[:60] or "dataset"
        return self._files.setdefault(name, self.path / folder / name)

    def _keep_if_faulty(self, path: Path) -> None:
        """Rename a faulty record before it is overwritten, since it may be all that is left of a run."""
        if path.is_file() and self.record(path.stem) is None:
            kept = path.with_suffix(f".{uuid.uuid4().hex[:6]}.faulty")
            with self._writing(), suppress(FileNotFoundError):  # another command may have moved it
                path.rename(kept)
                log.warning("The faulty record is kept as %s.", printable(str(kept)))

    def _write(self, path: Path, content: bytes) -> None:
        with self._writing():
            write_whole(path, content)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to the result store {self.path}: {error.strerror}. "
                "Runs already stored are kept. Mend the cause, or choose another folder with --out."
            ) from error


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically, through a temporary file beside it. An existing file keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    old = path.stat() if path.exists() else None
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            if old:
                _keep_access(draft, old)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _keep_access(draft: Path, old: os.stat_result) -> None:
    """Give the draft the old file's group and mode. If the group cannot be kept, the new one gets nothing."""
    mode = stat.S_IMODE(old.st_mode)
    if draft.stat().st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG
    with suppress(OSError):  # some file systems have no modes
        draft.chmod(mode)


def read_record(path: Path) -> Record:
    try:
        return Record.model_validate_json(_content(path))
    except ValidationError as error:
        if any(item["loc"] == ("schema_version",) for item in error.errors()):
            raise InputError(f"{path} has a newer schema than {SCHEMA_VERSION}. Upgrade zslbench.") from error
        raise InputError(f"{path} is not a whole record. Run its comparison again, or delete it.") from error


def _checked(path: Path) -> Record:
    record = read_record(path)
    if fault := next(faults(record, path.stem), None):
        raise InputError(f"{path} is inconsistent: {fault}. Run its comparison again, or delete it.")
    return record


def _copies(records: Mapping[Path, Record]) -> Iterator[str]:
    """Report renamed copies among records whose keys cannot be checked, by their equal creation times."""
    firsts: dict[tuple[object, ...], Path] = {}
    for path, record in records.items():
        if record.status == "ok" and not has_known_key(record) and "." in record.created:
            run = (record.created, record.fingerprint, record.fit_seconds, record.seconds, *record.definition)
            if (first := firsts.setdefault((*run, record.seed), path)) != path:
                yield f"{first} and {path} are one run under two keys. Delete the copy."


def _content(path: Path) -> bytes:
    with as_input_error(f"Cannot read {path}", OSError):
        return path.read_bytes()


def _improves(incoming: Record, held: Record | None) -> bool:
    return held is None or (held.status == "failed" and incoming.status != "failed")
