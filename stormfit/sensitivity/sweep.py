"""The sweep job: many runs of a model over a design of parameter values."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from stormfit.arrays import seconds
from stormfit.errors import Cancelled
from stormfit.planning.plan import Plan, plan
from stormfit.planning.purpose import Purpose
from stormfit.schema import Notice
from stormfit.scoring.scorecard import judge_gauges, pooled_scores, score_run
from stormfit.sensitivity.indices import analyse, check_design, sweep_points
from stormfit.sensitivity.result import SweepResult
from stormfit.sensitivity.spec import SweepSpec
from stormfit.series.dataset import Dataset
from stormfit.series.hydrograph import hydrograph, volume_unit
from stormfit.simulation.result import Runs
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.summary import common_fields, engine_cautions, failed_runs, given_series, run_series
from stormfit.study.sites import within
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome, Progress, Trial

SCORES = {"nse": None, "kge": None, "peak_error": "%", "volume_error": "%"}


def plan_sweep(model: Model, dataset: Dataset | None, spec: SweepSpec) -> Plan:
    planned = plan(model, dataset, spec, Purpose(), spec.parameters)
    check_design(spec, planned.space)
    return planned


def sweep(model: Model, dataset: Dataset | None, spec: SweepSpec, host: Host) -> Outcome[SweepResult]:
    """Runs the model at each point of a design, and says how much each parameter matters to each output.

    The outputs are each gauge's peak, volume and time to peak, and with a dataset its scores. A cancelled sweep returns
    the runs that it has.
    """
    study, space = plan_sweep(model, dataset, spec)
    points, simulator = sweep_points(spec, space), Simulator(study, host.runner)
    baseline = simulator.baseline()
    lower, upper, best = baseline.values.copy(), baseline.values.copy(), None
    trials: list[Trial] = []
    try:
        for point, output in zip(points, simulator.run(map(space.changes, points)), strict=True):
            values = {} if output.error else _measure(study, output)
            fields = {"number": len(trials) + 1, "status": "failed" if output.error else "ok", "error": output.error}
            trial = Trial.model_validate(
                fields | {"objective": values.get("nse"), "parameters": space.values(point), "values": values}
            )
            if output.values.shape == lower.shape:
                lower, upper = np.minimum(lower, output.values), np.maximum(upper, output.values)
            if trial.objective is not None and (best is None or trial.objective > best[0]):
                best = trial.objective, space.values(point), output
            trials.append(trial)
            host.on_trial(trial)
            host.on_progress(
                Progress(
                    stage="sweeping",
                    fraction=len(trials) / len(points),
                    runs=len(trials),
                    objective=best and "nse",
                    best=best and best[0],
                )
            )
    except Cancelled:
        pass

    units, finished = _units(study), len(trials) == len(points)
    table = {name: np.array([trial.values.get(name) for trial in trials], float) for name in units}
    result = SweepResult(
        **common_fields(study, baseline, failed_runs(trials)),
        gauges=judge_gauges(study, []),
        runs=Runs(full=len(trials), cheap=0, failed=sum(bool(trial.error) for trial in trials)),
        stop_reason="finished" if finished else "cancelled",
        outputs=units,
        best=best and best[1],
        sensitivity=analyse(spec, space, points, table) if finished else [],
        spec=study.spec,
    )
    result.warnings += sweep_cautions(result)
    named = {"simulated": baseline.values, "lower": lower, "upper": upper}
    series = [
        run_series(study, baseline, name, at, values[:, at].astype(float))
        for name, values in named.items()
        for at in range(len(study.sites))
    ]
    series += [run_series(study, best[2], "best", at) for at in range(len(study.sites))] if best else []
    stages = {"simulated": baseline} | ({"best": best[2]} if best else {}) if study.has_readings else {}
    metrics = list(chain.from_iterable(score_run(study, output, stage).metrics for stage, output in stages.items()))
    return Outcome(
        result, metrics, given_series(study) + series, {"model.inp": study.model.document.to_bytes()}, trials
    )


def sweep_cautions(result: SweepResult) -> Iterator[Notice]:
    if result.stop_reason == "cancelled":
        yield Notice(code="cut_short", detail="The sweep was cancelled, so it covers only part of its design.")
    yield from engine_cautions(result)


def _units(study: Study) -> dict[str, str | None]:
    units: dict[str, str | None] = {"nse": None} if study.has_readings else {}
    for site in study.sites:
        own = {"peak": site.unit, "time_to_peak": "h"} | ({"volume": volume_unit(site.unit)} if site.is_flow else {})
        own |= {**SCORES, "rmse": site.unit} if study.has_readings else {}
        units |= {f"{site.id}.{name}": unit for name, unit in own.items()}
    return units


def _measure(study: Study, output: Output) -> dict[str, float | None]:
    """Over the events, leaving out any that are for validation. The time to peak counts from its event's start."""
    events, found, fits = study.used_for("calibration") or study.events, dict[str, float | None](), []
    inside = within(output.times, events)
    for column, site in enumerate(study.sites):
        values = np.where(inside, output.values[:, column].astype(float), np.nan)
        shape = hydrograph(output.times.astype("datetime64[s]"), values, site.unit)
        own = {"peak": shape.peak, "time_to_peak": None} | ({"volume": shape.volume} if site.is_flow else {})
        if peak_time := shape.peak_time:
            start = max(event.start for event in events if event.start <= peak_time)
            own["time_to_peak"] = (seconds(peak_time) - seconds(start)) / 3600
        if study.has_readings:
            scores = pooled_scores(site, site.sample(output, column), events)
            own |= {name: getattr(scores, name) for name in (*SCORES, "rmse")}
            fits += [scores.nse] if scores.nse is not None else []
        found |= {f"{site.id}.{name}": value for name, value in own.items()}
    return ({"nse": float(np.mean(fits)) if fits else None} if study.has_readings else {}) | found
