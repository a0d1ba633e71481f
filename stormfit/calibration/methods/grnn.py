"""Sweep the model, learn the way back from peaks and volumes to parameters, and apply it to the observed storms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.methods.options import GrnnMethod
from stormfit.calibration.methods.problem import Problem, Stop
from stormfit.calibration.methods.result import EstimateErrors, Found, GrnnResult
from stormfit.errors import InputError
from stormfit.numerics import grnn
from stormfit.parameters.designs import on_levels, space_filling
from stormfit.parameters.space import Space
from stormfit.schema import Notice
from stormfit.series.metrics import score, volume
from stormfit.study.events import rain_period
from stormfit.wording import count, listed

SAMPLES_PER_PARAMETER, LEAST_SAMPLES = 16, 3
# Besides the sweep: a check of the shortcut, the estimate's run and its proof run.
OTHER_RUNS = 3


@dataclass(frozen=True)
class Feature:
    label: str
    readings: slice
    times: np.ndarray | None
    """None for a peak."""

    def of(self, values: Floats) -> float:
        return float(values[self.readings].max()) if self.times is None else volume(self.times, values[self.readings])


def check(options: GrnnMethod, space: Space, max_runs: int) -> None:
    design = _design(options)
    if design in ("cross", "grid"):
        _check_budget(_new_points(on_levels(design, space, options.levels), space), max_runs - 1)
    else:
        _check_budget(options.samples or LEAST_SAMPLES, max_runs - 1)


def search(problem: Problem, options: GrnnMethod) -> Found:
    """The estimate is Σ yᵢ pᵢ / Σ pᵢ over the sweep, with pᵢ = exp(−|X − Xᵢ|² / 2σ²) (Specht, 1991).

    X holds the observed peaks and volumes, Xᵢ those of run i, and yᵢ its parameters.
    """
    features, space, warnings = storm_features(problem, options), problem.space, []
    runs = [run for run in problem.runs.evaluate(_sweep(problem, options), more_to_come=1) if np.isfinite(run.loss)]
    if len(runs) < LEAST_SAMPLES:
        raise InputError(
            f"Only {len(runs)} runs of the sweep succeeded. Narrow the parameters' ranges.", "sweep_failed"
        )
    patterns, query = scaled_features(features, [run.simulated for run in runs], problem.readings.observed)
    values = np.array([list(space.values(run.point).values()) for run in runs])
    widths = np.array([axis.high - axis.low for axis in space.axes])
    smoothing = options.smoothing or grnn.best_smoothing(patterns, values / widths)
    estimate = space.point(grnn.predict(patterns, values, query, smoothing)[0])
    outside = [feature.label for feature, at in zip(features, query[0], strict=True) if abs(at) > 1 + 1e-6]
    if outside:
        detail = f"The sweep does not span the observed {listed(outside)}, and a GRNN cannot reach beyond it."
        warnings.append(Notice(code="outside_sweep", detail=f"{detail} Widen the ranges, or add parameters."))
    ids = [axis.id for axis in space.axes]
    result = GrnnResult(
        smoothing=smoothing,
        samples=len(runs),
        estimate=space.values(estimate),
        fit=_errors(ids, values, grnn.predict(patterns, values, patterns, smoothing)),
        cross_validation=_errors(ids, values, grnn.leave_one_out(patterns, values, smoothing)),
        outside_sweep=outside,
    )
    with suppress(Stop):
        (run,) = problem.runs.evaluate([estimate], more_to_come=0)
        if run.loss > min(each.loss for each in problem.runs.known):
            detail = "A run of the sweep fits the observations better than the GRNN's estimate, and is kept instead."
            warnings.append(Notice(code="estimate_not_best", detail=detail))
    return Found(result, tuple(warnings))


def storm_features(problem: Problem, options: GrnnMethod) -> list[Feature]:
    features = []
    for record in problem.readings.records:
        for event, inside in record.events:
            first, last = inside.start, inside.stop
            place = f"at {record.site.id} in {event.id}"
            if "peak" in options.features:
                features.append(
                    Feature(f"peak {place}", slice(record.span.start + first, record.span.start + last), None)
                )
            if options.volume_window == "rain" and (raining := rain_period(problem.rainfall, event)):
                first, last = np.clip(np.searchsorted(record.times, [raining[0], raining[1] + 1]), first, last).tolist()
            if "volume" in options.features:
                span, times = slice(record.span.start + first, record.span.start + last), record.times[first:last]
                features.append(Feature(f"volume {place}", span, times.astype("datetime64[s]")))
    return features


def scaled_features(features: Sequence[Feature], sweep: Sequence[Floats], observed: Floats) -> tuple[Floats, Floats]:
    """Scaled so that the sweep spans -1 to 1. Of a feature that no run moves, only the side that it lies on is kept."""
    table = np.array([[feature.of(values) for feature in features] for values in (*sweep, observed)])
    low, high = table[:-1].min(axis=0), table[:-1].max(axis=0)
    moved = high - low > 1e-6 * np.abs(high)
    scaled = np.where(moved, (2 * table - low - high) / np.where(moved, high - low, 1), 0)
    scaled[-1, ~moved] = 2 * np.sign(table[-1] - low)[~moved] * ~np.isclose(table[-1], low, rtol=0.01)[~moved]
    return scaled[:-1], scaled[-1:]


def _sweep(problem: Problem, options: GrnnMethod) -> Floats:
    design, room = _design(options), problem.runs.left
    if design in ("cross", "grid"):
        points = on_levels(design, problem.space, options.levels)
    else:
        samples = options.samples or min(SAMPLES_PER_PARAMETER * len(problem.start), room - OTHER_RUNS)
        points = space_filling(design, len(problem.start), max(samples, LEAST_SAMPLES), problem.random)
    _check_budget(_new_points(points, problem.space), room)
    return points


def _design(options: GrnnMethod) -> str:
    return options.design or ("cross" if options.levels else "sobol")


def _new_points(points: Floats, space: Space) -> int:
    return int(np.sum(~np.isclose(points, space.origin).all(axis=1)))


def _check_budget(sweep: int, room: int) -> None:
    if (short := sweep + 1 - room) > 0:
        detail = f"This sweep of {count(sweep, 'run')} and its estimate need {short:,} more than `max_runs` leaves."
        raise InputError(f"{detail} Raise `max_runs`, or sweep fewer.", "budget_too_small")


def _errors(ids: Sequence[str], actual: Floats, predicted: Floats) -> dict[str, EstimateErrors]:
    order = np.arange(len(actual)).astype("datetime64[s]")
    scores = (score(order, *pair) for pair in zip(actual.T, predicted.T, strict=True))
    return {
        name: EstimateErrors(rmse=each.rmse, mape=each.mape, nse=each.nse)
        for name, each in zip(ids, scores, strict=True)
    }
