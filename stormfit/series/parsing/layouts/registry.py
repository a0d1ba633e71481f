"""The text layouts. To add one, write a module with `recognises` and `read`, and list it here."""

from typing import Protocol

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.header import read_grid
from stormfit.series.parsing.layouts import fdv, flowlink, hobo, pcswmm, swmm_rain, swmm_series, toa5, usgs
from stormfit.series.parsing.source import RawSeries, Source


class TextLayout(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> list[RawSeries]: ...


LAYOUTS: tuple[TextLayout, ...] = (
    toa5,
    pcswmm,
    fdv,
    hobo,
    flowlink,
    usgs,
    swmm_rain,
    swmm_series,
)


def read_text(source: Source) -> list[RawSeries]:
    """What no layout recognises is a plain table."""
    layout = next((each for each in LAYOUTS if each.recognises(source)), None)
    return layout.read(source) if layout else read_grid(Grid(source))
