"""The largest data that the harness takes. Each limit is far above real use."""

from zslbench.api.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000_000
MAX_CLASSES = 100_000
MAX_TEXT_BYTES = 2**30


def check_size(what: str, rows: int, columns: int, bytes_per_value: int = 4) -> None:
    """Refuse a matrix past the limits or the free memory. Ask before reading or making it."""
    import psutil

    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{what}: {count:,} {unit}, and the limit is {limit:,}.")
    needed, free = rows * columns * bytes_per_value, psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"{what}: {rows:,} × {columns:,} values need {needed / 2**30:.1f} GiB of memory with their "
            f"working copies, and {free / 2**30:.1f} GiB is free. Use smaller data, or a larger machine."
        )
