"""The surrogate of the full model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.inflows import Inflows
from stormfit.calibration.surrogate.routing import Convolver, Routing
from stormfit.numerics.jacobian import Jacobian, JacobianBlock
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import GaugeReadings, Readings

RUNS_FOR_ROUTING = 4
# Derivatives of the inflows are the dear part, and hold for this far.
REUSE_WITHIN = 0.05
# The prior error of a derivative, where the surrogate knows the inflows, or only how roughness slows a wave.
INFLOW_ERROR, ROUGHNESS_ERROR = 0.5, 0.6
# The weight of a quadratic term in the correction: the further off a run is, the less it says about derivatives.
CURVATURE = 4.0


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
        spectra = list(self._spectra([run.point for run in training_runs]))
        usable = [at for at, each in enumerate(spectra) if np.isfinite(each).all()]
        simulated = np.array([run.simulated for run in training_runs])[usable]
        self._routings = [
            Routing(inflows, self._convolver, record, [spectra[at] for at in usable], simulated[:, record.span])
            for record in self._records
        ]

        self.unexplained = max(routing.unexplained for routing in self._routings)
        """The share of the full runs' variation that the learned routing misses, at the worst gauge."""
        self.jacobian_cost = inflows.jacobian_cost

        rough = [at for at, axis in enumerate(axes) if axis.entry.section == "CONDUITS" and axis.acts]
        self._roughness = Jacobian.of_blocks(
            [
                _block(record, self._roughness_slopes(rough, record, routing, spectra[0]))
                for record, routing in zip(self._records, self._routings, strict=True)
            ],
            len(axes),
        )
        known = inflows.moved.union(*(block.axes.tolist() for block in self._roughness.blocks))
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

        self._offset = centre.simulated - self._routed(spectra[0])
        steps, self._errors = [], []
        for run, predicted in zip(others, self._uncorrected([run.point for run in others]), strict=True):
            if np.isfinite(error := run.simulated - predicted).all():
                steps.append(run.point - centre.point)
                self._errors.append(error)
        self._steps = np.reshape(steps, (-1, len(axes)))
        kernel = self._kernel(self._steps)
        self._inverse = np.linalg.inv(kernel + np.diag(1e-3 * np.diag(kernel) + 1e-9))

    def simulated(self, points: Sequence[Floats]) -> Floats:
        """By point and reading."""
        return np.reshape([simulated for _, simulated in self.each(points)], (-1, len(self._offset)))

    def each(self, points: Sequence[Floats]) -> Iterator[tuple[Floats, Floats]]:
        """Each point with what it simulates, one at a time."""
        for point, simulated in zip(points, self._uncorrected(points), strict=True):
            weights = self._kernel(point - self.centre.point) @ self._inverse
            for weight, error in zip(weights, self._errors, strict=True):
                np.add(simulated, weight * error, out=simulated)
            yield point, simulated

    def distance(self, first: Floats, second: Floats) -> float:
        """Between two simulations, on the scale of the loss."""
        return float(np.sum((self._weights * (first - second)) ** 2))

    @cached_property
    def _weights(self) -> Floats:
        return self.objective.weights(self.centre.simulated)

    def jacobian(self, point: Floats) -> Jacobian:
        """Derivatives of the inflows that were taken nearby may be used again."""
        changes = [
            {gauge_set: self._convolver.spectrum(flow) for gauge_set, flow in by_set.items()}
            for by_set in self._inflows.jacobian(point, REUSE_WITHIN)
        ]
        blocks, (spectra,) = [], self._spectra([point])
        for record, routing, rough in zip(self._records, self._routings, self._roughness.blocks, strict=True):
            steepness = routing.rating.slope(routing.flow(spectra))
            rows = {axis: steepness * flow for axis, flow in routing.flows_from(changes)}
            blocks.append(_block(record, rows | dict(zip(rough.axes.tolist(), rough.rows, strict=True))))
        scaled = self._steps * self._prior_variance
        kernel_slopes = scaled.T * (1 + 2 * CURVATURE * scaled @ (point - self.centre.point))
        return Jacobian.of_blocks(blocks, len(point)).plus(kernel_slopes @ self._inverse, self._errors)

    def _kernel(self, steps: Floats) -> Floats:
        linear: Floats = (steps * self._prior_variance) @ self._steps.T
        return linear + CURVATURE * linear**2

    def _spectra(self, points: Sequence[Floats]) -> Iterator[np.ndarray]:
        return map(self._convolver.spectrum, self._inflows.at(points))

    def _routed(self, spectra: np.ndarray) -> Floats:
        return np.concatenate([routing.rating(routing.flow(spectra)) for routing in self._routings])

    def _uncorrected(self, points: Sequence[Floats]) -> Iterator[Floats]:
        for point, spectra in zip(points, self._spectra(points), strict=True):
            yield self._routed(spectra) + self._offset + self._roughness.along(point - self.centre.point)

    def _roughness_slopes(
        self, numbers: Sequence[int], record: GaugeReadings, routing: Routing, spectra: np.ndarray
    ) -> dict[int, Floats]:
        """Rougher pipes slow the wave, and the gauged pipe runs as deep as if its flow had grown by the same factor."""
        if not numbers:
            return {}
        inflows, site, slopes = self._inflows, record.site, {}
        above, flow, slowing = inflows.travel[record.column], routing.flow(spectra), routing.slowing(spectra)
        total = sum(delay for place, delay in inflows.delay.items() if place in above) or 1
        gauged = [site.place, *inflows.study.model.network.downstream.get(site.place, ())]
        for number in numbers:
            axis = inflows.space.axes[number]
            own = dict.fromkeys(("link", row.key) for row in axis.rows)
            change = sum(inflows.delay.get(place, 0) for place in own if place in above) / total * slowing
            is_gauged = any(place in own for place in gauged)
            if is_gauged and not site.is_flow:
                change += flow
            slope = routing.rating.slope(flow) * change
            if is_gauged and site.probe.variable == "velocity":
                slope -= self.centre.simulated[record.span]
            ends = np.clip(self.centre.point[number] + np.array([-0.01, 0.01]), 0, 1)
            low, high = (float(axis.applied(axis.value(end)).mean()) for end in ends)
            if high != low and slope.any():
                slopes[number] = slope * np.log(high / low) / np.ptp(ends)
        return slopes


def _block(record: GaugeReadings, rows: Mapping[int, Floats]) -> JacobianBlock:
    values = np.array(list(rows.values()), np.float32).reshape(len(rows), len(record.times))
    return JacobianBlock(record.span, np.array(list(rows), np.int64), values)
