"""Writing files so that a failure leaves nothing half-written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from zslbench.api import InputError


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A temporary folder in `target`. Write files there, and rename them into `target` when complete."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target) as stage:
            yield Path(stage)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror or error}.") from error
