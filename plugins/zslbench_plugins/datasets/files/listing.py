"""What a folder holds."""

from pathlib import Path

from zslbench.api import InputError


def entries(folder: Path) -> list[Path]:
    """A folder's content, without hidden files and the lock files that spreadsheets leave."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def csv_files(folder: Path) -> dict[str, Path]:
    """By name in lower case, without the suffix."""
    return {path.stem.casefold(): path for path in entries(folder) if path.suffix.casefold() == ".csv"}


def feature_files(folder: Path) -> list[Path]:
    return [
        path
        for path in entries(folder)
        if (name := path.name.casefold()) == "features.csv"
        or (name.endswith((".npy", ".npz", ".mat")) and not name.endswith("_splits.mat"))
    ]
