"""Twin experiments: made-up observations from a model with hidden parameter values."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

from stormfit.arrays import Floats, moment
from stormfit.parameters.selection import rows_at
from stormfit.sensitivity.spec import SweepSpec
from stormfit.series.dataset import Column, Dataset
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.catalogue.entries import CATALOGUE
from stormfit.swmm.model import Model
from stormfit.work import Host
from tests.planning.support import planned

Json = dict[str, Any]
BY_ZONE = {
    "subcatchment.imperviousness": (0.5, 2),
    "subcatchment.width": (0.2, 5),
    "subcatchment.n_pervious": (0.5, 2),
    "subcatchment.storage_impervious": (0.3333, 3),
    "subcatchment.storage_pervious": (0.3333, 3),
    "horton.max_rate": (0.3333, 3),
    "horton.min_rate": (0.3333, 3),
    "green_ampt.suction": (0.3333, 3),
    "green_ampt.conductivity": (0.3333, 3),
    "curve_number.value": (0.7, 1.25),
    "groundwater.a1": (0.2, 5),
    "dwf.baseline": (0.6, 1.6),
}
THROUGHOUT = {"conduit.roughness": (0.7, 1.4), "lid.soil_conductivity": (0.2, 5), "rdii.short_r": (0.3333, 3)}


@dataclass(frozen=True)
class Twin:
    model: Model
    dataset: Dataset
    spec: Json
    truth: dict[str, float]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.inp").write_bytes(self.model.source.data)
        for upload in self.model.files:
            (folder / Path(upload.name).name).write_bytes(upload.data)
        columns = self.dataset.columns
        rows = zip(
            columns[0].times.astype(str), *(np.char.mod("%.6g", column.values) for column in columns), strict=True
        )
        lines = [["time", *(column.name for column in columns)], *rows]
        (folder / "observed.csv").write_text("".join(",".join(line) + "\n" for line in lines))
        (folder / "spec.json").write_text(json.dumps(self.spec, indent=1))


def make_twin(
    model: Model,
    gauges: Sequence[Json],
    host: Host,
    seed: int = 0,
    parameters: Sequence[Json] | None = None,
    events: Sequence[Json] | None = None,
    scatter: float = 0.1,
    noise: float = 0.05,
    persistence: float = 0.8,
) -> Twin:
    """The truth lies in the middle 60% of each range. `scatter` varies it between elements, so no fit is perfect."""
    random = np.random.default_rng(seed)
    period = {"start": str(moment(model.options.report_start)), "end": str(moment(model.options.end))}
    spec = {"gauges": list(gauges), "events": list(events or [period | {"use": "calibration"}])}
    spec["parameters"] = list(parameters or zone_parameters(model, gauges))
    study, space = planned(model, None, SweepSpec.model_validate(spec))
    point = random.uniform(0.2, 0.8, len(space))
    values = space.changes(point)
    for axis in space.axes:
        if axis.entry.name in ("subcatchment.imperviousness", "subcatchment.width"):
            for cell in set(axis.cells) & set(values):
                values[cell] = float(
                    np.clip(
                        values[cell] * np.exp(scatter * np.sin(seed + 977.0 * cell[0] + cell[1]) * 2**0.5),
                        *axis.entry.limits,
                    )
                )
    (output,) = Simulator(study, host.runner).run([values])
    if output.error:
        raise RuntimeError(output.error)
    columns = [
        Column(
            gauge["column"],
            output.times.astype("datetime64[s]"),
            _noisy(flow, random, noise, persistence, gauge["variable"]),
        )
        for gauge, flow in zip(gauges, output.values.T.astype(float), strict=True)
    ]
    return Twin(model, Dataset(tuple(columns)), spec | {"objective": "nse"}, space.values(point))


def _noisy(values: Floats, random: np.random.Generator, noise: float, persistence: float, variable: str) -> Floats:
    """Errors in proportion to the reading, or for a depth to its rise, that persist from one reading to the next."""
    errors = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], random.standard_normal(len(values) + 50))[50:]
    return np.asarray(values + noise * errors * (values - values.min() * (variable == "depth")))


def zone_parameters(model: Model, gauges: Sequence[Json]) -> list[Json]:
    study, _ = planned(model, None, SimulationSpec.model_validate({"gauges": gauges}))
    choices = [(set(places), BY_ZONE) for places in study.zones.values()] + [(study.gauged, THROUGHOUT)]
    return [
        {
            "name": name,
            "elements": list(dict.fromkeys(row.tokens[0] for row in rows)),
            "mode": "scale",
            "min": low,
            "max": high,
        }
        for places, ranges in choices
        for name, (low, high) in ranges.items()
        if (rows := rows_at(model, CATALOGUE[name], places)) and any(row.number(CATALOGUE[name].column) for row in rows)
    ]
