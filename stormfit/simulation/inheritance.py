"""What a simulation takes over from the calibration that its model comes from."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from stormfit.errors import InputError
from stormfit.schema import Notice
from stormfit.series.dataset import Column, Dataset
from stormfit.series.units import convert, kind_of
from stormfit.simulation.result import Provenance
from stormfit.simulation.spec import SimulationSpec
from stormfit.study.spec import Gauge, Rain, StudySpec
from stormfit.wording import listed

CARRIED_OVER = ("exclude", "period", "warm_up_hours", "utc_offset", "criteria", "accept")


class Calibrated(Protocol):
    """A calibration's result."""

    @property
    def spec(self) -> StudySpec: ...
    @property
    def provenance(self) -> Provenance: ...


def inherit(
    calibration: Calibrated, dataset: Dataset | None, spec: SimulationSpec
) -> tuple[Dataset | None, SimulationSpec, list[Notice]]:
    """Fills in all that the spec leaves out. A gauge that the dataset has no column for gets an empty one."""
    earlier, stated = calibration.spec, calibration.provenance.column_units
    fields = {name: getattr(earlier, name) for name in CARRIED_OVER} | {"gauges": earlier.gauges}
    given = {name: value for name in spec.model_fields_set if (value := getattr(spec, name)) is not None}
    if dataset is None:
        return None, spec.model_copy(update=fields | given), []
    start = calibration.provenance.clock_start
    columns = [
        each.on_model_clock(None, start) if start and each.clock == "elapsed" else each for each in dataset.columns
    ]
    dataset, warnings = replace(dataset, columns=tuple(columns)), []
    rain = [_rain_for(each, column, stated) for each in earlier.rain if (column := _column(dataset, each.column))]
    if "rain" not in given and 0 < len(rain) < len(earlier.rain):
        names = listed(repr(each.column) for each in earlier.rain if not _column(dataset, each.column))
        detail = f"The calibration took rain from {names}, which this dataset lacks. Add it, or give `rain`."
        raise InputError(detail, "unknown_column")
    fields["rain"] = rain
    if "gauges" not in given:
        pairs = [(gauge, _column(dataset, gauge.column)) for gauge in earlier.gauges or ()]
        fields["gauges"] = [_gauge_for(gauge, column, stated) if column else gauge for gauge, column in pairs]
        absent = [gauge.column for gauge, column in pairs if not column]
        if len(absent) < len(pairs) or given.get("rain", rain):
            empty = [Column(name, np.empty(0, "datetime64[s]"), np.empty(0)) for name in dict.fromkeys(absent)]
            dataset = replace(dataset, columns=(*dataset.columns, *empty))
        else:
            fields["gauges"] = None  # A dataset of other gauges, which are matched by name.
        if 0 < len(absent) < len(pairs):
            detail = f"The dataset has no column for {listed(absent)}, so the model is not judged there."
            warnings.append(Notice(code="gauge_without_readings", detail=detail))
    return dataset, spec.model_copy(update=fields | given), warnings


def _column(dataset: Dataset, name: str) -> Column | None:
    try:
        return dataset.column(name)
    except InputError:
        return None


def _has_other_unit(name: str, column: Column, stated: dict[str, str | None]) -> bool:
    """Than the calibration's file had. If not, the calibration's unit stands, since it may have corrected the file."""
    return column.unit is not None and column.unit != stated.get(name)


def _gauge_for(gauge: Gauge, column: Column, stated: dict[str, str | None]) -> Gauge:
    if not _has_other_unit(gauge.column, column, stated):
        return gauge
    old, new = str(gauge.unit), str(column.unit)
    offset = convert(gauge.offset, old, new) if gauge.offset and kind_of(old) == kind_of(new) else gauge.offset
    return gauge.model_copy(update={"unit": None, "offset": offset})


def _rain_for(rain: Rain, column: Column, stated: dict[str, str | None]) -> Rain:
    fields: dict[str, str | None] = {"stamp": column.stamp or rain.stamp}
    if _has_other_unit(rain.column, column, stated):
        is_alike = kind_of(str(column.unit)) == kind_of(str(rain.unit))
        fields |= {"unit": None, "form": rain.form if is_alike else None}
    return rain.model_copy(update=fields)
