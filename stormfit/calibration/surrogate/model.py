"""The surrogate of the full model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.inflows import Inflows
from stormfit.calibration.surrogate.routing import Convolver, Routing
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import GaugeReadings, Readings

RUNS_FOR_ROUTING = 4
# Derivatives of the inflows are the dear part, and hold for this far.
REUSE_WITHIN = 0.05
# The prior error of a derivative, where the surrogate knows the inflows, or only how roughness slows a wave.
INFLOW_ERROR, ROUGHNESS_ERROR = 0.5, 0.6
# The weight of a quadratic term in the correction: the further off a run is, the less it says about derivatives.
CURVATURE = 4.0
POINTS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class FullRun:
    """A point of the cube, and what the model gave there."""

    point: Floats
    simulated: Floats
    """At the times of the readings."""
    loss: float
    """Infinite if the run failed."""


class Surrogate:
    """A cheap model of what the gauges read, at any point of the unit cube.

        surrogate(x) = full(x₀) + route(inflows(x)) − route(inflows(x₀)) + correction(x)

    It is exact at the centre x₀. `route` is a unit response and a rating for each gauge, fitted to the full runs. The
    correction is a kernel regression (Rasmussen and Williams, 2006) of what the rest gets wrong in nearby full runs,
    with the kernel k + c k², where k(x, y) = Σ σᵢ² (xᵢ − x₀ᵢ)(yᵢ − x₀ᵢ) and σᵢ is the prior error of derivative i.
    """

    def __init__(
        self, inflows: Inflows, readings: Readings, objective: Objective, runs: Sequence[FullRun], centre: FullRun
    ) -> None:
        self.centre = centre
        self._inflows, self._records, self.objective = inflows, readings.records, objective
        self._convolver, axes = Convolver(inflows), inflows.space.axes
        others = [run for run in runs if np.any(run.point != centre.point)]
        others = sorted(others, key=lambda run: float(np.linalg.norm(run.point - centre.point)))[: 2 * len(axes) + 2]
        training_runs = [centre, *sorted(others, key=lambda run: run.loss)[: RUNS_FOR_ROUTING - 1]]
        spectra = self._spectra([run.point for run in training_runs])
        usable = np.isfinite(spectra).all(axis=(1, 2))
        simulated = np.array([run.simulated for run in training_runs])[usable]
        self._routings = [
            Routing(inflows, self._convolver, record, spectra[usable], simulated[:, record.span])
            for record in self._records
        ]

        self.unexplained = max(routing.unexplained for routing in self._routings)
        """The share of the full runs' variation that the learned routing misses, at the worst gauge."""
        self.jacobian_cost = inflows.jacobian_cost

        rough = [at for at, axis in enumerate(axes) if axis.entry.section == "CONDUITS" and axis.acts]
        self._linear = np.zeros((len(axes), len(centre.simulated)))
        for record, routing in zip(self._records, self._routings, strict=True):
            for at in rough:
                self._linear[at, record.span] = self._roughness_slope(at, record, routing, spectra[0])
        known = inflows.moved | {at for at in rough if self._linear[at].any()}
        self.unmodelled = sorted(inflows.reaching - known)
        """The parameters that only full runs can tell about."""
        self.reaching, self.knows_inflows = sorted(inflows.reaching), bool(inflows.moved)
        prior = np.zeros(len(axes))
        prior[self.reaching] = ROUGHNESS_ERROR
        # A parameter that barely moves the inflows cannot be to blame for the surrogate's errors.
        effect = np.array(
            [
                sum(np.linalg.norm(flow) for flow in each.values())
                for each in inflows.jacobian(centre.point, REUSE_WITHIN)
            ]
        )
        prior[sorted(inflows.moved)] = (INFLOW_ERROR * np.sqrt(effect / (effect.max() or 1)))[sorted(inflows.moved)]
        prior[self.unmodelled] = 1
        self._prior_variance = prior**2

        self._offset = centre.simulated - self._routed([centre.point])[0]
        self._steps: Floats = np.zeros((0, len(axes)))
        self._errors: Floats = np.zeros((0, len(centre.simulated)))
        errors = np.array([run.simulated for run in others]).reshape(-1, len(self._offset)) - self.simulated(
            [run.point for run in others]
        )
        usable = np.isfinite(errors).all(axis=1)
        self._steps = np.array([run.point - centre.point for run in others]).reshape(-1, len(axes))[usable]
        kernel = self._kernel(self._steps)
        self._errors = np.linalg.solve(kernel + np.diag(1e-3 * np.diag(kernel) + 1e-9), errors[usable]).astype(float)

    def simulated(self, points: Sequence[Floats]) -> Floats:
        """By point and reading."""
        steps = np.reshape(points, (-1, len(self.centre.point))) - self.centre.point
        return self._routed(points) + self._offset + steps @ self._linear + self._kernel(steps) @ self._errors

    def each(self, points: Sequence[Floats]) -> Iterator[tuple[Floats, Floats]]:
        """Each point with what it simulates, a few at a time."""
        for first in range(0, len(points), POINTS_AT_ONCE):
            batch = points[first : first + POINTS_AT_ONCE]
            yield from zip(batch, self.simulated(batch), strict=True)

    def distance(self, first: Floats, second: Floats) -> float:
        """Between two simulations, on the scale of the loss."""
        return float(np.sum((self._weights * (first - second)) ** 2))

    @cached_property
    def _weights(self) -> Floats:
        return self.objective.weights(self.centre.simulated)

    def jacobian(self, point: Floats) -> Floats:
        """By parameter and reading. Derivatives of the inflows that were taken nearby may be used again."""
        changes = [
            {gauge_set: self._convolver.spectrum(flow) for gauge_set, flow in by_set.items()}
            for by_set in self._inflows.jacobian(point, REUSE_WITHIN)
        ]
        jacobian, spectra = self._linear.copy(), self._spectra([point])[0]
        for record, routing in zip(self._records, self._routings, strict=True):
            steepness = routing.rating.slope(routing.flow(spectra))
            for row, change in zip(jacobian, changes, strict=True):
                if (flow := routing.flow_from(change)) is not None:
                    row[record.span] += steepness * flow
        linear = (self._steps * self._prior_variance) @ (point - self.centre.point)
        corrected: Floats = (
            jacobian + ((self._steps * self._prior_variance).T * (1 + 2 * CURVATURE * linear)) @ self._errors
        )
        return corrected

    def _kernel(self, steps: Floats) -> Floats:
        linear: Floats = (steps * self._prior_variance) @ self._steps.T
        return linear + CURVATURE * linear**2

    def _spectra(self, points: Sequence[Floats]) -> np.ndarray:
        return self._convolver.spectrum(self._inflows.at(points))

    def _routed(self, points: Sequence[Floats]) -> Floats:
        if not len(points):
            return np.zeros((0, len(self.centre.simulated)))
        spectra = self._spectra(points)
        return np.hstack([routing.rating(routing.flow(spectra)) for routing in self._routings])

    def _roughness_slope(self, number: int, record: GaugeReadings, routing: Routing, spectra: np.ndarray) -> Floats:
        """Rougher pipes slow the wave, and the gauged pipe runs as deep as if its flow had grown by the same factor."""
        inflows, axis, site = self._inflows, self._inflows.space.axes[number], record.site
        own = {("link", row.key) for row in axis.rows}
        above = {place: inflows.delay.get(place, 0.0) for place in inflows.travel[record.column]}
        share = sum(delay for place, delay in above.items() if place in own) / (sum(above.values()) or 1)
        flow = routing.flow(spectra)
        change = share * routing.slowing(spectra)
        is_gauged = not own.isdisjoint([site.place, *inflows.study.model.network.downstream.get(site.place, ())])
        if is_gauged and not site.is_flow:
            change += flow
        slope = routing.rating.slope(flow) * change
        if is_gauged and site.probe.variable == "velocity":
            slope -= self.centre.simulated[record.span]
        low, high = (
            float(axis.applied(axis.value(np.clip(self.centre.point[number] + side, 0, 1))).mean())
            for side in (-0.01, 0.01)
        )
        return slope * np.log(high / low) / np.ptp(np.clip(self.centre.point[number] + np.array([-0.01, 0.01]), 0, 1))
