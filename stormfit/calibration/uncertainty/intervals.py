"""What the data determined, from the derivatives that the search already has."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import solve_banded
from scipy.sparse.csgraph import connected_components

from stormfit.arrays import Floats
from stormfit.calibration.result import Combination, Verdict
from stormfit.parameters.space import Axis
from stormfit.scoring.readings import GaugeReadings, Readings

Z90 = 1.645
# Before any data, a value is anywhere in its range: a standard deviation of 1/√12 on the unit interval.
PRIOR_SPREAD = 0.29
UNBOUNDED = 5
# Determined: the 90% interval is at most this share of the range.
DETERMINED_WIDTH = 0.4
# Derivatives are differences, good to about this share. Parameters that are more alike cannot be told apart.
DERIVATIVE_ERROR = 0.03
# Confounded: known this many times less well than if the others were fixed, and this closely tied to one of them.
INFLATION, CORRELATION = 3.0, 0.6
NO_EFFECT = 1e-4
AT_BOUND = 0.005
LEAST_NOISE = 0.002


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    interval: tuple[float, float]
    confounded_with: list[str] = field(default_factory=list)


def without_effect(readings: Readings, slopes: Floats) -> np.ndarray:
    """Parameters whose whole range moves no gauge by a noticeable share of its variation."""
    moves = [np.abs(slopes[:, each.span]).max(axis=1) / each.observed.std() for each in readings.records]
    return np.asarray(np.max(moves, axis=0) < NO_EFFECT)


def diagnose(
    axes: list[Axis], point: Floats, readings: Readings, simulated: Floats, slopes: Floats, weights: Floats
) -> tuple[list[Finding], list[Combination]]:
    """`slopes` has a row for each parameter, and `weights` is the objective's weight on each reading."""
    idle = without_effect(readings, slopes)
    information = _information(readings, simulated, slopes * ~idle[:, None], weights)
    covariance = np.linalg.inv(information + np.eye(len(axes)) / PRIOR_SPREAD**2).astype(float)
    spread = np.sqrt(np.diag(covariance))
    alone = 1 / np.sqrt(np.diag(information) + PRIOR_SPREAD**-2)
    # A value that only its partner's range holds in place has not been determined by the data.
    unaided = np.sqrt(np.diag(np.linalg.inv(information + np.eye(len(axes)) / (UNBOUNDED * PRIOR_SPREAD) ** 2)))
    determined = 2 * Z90 * unaided <= DETERMINED_WIDTH
    tangled = ~determined & (unaided > INFLATION * alone) & (2 * Z90 * alone <= DETERMINED_WIDTH)
    ties = (np.abs(covariance / spread / spread[:, None]) - np.eye(len(axes))) * ~determined
    tied = (
        tangled[:, None] & ((ties > CORRELATION) | (ties == ties.max(axis=1, keepdims=True))) & (ties > CORRELATION / 2)
    )
    tied |= tied.T

    findings = []
    for at, axis in enumerate(axes):
        interval = axis.value(max(0, point[at] - Z90 * spread[at])), axis.value(min(1, point[at] + Z90 * spread[at]))
        partners = [axes[other].id for other in np.flatnonzero(tied[at])]
        at_bound = min(point[at] - axis.room[0], axis.room[1] - point[at]) < AT_BOUND
        if idle[at] and abs(point[at] - axis.origin) < 1e-6:
            findings.append(Finding("no_effect", (axis.low, axis.high)))
        elif partners:
            findings.append(Finding("confounded", interval, partners))
        elif at_bound and (determined[at] or abs(point[at] - axis.origin) > AT_BOUND):
            findings.append(Finding("at_bound", interval))
        else:
            findings.append(Finding("determined" if determined[at] else "weak", interval))
    _, labels = connected_components(tied, directed=False)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    combinations = [
        _combination([axes[at] for at in group], point[group], covariance[np.ix_(group, group)]) for group in groups
    ]
    return findings, [each for each in combinations if each]


