"""Made-up monitoring of the made-up catchment, with flows from the stock engine."""

from functools import cache

import numpy as np
import pytest

from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.series.dataset import Column, Dataset
from tests.planning.support import propose
from tests.swmm.support import STORM, inp, load, stock

GAUGE = {"column": "flow", "link": "C2"}
SURVEY = "START_DATE 09/04/2023\nEND_DATE 09/10/2023\nEND_TIME 0:00"
STORM_STARTS = np.array(["2023-09-05T03:00", "2023-09-07T14:20", "2023-09-09T08:10"], "datetime64[s]")
STORM_SIZES = (0.6, 1.2, 0.9)
TEN_MINUTES = np.timedelta64(600, "s")


def storms(starts=STORM_STARTS, sizes=STORM_SIZES):
    """The start of each wet interval, and its depth."""
    times = np.concatenate([start + TEN_MINUTES * np.arange(len(STORM)) for start in starts])
    return times, np.outer(sizes, STORM).ravel()


def series_rows(times, depths):
    return "\n".join(
        f"Design {time.item():%m/%d/%Y %H:%M} {depth:g}" for time, depth in zip(times, depths, strict=True)
    )


def surveyed(**sections):
    """The model with the survey's own period and rain."""
    return inp(f"{SURVEY}\n{sections.pop('options', '')}", **{"TIMESERIES": series_rows(*storms())} | sections)


@cache
def flows_of(text):
    return stock(text)


def dataset(times, values, **more):
    return Dataset((Column("flow", times, np.array(values, float), **more),))


def proposal(text=None, data=None, files=None, gauge=None, kind=CalibrationSpec, **spec):
    """By default the design-storm model, with its own flows for readings."""
    data = data or dataset(*flows_of(inp()))
    return propose(load(text or inp(), files), data, kind(**{"gauges": [gauge or GAUGE]} | spec))


def warnings_of(*arguments, **options):
    return {each.code: each.detail for each in proposal(*arguments, **options).warnings}


def assert_stops(code, evidence, *arguments, **options):
    """It stops with its evidence; once accepted, the job goes on and the finding stays as a warning."""
    with pytest.raises(InputError, match=evidence) as stop:
        proposal(*arguments, **options)
    assert stop.value.code == code and f'add "{code}" to `accept`' in stop.value.detail
    assert code in warnings_of(*arguments, **options, accept=[code])
