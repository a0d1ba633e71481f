"""Every objective as a sum of squares, which a search makes small."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.numerics.jacobian import Jacobian
from stormfit.scoring.criteria import allowed_errors
from stormfit.scoring.readings import GaugeReadings, Readings
from stormfit.study.spec import Criteria
from stormfit.swmm.engine.run import Output

ObjectiveName = Literal["balanced", "nse", "log_nse", "kge", "rmse", "criteria"]
Errors = Callable[[Floats], Floats]
"""From one gauge's simulated readings."""

# A storm with less than this share of the mean storm's variation counts for less than the others: it is mostly noise.
SMALL_STORM_SHARE = 0.25
# The share of a tolerance within which `criteria` is content, so that a pass has a margin.
MARGIN = 0.6
# λ for a `pull` of 1 and one gauge: moving one value across its whole range has to cut the loss by 5%.
PULL_STRENGTH = 0.05


def _spread(values: Floats) -> float:
    return float(np.linalg.norm(values - values.mean()))


def nse(record: GaugeReadings, _: Criteria) -> Errors:
    """The squares add up to 1 − NSE (Nash and Sutcliffe, 1970)."""
    spread = _spread(record.observed)
    return lambda simulated: (simulated - record.observed) / spread


def log_nse(record: GaugeReadings, _: Criteria) -> Errors:
    """A hundredth of the mean is added, so that zeros have a logarithm."""
    shift = np.abs(record.observed).mean() / 100
    observed = np.log(np.maximum(record.observed, 0) + shift)
    spread = _spread(observed) or 1.0
    return lambda simulated: (np.log(np.maximum(simulated, 0) + shift) - observed) / spread


def rmse(record: GaugeReadings, _: Criteria) -> Errors:
    return lambda simulated: (simulated - record.observed) / np.sqrt(len(simulated))


def kge(record: GaugeReadings, _: Criteria) -> Errors:
    """The errors' length is 1 − KGE = √((r − 1)² + (α − 1)² + (β − 1)²) (Gupta and others, 2009).

    1 − r is spread over the readings, which tells a search far more than the one number would.
    """
    spread, mean = _spread(record.observed), record.observed.mean() or 1.0
    shape = (record.observed - record.observed.mean()) / spread

    def errors(simulated: Floats) -> Floats:
        own_spread = _spread(simulated)
        misfit = (simulated - simulated.mean()) / own_spread - shape if own_spread else -np.sqrt(2) * shape
        return np.append(misfit * np.linalg.norm(misfit) / 2, [own_spread / spread - 1, simulated.mean() / mean - 1])

    return errors


def balanced(record: GaugeReadings, _: Criteria) -> Errors:
    """Each event's squared errors over its own variation. A perfect fit gives 0, and each event's mean gives 1."""
    variation = np.array([_spread(record.observed[inside]) ** 2 for _, inside in record.events])
    if not variation.any():
        return nse(record, _)
    wet = np.array([event.weather == "wet" for event, _ in record.events]) & (variation > 0)
    weights = 1 / (variation + SMALL_STORM_SHARE * variation[wet if wet.any() else variation > 0].mean())
    factors = np.zeros(len(record.observed))
    for (_event, inside), weight in zip(record.events, weights / (weights @ variation), strict=True):
        factors[inside] = np.sqrt(weight)
    return lambda simulated: (simulated - record.observed) * factors


def criteria(record: GaugeReadings, rules: Criteria) -> Errors:
    """`balanced`, plus how far each event's peak and volume are from lying well within their tolerances."""
    shape = balanced(record, rules)
    targets = [
        (inside, np.mean if name == "volume" else np.max, band)
        for event, inside in record.events
        for name, band in allowed_errors(record.site, event, rules, record.observed[inside]).items()
        if band.high > band.low
    ]

    def errors(simulated: Floats) -> Floats:
        excess = []
        for inside, measure, band in targets:
            error = (measure(simulated[inside]) - measure(record.observed[inside])) / band.scale
            beyond = error - np.clip(error, MARGIN * band.low, MARGIN * band.high)
            excess.append(beyond / (band.high - band.low) / np.sqrt(len(targets)))
        return np.append(shape(simulated), excess)

    return errors


@dataclass(frozen=True)
class ObjectiveKind:
    errors: Callable[[GaugeReadings, Criteria], Errors]
    is_efficiency: bool
    """Its value is 1 minus the loss, so higher is better."""
    is_distance: bool = False
    """A gauge's loss is the length of its errors, not the square of that."""


KINDS: dict[ObjectiveName, ObjectiveKind] = {
    "balanced": ObjectiveKind(balanced, True),
    "nse": ObjectiveKind(nse, True),
    "log_nse": ObjectiveKind(log_nse, True),
    "kge": ObjectiveKind(kge, True, True),
    "rmse": ObjectiveKind(rmse, False, True),
    "criteria": ObjectiveKind(criteria, False),
}


