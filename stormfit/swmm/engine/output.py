"""Reads the engine's binary output file."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stormfit.arrays import Ints
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.network import Element

# What the engine writes for each element, in order. The pollutants follow.
VARIABLES: dict[Element, tuple[str, ...]] = {
    "subcatchment": (
        "rain", "snow_depth", "evaporation", "infiltration", "runoff", "groundwater_flow", "water_table", "moisture"
    ),
    "node": ("depth", "head", "volume", "lateral_inflow", "inflow", "flooding"),
    "link": ("flow", "depth", "velocity", "volume", "capacity"),
}  # fmt: skip
SYSTEM_VARIABLES = 15
DAYS_BEFORE_1970 = 25569


def read_output(
    path: Path, probes: Sequence[Probe], windows: Sequence[tuple[int, int]] = ()
) -> tuple[Ints, NDArray[np.float32]]:
    with path.open("rb") as file:
        *counts, pollutants = struct.unpack("<12x4i", file.read(28))
        first_column: dict[tuple[Element, bytes], int] = {}
        width = 0
        for (element, variables), count in zip(VARIABLES.items(), counts, strict=True):
            for _ in range(count):
                (size,) = struct.unpack("<i", file.read(4))
                first_column[element, file.read(size).upper()] = width
                width += len(variables) + pollutants
        file.seek(-24, 2)
        _, _, offset, periods, _, _ = struct.unpack("<6i", file.read())
    if not periods:
        return np.empty(0, np.int64), np.empty((0, len(probes)), np.float32)
    record = np.dtype([("day", "<f8"), ("values", "<f4", width + SYSTEM_VARIABLES)])
    table = np.memmap(path, record, "r", offset, periods)
    times = np.rint((np.asarray(table["day"]) - DAYS_BEFORE_1970) * 86400).astype(np.int64)
    rows = np.full(periods, not windows)
    for start, end in windows:
        rows[np.searchsorted(times, start) : np.searchsorted(times, end, "right")] = True
    columns = [
        first_column[element, name.encode().upper()] + VARIABLES[element].index(variable)
        for element, name, variable in probes
    ]
    return times[rows], np.asarray(table["values"])[np.ix_(np.flatnonzero(rows), np.array(columns, np.intp))]
