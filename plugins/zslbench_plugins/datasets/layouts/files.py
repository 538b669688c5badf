"""File suffixes, listing a folder, and turning a parser's errors into one message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zslbench.api import InputError

# In the order of preference, where two files have one name.
JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_LINES)
ARRAYS = (".npy", ".npz", ".mat", ".safetensors", ".pt", ".pth", ".h5", ".hdf5")
TEXTS = (".txt", ".vec")


def entries(folder: Path) -> list[Path]:
    """A folder's content, without hidden files and the lock files that spreadsheets leave."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def feature_files(folder: Path) -> list[Path]:
    """List the files whose name or suffix alone marks them as features."""
    return [
        path
        for path in entries(folder)
        if (path.stem.casefold() == "features" and path.suffix.casefold() in (*TABLES, *TEXTS))
        or (path.suffix.casefold() in ARRAYS and not path.name.casefold().endswith("_splits.mat"))
    ]


def multi_label(fact: str) -> InputError:
    return InputError(
        f"{fact}. Multi-label data is out of scope: give each sample one class, or remove those with several."
    )


@contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into one message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot read {path} as {kind}: {str(error).rstrip('.') or type(error).__name__}. "
            "If it is cut short or damaged, copy or download it again."
        ) from error
