"""How much each parameter matters to a sweep's outputs: one at a time, by Morris's method, or by Sobol's indices."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from stormfit.arrays import Floats
from stormfit.errors import InputError
from stormfit.parameters.designs import check_size, level_counts, on_levels, space_filling
from stormfit.parameters.space import Space
from stormfit.sensitivity.result import Sensitivity
from stormfit.sensitivity.spec import SweepSpec

SAMPLES, TRAJECTORIES, SOBOL_SAMPLES, MORRIS_LEVELS = 100, 10, 128, 4
SALIB_NAMES = {
    "morris": {name: name for name in ("mu", "mu_star", "mu_star_conf", "sigma")},
    "sobol": {"first": "S1", "first_conf": "S1_conf", "total": "ST", "total_conf": "ST_conf"},
}


def check_design(spec: SweepSpec, space: Space) -> None:
    """Raises for a design that cannot be made, without making it."""
    if not len(space) or space.dry_weather.pattern_rows:
        raise InputError("dwf.pattern is fitted from dry days, and has no range to sweep.", "invalid_parameter")
    if spec.indices and spec.design != "sobol":
        raise InputError("`indices` needs the design `sobol`. A cross and a Morris design give theirs unasked.")
    if spec.design in ("cross", "grid"):
        level_counts(spec.design, space, spec.levels)
    elif spec.design == "morris" or spec.indices:
        check_size(_base_samples(spec) * (len(space) + 1 + spec.indices))
    if spec.design == "morris":
        _morris_levels(spec)


def sweep_points(spec: SweepSpec, space: Space) -> Floats:
    if spec.design in ("cross", "grid"):
        return on_levels(spec.design, space, spec.levels)
    if spec.design != "morris" and not spec.indices:
        return space_filling(spec.design, len(space), spec.samples or SAMPLES, np.random.default_rng(spec.seed))
    from SALib.sample import morris, sobol

    with warnings.catch_warnings(action="ignore"):
        if spec.indices:
            return np.asarray(sobol.sample(_cube(space), _base_samples(spec), calc_second_order=False, seed=spec.seed))
        return np.asarray(morris.sample(_cube(space), _base_samples(spec), _morris_levels(spec), seed=spec.seed))


def _base_samples(spec: SweepSpec) -> int:
    return spec.samples or (SOBOL_SAMPLES if spec.indices else TRAJECTORIES)


def analyse(spec: SweepSpec, space: Space, points: Floats, outputs: Mapping[str, Floats]) -> list[Sensitivity]:
    """An output that a failed run leaves incomplete, or that never moves, has no Morris or Sobol indices."""
    method = "one_at_a_time" if spec.design == "cross" else "sobol" if spec.indices else spec.design
    found = []
    for output, values in outputs.items():
        if method == "one_at_a_time":
            indices = [_one_at_a_time(space, at, points, values) for at in range(len(space))]
        elif method in SALIB_NAMES and (spec.indices or method == "morris") and np.ptp(values) > 0:
            table = _salib(spec, space, points, values)
            indices = [
                {name: float(table[own][at]) for name, own in SALIB_NAMES[method].items()} for at in range(len(space))
            ]
        else:
            continue
        found += [
            Sensitivity.model_validate({"output": output, "parameter": axis.id, "method": method, "indices": each})
            for axis, each in zip(space.axes, indices, strict=True)
        ]
    return found


def _cube(space: Space) -> dict[str, Any]:
    return {"num_vars": len(space), "names": [axis.id for axis in space.axes], "bounds": [[0, 1]] * len(space)}


def _morris_levels(spec: SweepSpec) -> int:
    levels = spec.levels or MORRIS_LEVELS
    if not isinstance(levels, int) or levels % 2:
        raise InputError("A Morris design takes one even number of `levels`, such as 4.")
    return levels


def _salib(spec: SweepSpec, space: Space, points: Floats, values: Floats) -> Mapping[str, Floats]:
    from SALib.analyze import morris, sobol

    seed = spec.seed + 1  # SALib takes 0 for no seed.
    with warnings.catch_warnings(action="ignore"):
        if spec.indices:
            return dict(sobol.analyze(_cube(space), values, calc_second_order=False, seed=seed))
        return dict(morris.analyze(_cube(space), points, values, num_levels=_morris_levels(spec), seed=seed))


def _one_at_a_time(space: Space, at: int, points: Floats, values: Floats) -> dict[str, float]:
    """The output's range along one arm of the cross, and its relative change for a relative change of the parameter."""
    on_arm = np.isclose(np.delete(points, at, axis=1), np.delete(space.origin, at)).all(axis=1) & np.isfinite(values)
    order, axis = np.argsort(points[on_arm, at]), space.axes[at]
    levels, outputs = np.array([axis.value(position) for position in points[on_arm, at][order]]), values[on_arm][order]
    if len(levels) < 2:
        return {"swing": np.nan, "elasticity": np.nan}
    own = axis.value(axis.origin)
    there = np.interp(own, levels, outputs)
    slope = np.interp(own, levels, np.gradient(outputs, levels))
    return {"swing": float(np.ptp(outputs)), "elasticity": float(slope * own / there) if there and own else np.nan}
