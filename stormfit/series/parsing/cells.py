"""A column of cells as fixed-width bytes, so that numpy can read a million of them at once.

Cells that differ only in their digits have the same shape: `2024-05-13` has the shape `9999-99-99`. A column has few
shapes, so a regular expression runs once for each shape and never once for each row.

This is faster than pandas with explicit formats, and names the line of a bad cell: see benchmarks/readers.py.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stormfit.arrays import Ints

Cells = NDArray[np.bytes_]
ByteRows = NDArray[np.uint8]

MAX_CELL_BYTES = 120
"""A longer cell is cut and marked, so that it cannot pass for a number or a date."""
CUT = b"~"
NINES = bytes.maketrans(b"012345678", b"999999999")


def cells_of(texts: Sequence[str]) -> Cells:
    encoded = (text.encode() for text in texts)
    return np.array([each if len(each) < MAX_CELL_BYTES else each[: MAX_CELL_BYTES - 1] + CUT for each in encoded], "S")


def text_of(cell: bytes) -> str:
    return cell.decode(errors="ignore")  # A cut may fall inside a character.


def bytes_of(cells: Cells) -> ByteRows:
    """A row of bytes for each cell."""
    return np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), cells.itemsize)


def shapes_of(cells: Cells) -> Cells:
    return np.frombuffer(bytearray(cells.tobytes().translate(NINES)), cells.dtype)


def factorize(cells: Cells) -> tuple[list[bytes], Ints]:
    """The distinct cells in order of appearance, and each cell's code: its index among them."""
    if cells.tobytes() == cells[:1].tobytes() * len(cells):
        return cells[:1].tolist(), np.zeros(len(cells), np.int64)
    listed = cells.tolist()
    places = {cell: place for place, cell in enumerate(dict.fromkeys(listed))}
    return list(places), np.fromiter(map(places.__getitem__, listed), np.int64, len(listed))


def rows_by_code(places: Ints) -> Iterator[Ints]:
    """The rows with code 0, then those with code 1, and so on."""
    order = np.argsort(places, kind="stable")
    start = 0
    for count in np.bincount(places):
        yield order[start : start + count]
        start += count
