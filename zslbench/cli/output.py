"""Keeps standard output for the command's results, and sends everything else to standard error."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any


class _Results(io.FileIO):
    failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            from zslbench.api.errors import InputError

            self.failed = True  # closing it must not raise the same again
            if isinstance(error, BrokenPipeError):  # as under `head`
                raise SystemExit(1) from error
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. Runs already stored are kept."
            ) from error


@contextmanager
def results_only() -> Iterator[None]:
    """Whatever else writes to descriptor 1, such as a plugin's subprocess or C library, goes to stderr."""
    printed = sys.stdout
    if printed is not sys.__stdout__ or not isinstance(printed, io.TextIOWrapper):  # a caller's own, or none
        yield
        return
    raw = _Results(os.dup(1), "w")
    os.dup2(2, 1)
    # A narrow locale must not cost the results.
    stream = io.TextIOWrapper(io.BufferedWriter(raw), printed.encoding, "backslashreplace", None, True)
    with stream, redirect_stdout(stream):
        try:
            yield
        finally:
            printed.flush()
            os.dup2(raw.fileno(), 1)
