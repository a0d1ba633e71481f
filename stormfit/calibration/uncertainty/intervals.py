"""What the data determined, from the derivatives that the search already has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import solve_banded
from scipy.sparse.csgraph import connected_components

from stormfit.arrays import Floats, Mask
from stormfit.calibration.uncertainty.result import Combination, Verdict
from stormfit.numerics.jacobian import Jacobian
from stormfit.parameters.space import Axis
from stormfit.scoring.readings import GaugeReadings, Readings

Z90 = 1.645
# Before any data, a value is anywhere in its range: a standard deviation of 1/√12 on the unit interval.
PRIOR_SPREAD = 0.29
# To see what the data does alone, the prior is made this many times wider.
UNBOUNDED = 5
# Determined: the 90% interval is at most this share of the range.
DETERMINED_WIDTH = 0.4
# Derivatives are differences, good to about this share. Parameters that are more alike cannot be told apart.
DERIVATIVE_ERROR = 0.03
# Confounded: known this many times less well than if the others were fixed, and this closely tied to one of them.
INFLATION, CORRELATION = 3.0, 0.6
# A fit that explains less of a gauge's variance than this says nothing about the parameters.
LEAST_NSE = 0.1
# Shares of a gauge's standard deviation: a change that does not count, and the least error of any meter.
NO_EFFECT, LEAST_NOISE = 1e-4, 0.002
AT_BOUND = 0.005


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    interval: tuple[float, float]
    confounded_with: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Diagnosis:
    findings: Sequence[Finding] = ()
    """One for each axis. None at all if the job ended before any derivative was known."""
    combinations: Sequence[Combination] = ()
    is_credible: bool = False
    """Whether the fit at any gauge is evidence."""


def without_effect(readings: Readings, jacobian: Jacobian) -> Mask:
    """Parameters whose whole range moves no gauge by a noticeable share of its variation."""
    pairs = zip(readings.records, jacobian.dense_blocks(), strict=True)
    moves = [np.abs(block).max(axis=1) / record.observed.std() for record, block in pairs]
    return np.asarray(np.max(moves, axis=0) < NO_EFFECT)


def credible_gauges(readings: Readings, simulated: Floats, is_unstable: bool) -> list[bool]:
    """For each gauge, whether its fit is evidence at all: not if it explains nothing, or if its routing is unstable."""
    return [
        np.mean((simulated[record.span] - record.observed) ** 2) < (1 - LEAST_NSE) * record.observed.var()
        and not (is_unstable and record.site.probe.element != "subcatchment")
        for record in readings.records
    ]


def pattern_verdict(interval_width: float, is_credible: bool) -> Verdict:
    """From the widest interval of its hourly factors, as a share of its range."""
    if np.isnan(interval_width):
        return "no_effect"
    return "determined" if is_credible and interval_width <= DETERMINED_WIDTH else "weak"


def diagnose(
    axes: list[Axis],
    point: Floats,
    readings: Readings,
    simulated: Floats,
    jacobian: Jacobian,
    weights: Floats,
    credible: Sequence[bool],
) -> Diagnosis:
    """Linear 90% intervals, x ± 1.645 √diag((F + I / s²)⁻¹), and a verdict on each parameter.

    F is the information in the readings, and s the spread of a value over its range. `weights` is the objective's
    weight on each reading.
    """
    idle = without_effect(readings, jacobian)
    is_evidence = np.repeat(credible, [len(record.observed) for record in readings.records])
    information = _information(readings, simulated, jacobian, weights * is_evidence, idle)
    covariance = np.linalg.inv(information + np.eye(len(axes)) / PRIOR_SPREAD**2).astype(float)
    spread = np.sqrt(np.diag(covariance))
    alone = 1 / np.sqrt(np.diag(information) + PRIOR_SPREAD**-2)
    # A value that only its partner's range holds in place has not been determined by the data.
    unaided = np.sqrt(np.diag(np.linalg.inv(information + np.eye(len(axes)) / (UNBOUNDED * PRIOR_SPREAD) ** 2)))
    determined = 2 * Z90 * unaided <= DETERMINED_WIDTH
    inflated = ~determined & (unaided > INFLATION * alone) & (2 * Z90 * alone <= DETERMINED_WIDTH)
    ties = (np.abs(covariance / spread / spread[:, None]) - np.eye(len(axes))) * ~determined
    tied = (
        inflated[:, None]
        & ((ties > CORRELATION) | (ties == ties.max(axis=1, keepdims=True)))
        & (ties > CORRELATION / 2)
    )
    tied |= tied.T

    findings = []
    for at, axis in enumerate(axes):
        interval = axis.value(max(0, point[at] - Z90 * spread[at])), axis.value(min(1, point[at] + Z90 * spread[at]))
        if not information[at].any():
            interval = axis.low, axis.high
        partners = [axes[other].id for other in np.flatnonzero(tied[at])]
        at_bound = min(point[at] - axis.bounds[0], axis.bounds[1] - point[at]) < AT_BOUND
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
    return Diagnosis(findings, [each for each in combinations if each], any(credible))


def _information(readings: Readings, simulated: Floats, jacobian: Jacobian, weights: Floats, idle: Mask) -> Floats:
    """The inverse of the sandwich covariance H⁻¹ B H⁻¹ of a weighted least-squares estimate (White, 1982).

    H = J W² Jᵀ, and B = Σᵢⱼ gᵢ gⱼᵀ φ^|i−j| is the covariance of the scores gᵢ = Jᵢ wᵢ² σᵢ under AR(1) errors with
    standard deviations σᵢ and lag-one correlation φ. Directions that the derivatives cannot resolve have none.
    """
    hessians, covariances = [], []
    for record, rows in zip(readings.records, jacobian.factors(), strict=True):
        size, phi = _noise(record, simulated[record.span])
        weighted = rows * weights[record.span]
        scores = weighted * (weights[record.span] * size)
        # Σ φ^(i−j) gⱼ over j ≤ i is a bidiagonal solve.
        lagged = scores @ solve_banded((1, 0), np.outer([1, -phi], np.ones(len(size))), scores.T)
        hessians.append(weighted @ weighted.T)
        covariances.append(lagged + lagged.T - scores @ scores.T)
    hessian, score_covariance = (jacobian.summed(each) * np.outer(~idle, ~idle) for each in (hessians, covariances))
    scale = np.sqrt(np.diag(hessian)) + 1e-300
    strengths, directions = np.linalg.eigh(hessian / scale / scale[:, None])
    seen = directions[:, strengths > DERIVATIVE_ERROR**2 / 2]
    kept, strengths = seen * scale[:, None], strengths[strengths > DERIVATIVE_ERROR**2 / 2]
    noise = (seen / scale[:, None]).T @ score_covariance @ (seen / scale[:, None]) / strengths / strengths[:, None]
    information: Floats = kept @ np.linalg.pinv(noise, hermitian=True) @ kept.T
    return information


def error_size(simulated: Floats, errors: Floats) -> tuple[float, float]:
    """(a, b) of the variance a + b h², where h is the height above the lowest value, by reweighted least squares."""
    height, squares = (simulated - simulated.min()) ** 2, errors**2
    design = np.array([np.ones(len(height)), height])
    fitted, floor = np.array([squares.mean(), 0]), 1e-3 * squares.mean() + 1e-300
    for _ in range(4):
        weights = 1 / (fitted @ design + floor)
        fitted = np.maximum(np.linalg.lstsq((design * weights).T, squares * weights)[0], 0)
    return float(fitted[0] + floor), float(fitted[1])


def _noise(record: GaugeReadings, simulated: Floats) -> tuple[Floats, float]:
    """Each reading's standard error, and the lag-one correlation φ of an AR(1) process with the errors' memory."""
    errors = simulated - record.observed
    constant, growth = error_size(simulated, errors)
    size = np.sqrt(constant + growth * (simulated - simulated.min()) ** 2)
    errors, count = errors / size, len(errors)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(errors, 2 * count)) ** 2)[: count // 4 + 2] / (
        errors @ errors + 1e-300
    )
    # Real errors are a quick noise on top of a slow one, which the first lag alone would miss.
    correlation_time = 2 * correlation[: np.argmax(np.append(correlation, 0) <= 0)].sum() - 1
    phi = min(
        max(correlation[1] + 4 / count, (correlation_time - 1) / (correlation_time + 1) if correlation_time > 1 else 0),
        1 - 4 / count,
    )
    return np.maximum(size, LEAST_NOISE * record.observed.std()), max(float(phi), 0)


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