def _information(readings: Readings, simulated: Floats, slopes: Floats, weights: Floats) -> Floats:
    """The inverse of the estimate's covariance, where errors grow with the flow and persist in time (a sandwich)."""
    weighted = slopes * weights
    curvature, scatter = weighted @ weighted.T, np.zeros((len(slopes), len(slopes)))
    for record in readings.records:
        size, persistence = _noise(record, simulated[record.span])
        pushes = weighted[:, record.span] * weights[record.span] * size
        # Each push, plus what is left of all before it.
        carried = pushes @ solve_banded((1, 0), np.outer([1, -persistence], np.ones(len(size))), pushes.T)
        scatter += carried + carried.T - pushes @ pushes.T
    scale = np.sqrt(np.diag(curvature)) + 1e-300
    strengths, directions = np.linalg.eigh(curvature / scale / scale[:, None])
    seen = directions[:, strengths > DERIVATIVE_ERROR**2 / 2]
    kept, strengths = seen * scale[:, None], strengths[strengths > DERIVATIVE_ERROR**2 / 2]
    noise = (seen / scale[:, None]).T @ scatter @ (seen / scale[:, None]) / strengths / strengths[:, None]
    information: Floats = kept @ np.linalg.pinv(noise, hermitian=True) @ kept.T
    return information


def error_size(simulated: Floats, errors: Floats) -> tuple[float, float]:
    """The errors' variance as a constant plus a multiple of the squared reading, above the least one."""
    height, squares = (simulated - simulated.min()) ** 2, errors**2
    design = np.array([np.ones(len(height)), height])
    fitted, floor = np.array([squares.mean(), 0]), 1e-3 * squares.mean() + 1e-300
    for _ in range(4):
        weights = 1 / (fitted @ design + floor)
        fitted = np.maximum(np.linalg.lstsq((design * weights).T, squares * weights)[0], 0)
    return float(fitted[0] + floor), float(fitted[1])


def _noise(record: GaugeReadings, simulated: Floats) -> tuple[Floats, float]:
    """Each reading's standard error, and the share of an error that is left at the next reading."""
    errors = simulated - record.observed
    constant, growth = error_size(simulated, errors)
    size = np.sqrt(constant + growth * (simulated - simulated.min()) ** 2)
    errors, count = errors / size, len(errors)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(errors, 2 * count)) ** 2)[: count // 4 + 2] / (
        errors @ errors + 1e-300
    )
    # Real errors are a quick noise on top of a slow one, which the first lag alone would miss.
    memory = 2 * correlation[: np.argmax(np.append(correlation, 0) <= 0)].sum() - 1
    persistence = min(max(correlation[1] + 4 / count, (memory - 1) / (memory + 1) if memory > 1 else 0), 1 - 4 / count)
    return np.maximum(size, LEAST_NOISE * record.observed.std()), max(float(persistence), 0)


def _combination(axes: list[Axis], point: Floats, covariance: Floats) -> Combination | None:
    """The product of powers that the data pins down best, for a small group that is searched by logarithms."""
    if not 2 <= len(axes) <= 4 or not all(axis.is_log and axis.initial > 0 for axis in axes):
        return None
    spans = np.log([axis.high / axis.low for axis in axes])
    powers = np.linalg.eigh(covariance)[1][:, 0] / spans
    powers = np.round(powers / powers[np.abs(powers).argmax()] * 20) / 20
    value = float(np.prod([axis.value(at) for axis, at in zip(axes, point, strict=True)] ** powers))
    margin = float(np.exp(Z90 * np.sqrt((powers * spans) @ covariance @ (powers * spans))))
    terms = [
        axis.id if power == 1 else f"√{axis.id}" if power == 0.5 else f"{axis.id}^{power:g}"
        for axis, power in zip(axes, powers, strict=True)
        if power
    ]
    if len(terms) < 2:
        return None
    return Combination(
        parameters=[axis.id for axis in axes],
        exponents=powers.tolist(),
        formula=" × ".join(terms),
        initial=float(np.prod([axis.initial for axis in axes] ** powers)),
        value=value,
        interval=(value / margin, value * margin),
    )