class NormalEquations(NamedTuple):
    """Of a linearised loss |r + δ J|²: a step δ gains 2 δ·moment − δ·gram·δ."""

    gram: Floats
    """J Jᵀ."""
    moment: Floats
    """−J r."""


class Objective:
    """The weighted mean of the gauges' losses, scaled so that 1 is about as poor as the observed mean.

    Regularisation (the spec's `pull`) multiplies it by 1 + λ |x − x₀|², where x₀ are the model's own values. So the
    closer the fit, the less a value is held back, and a perfect fit is not biased at all.
    """

    def __init__(self, name: ObjectiveName, readings: Readings, rules: Criteria, pull: float, origin: Floats) -> None:
        self.name, self._readings, self._rules = name, readings, rules
        self._kind, self._records, self._origin = KINDS[self.name], readings.records, origin
        self._errors = [self._kind.errors(record, rules) for record in self._records]
        weights = np.array([record.site.gauge.weight for record in self._records])
        self._scale = 1.0
        if self.name == "rmse":
            self._scale = float(np.average([record.observed.std() for record in self._records], weights=weights))
        self._weights = weights / weights.sum() / self._scale
        self._regularisation = pull * PULL_STRENGTH / len(self._records)

    def residuals(self, simulated: Floats) -> Floats:
        parts = zip(self._records, self._errors, self._weights, strict=True)
        return np.concatenate([self._weighted(errors(simulated[each.span]), weight) for each, errors, weight in parts])

    def misfit(self, simulated: Floats) -> float:
        """The loss without regularisation."""
        residuals = self.residuals(simulated)
        return float(residuals @ residuals)

    def sampling_error(self, output: Output) -> float:
        """What a run's misfit over all readings adds to that over the search's sample of them."""
        if not self._readings.is_sample:
            return 0.0
        parts = zip(self._readings.in_full(), self._weights, strict=True)
        residuals = (self._weighted(self._kind.errors(each, self._rules)(each.of(output)), w) for each, w in parts)
        return float(sum(each @ each for each in residuals)) - self.misfit(self._readings.of(output))

    def loss(self, point: Floats, simulated: Floats) -> float:
        return self.regularised(point, self.misfit(simulated))

    def regularised(self, point: Floats, misfit: float) -> float:
        loss = misfit * (1 + self._regularisation * float(np.sum((point - self._origin) ** 2)))
        return loss if np.isfinite(loss) else np.inf

    def value(self, misfit: float) -> float:
        """In the objective's own direction and unit."""
        return 1 - misfit if self._kind.is_efficiency else misfit * self._scale

    def misfit_for(self, value: float) -> float:
        return 1 - value if self._kind.is_efficiency else value / self._scale

    def linearise(self, point: Floats, simulated: Floats, jacobian: Jacobian) -> NormalEquations:
        """Of residuals whose squares add up to the loss, summed gauge by gauge. `jacobian` is ∂simulated/∂point."""
        grams, moments, misfit, step = [], [], 0.0, 1e-3
        for record, errors, weight, rows in zip(
            self._records, self._errors, self._weights, jacobian.factors(), strict=True
        ):
            own = simulated[record.span]
            here = errors(own)
            slopes, factor = np.empty((len(rows), len(here))), self._factor(here, weight)
            for slope, row in zip(slopes, rows, strict=True):
                np.subtract(errors(own + step * row), here, out=slope)
            grams.append(slopes @ slopes.T * (factor / step) ** 2)
            moments.append(slopes @ here * -(factor**2 / step))
            misfit += factor**2 * float(here @ here)
        # Holding the weights still makes a distance's derivatives twice too steep; the regularisation has to match.
        away = point - self._origin
        pull = self._regularisation * misfit * (2 if self._kind.is_distance else 1)
        pull /= 1 + self._regularisation * float(away @ away)
        return NormalEquations(
            jacobian.summed(grams) + pull * np.eye(len(point)), jacobian.summed_vectors(moments) - pull * away
        )

    def weights(self, simulated: Floats) -> Floats:
        """The weight of each reading's error, where the objective is a plain weighted sum of squares."""
        plain = self._errors if self.name in ("balanced", "nse", "log_nse", "rmse") else None
        errors = plain or [(balanced if self.name == "criteria" else nse)(each, Criteria()) for each in self._records]
        parts = []
        for record, error, weight in zip(self._records, errors, self._weights, strict=True):
            step = 1e-6 * record.observed.std()
            parts.append(
                np.sqrt(weight) * (error(simulated[record.span] + step) - error(simulated[record.span])) / step
            )
        return np.concatenate(parts)

    def _factor(self, errors: Floats, weight: float) -> float:
        """What makes the squares of a gauge's errors add up to its part of the misfit."""
        return float(np.sqrt(weight / max(float(np.linalg.norm(errors)), 1e-12) if self._kind.is_distance else weight))

    def _weighted(self, errors: Floats, weight: float) -> Floats:
        return self._factor(errors, weight) * errors
