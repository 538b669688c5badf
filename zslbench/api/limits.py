"""The largest data that the harness takes. Each limit is far above real use."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from zslbench.api.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000_000
MAX_CLASSES = 100_000
MAX_TEXT_BYTES = 2**30

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller's name, which is empty in cgroup v2: the limit, the use, and the statistics' prefix.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_UNLIMITED = 2**60  # cgroup v1 writes a huge number where v2 writes "max"


def check_size(what: str, rows: int, columns: int, bytes_per_value: int = 4) -> None:
    """Refuse a matrix past the limits or the free memory. Ask before reading or making it."""
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{what}: {count:,} {unit}, and the limit is {limit:,}.")
    needed, free = rows * columns * bytes_per_value, _free_memory()
    if needed > free:
        raise InputError(
            f"{what}: {rows:,} × {columns:,} values need {needed / 2**30:.1f} GiB of memory with their "
            f"working copies, and {free / 2**30:.1f} GiB is free. Use smaller data, or a larger machine."
        )


def _free_memory() -> int:
    """In bytes: the machine's, or less under the limit of a container or a batch job."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_free_in_cgroups()]))


def _free_in_cgroups() -> Iterator[int]:
    for folder, (limit, used, prefix) in _limited_cgroups(_OWN_CGROUPS, _CGROUP_ROOT):
        with suppress(OSError, ValueError):
            free = int((folder / limit).read_text())
            with suppress(OSError):  # a sandbox may show the limit alone
                free -= int((folder / used).read_text())
                stats = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                # Cached files count as used, but give way.
                free += sum(int(stats.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
            yield free


@cache
def _limited_cgroups(listing: Path, root: Path) -> list[tuple[Path, tuple[str, str, str]]]:
    """Those of this process's groups and their ancestors that have a limit. A container's is the root."""
    found = []
    with suppress(OSError, ValueError):
        for _, controller, path in (line.split(":", 2) for line in listing.read_text().splitlines()):
            if files := _CGROUP_FILES.get(controller):
                own = PurePosixPath(path.lstrip("/"))
                for folder in (root / controller / group for group in (own, *own.parents)):
                    with suppress(OSError, ValueError):
                        if int((folder / files[0]).read_text()) < _UNLIMITED:
                            found.append((folder, files))
    return found
