"""The most that a dataset may hold. Each is far above real use, and checked before the work that it bounds."""

from stormfit.errors import LimitError

MAX_ROWS = 10_000_000
"""Lines in a file."""
MAX_VALUES = 50_000_000
"""Cells in a file, and values in a dataset."""
MAX_COLUMNS = 5_000
"""Columns in a table, and series in a dataset."""
MAX_NOTES = 200_000
"""Comments and other rows without a time, within a table."""
MAX_UNPACKED_BYTES = 1_000_000_000
"""What a workbook unpacks to."""
WORKBOOK_MEMORY_BYTES = 4_000_000_000
WORKBOOK_SECONDS = 120


def check_limit(where: str, count: int, most: int, things: str) -> None:
    if count > most:
        raise LimitError(
            f"{where} has {count:,} {things}, and the limit is {most:,}. Send only the part that you need."
        )
