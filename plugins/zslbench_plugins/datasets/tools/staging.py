"""Files are written aside and then renamed, so that a failure leaves nothing half-written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from zslbench.api import InputError


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A hidden folder in `target`, and so on its file system, that is gone afterwards."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target) as stage:
            yield Path(stage)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror or error}.") from error
