"""The way from the inflows to one gauge, learned from full runs: a unit response for each gauge set, then a rating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from stormfit.arrays import Floats, Ints, Singles
from stormfit.calibration.surrogate.inflows import Inflows
from stormfit.numerics.least_squares import non_negative
from stormfit.scoring.readings import GaugeReadings

LAG_RATIO = 1.5
RATING_KNOTS = np.array([0, 0.02, 0.06, 0.15, 0.3, 0.5, 0.75])
ROUNDS = 3
MOST_READINGS = 4000
# What a step needs is how the flow changes, so differences between runs count for more than their mean.
DIFFERENCE_WEIGHT = 3.0
# Each prior is a spread. They are set against the misfit, taken as this many independent errors.
INDEPENDENT_ERRORS = 20
SHAPE_SPREAD, VOLUME_SPREAD, FLOW_RATING_SPREAD, MATCHED_RATING_SPREAD = 0.3, 0.1, 0.2, 0.7
WELL_EXPLAINED = 0.01
# In a part-full pipe, a flood wave's travel time grows with this power of Manning's n.
SLOWING_EXPONENT = 0.75


class Convolver:
    """Unit responses are mixes of triangles, at lags that grow by a constant ratio."""

    def __init__(self, inflows: Inflows) -> None:
        memory = inflows.grid.memory
        self.length = len(inflows.grid.times)
        self._size = next_fast_len(self.length + memory + 1, real=True)
        self.lags = np.unique(np.append(0, np.round(LAG_RATIO ** np.arange(np.log(memory) / np.log(LAG_RATIO) + 1e-9))))
        corners = np.append(self.lags, memory + 1)
        shapes = np.array([np.interp(np.arange(memory + 1), corners, peak) for peak in np.eye(len(corners))[:-1]])
        shapes /= shapes.sum(axis=1, keepdims=True)
        stretched = -np.gradient(np.pad(shapes * np.arange(memory + 1), ((0, 0), (0, 1))), axis=1)
        stretched[:, 0] -= stretched.sum(axis=1)
        self.shapes = self.spectrum(shapes)
        """The triangles' spectra."""
        self.stretching = self.spectrum(stretched)
        """Those of their derivatives by the logarithm of travel time."""

    def spectrum(self, series: Floats | Singles) -> np.ndarray:
        """In single precision, as the engine reports, which is quicker."""
        spectrum: np.ndarray = rfft(np.asarray(series, np.float32), self._size)
        return spectrum

    def series(self, spectrum: np.ndarray, positions: Floats) -> Floats:
        """At positions on the grid."""
        values = irfft(spectrum, self._size)
        before = np.minimum(positions.astype(int), self.length - 2)
        share = positions - before
        found: Floats = values[..., before].astype(float)
        return found + share * (values[..., before + 1] - found) if share.any() else found


@dataclass(frozen=True)
class Rating:
    """A rising line with corners, from routed flow to what the gauge reads."""

    knots: Floats
    slopes: Floats

    def pieces(self, flow: Floats) -> Floats:
        """How much of the flow lies between each knot and the next."""
        widths = np.append(np.diff(self.knots), np.inf)
        return np.clip(flow[..., None] - self.knots, np.append(-np.inf, np.zeros(len(widths) - 1)), widths)

    def __call__(self, flow: Floats) -> Floats:
        far = 1e6 * (self.knots[-1] - self.knots[0])
        corners = np.concatenate([[self.knots[0] - far], self.knots[1:], [self.knots[-1] + far]])
        return np.interp(flow, corners, self.pieces(corners) @ self.slopes)

    def slope(self, flow: Floats) -> Floats:
        return self.slopes[np.searchsorted(self.knots[1:], flow)]


class Routing:
    """reading = rating(Σ convolve(response, inflow)): a Wiener model, with a response for each gauge set."""

    def __init__(
        self,
        inflows: Inflows,
        convolver: Convolver,
        record: GaugeReadings,
        spectra: Sequence[np.ndarray],
        simulated: Floats,
    ) -> None:
        """`spectra` holds each run's inflows by gauge set, and `simulated` what each run gave at the record's times."""
        self.gauge_sets = [at for at, gauge_set in enumerate(inflows.gauge_sets) if record.column in gauge_set]
        self._convolver, self._positions = convolver, inflows.grid.positions(record.site.intervals[1][record.rows])
        kept = _informative(simulated)
        positions, shapes = self._positions[kept], convolver.shapes
        routed = np.array(
            [[convolver.series(run[at] * shapes, positions) for at in self.gauge_sets] for run in spectra]
        )
        prior = np.reshape([self._typical_mix(inflows, record, at) for at in self.gauge_sets], (-1, len(shapes)))
        routed = routed.reshape(len(spectra), prior.size, len(kept))
        mix, self.rating, self.unexplained = _fit_routing(routed, simulated[:, kept], prior, record.site.is_flow)
        # The responses' spectra are as long as the record, so only their mixes are kept.
        self._mix = mix.reshape(prior.shape).astype(np.float32)

    def flow(self, spectra: np.ndarray) -> Floats:
        """From the spectra of all gauge sets' inflows."""
        return self._convolved(spectra, self._convolver.shapes)

    def slowing(self, spectra: np.ndarray) -> Floats:
        """The flow's derivative by the logarithm of every conduit's roughness."""
        return SLOWING_EXPONENT * self._convolved(spectra, self._convolver.stretching)

    def flows_from(self, changes: Sequence[dict[int, np.ndarray]]) -> Iterator[tuple[int, Floats]]:
        """Each change is to a few gauge sets' spectra. For those that pass this gauge: their number, and the flow."""
        responses = dict(zip(self.gauge_sets, self._responses(self._convolver.shapes), strict=True))
        for number, spectra in enumerate(changes):
            if parts := [spectrum * responses[at] for at, spectrum in spectra.items() if at in responses]:
                yield number, self._convolver.series(sum(parts[1:], parts[0]), self._positions)

    def _responses(self, shapes: np.ndarray) -> np.ndarray:
        responses: np.ndarray = (self._mix @ shapes.view(np.float32)).view(np.complex64)
        return responses

    def _convolved(self, spectra: np.ndarray, shapes: np.ndarray) -> Floats:
        return self._convolver.series((spectra[self.gauge_sets] * self._responses(shapes)).sum(axis=0), self._positions)

    def _typical_mix(self, inflows: Inflows, record: GaugeReadings, gauge_set: int) -> Floats:
        """From the travel times that the pipes' lengths and slopes suggest."""
        travel, lags = inflows.travel[record.column], self._convolver.lags
        steps = np.array([travel[place][0] for place in sorted(inflows.entries[gauge_set])]) / inflows.grid.step
        steps += record.site.averaging_seconds / 2 / inflows.grid.step
        steps = np.outer(steps, [0.6, 0.8, 1, 1.25, 1.6]).ravel()
        return np.array([np.interp(steps, lags, peak).mean() for peak in np.eye(len(lags))])


def _informative(simulated: Floats) -> Ints:
    """The readings to learn from. A long record is mostly dry, so half of those kept go to where the gauge moves."""
    if simulated.shape[1] <= MOST_READINGS:
        return np.arange(simulated.shape[1])
    movement = np.abs(simulated - np.median(simulated)).sum(axis=0)
    running = np.cumsum(movement + (movement.mean() or 1))
    return np.unique(np.searchsorted(running, (np.arange(MOST_READINGS) + 0.5) * running[-1] / MOST_READINGS))


def _contrasts(by_run: Floats) -> Floats:
    """Runs in the first axis and times in the last, as their mean and their weighted departures from it."""
    mean = by_run.mean(axis=0)
    departures: Sequence[Floats] = list(DIFFERENCE_WEIGHT * (by_run - mean)) if len(by_run) > 1 else []
    return np.concatenate([mean - mean.mean(axis=-1, keepdims=True), *departures], axis=-1)


class RoutingFit(NamedTuple):
    mix: Floats
    rating: Rating
    unexplained: float


def _fit_routing(routed: Floats, simulated: Floats, prior: Floats, is_flow: bool) -> RoutingFit:
    """`routed` is by run, shape and time. A flow is first taken to arrive whole. Where that fails, as with flooding and
    overflows, and for depths, the rating starts as the one that gives the gauge's own distribution of readings."""
    flow = prior.ravel() @ routed
    if not np.ptp(flow) > 0 or not np.ptp(simulated) > 0:
        return RoutingFit(
            prior.ravel(), Rating(np.array([0.0, 1.0]), np.full(2, float(is_flow))), float(np.ptp(simulated) > 0)
        )
    corners = flow.min() + np.ptp(flow) * np.append(RATING_KNOTS, 1)
    fits = []
    if is_flow:
        fits.append(
            _alternate(routed, simulated, prior, Rating(corners[:-1], np.ones(len(RATING_KNOTS))), FLOW_RATING_SPREAD)
        )
    if not fits or fits[0].unexplained > WELL_EXPLAINED:
        readings = np.interp(corners, np.sort(flow, axis=None), np.sort(simulated, axis=None))
        slopes = np.diff(readings) / np.diff(corners) + 0.02 * np.ptp(simulated) / np.ptp(flow)
        matched = _alternate(routed, simulated, prior, Rating(corners[:-1], slopes), MATCHED_RATING_SPREAD)
        fits += [matched] if not fits or matched.unexplained < 0.7 * fits[0].unexplained else []
    return fits[-1]


def _alternate(routed: Floats, simulated: Floats, prior: Floats, typical: Rating, spread: float) -> RoutingFit:
    """Alternating least squares for the responses and the rating, with priors that weigh more the poorer the fit."""
    mix, rating, wanted = prior.ravel(), typical, _contrasts(simulated)
    flow, totals = mix @ routed, np.kron(np.eye(len(prior)), np.ones(prior.shape[1]))
    mix_precision = np.eye(len(mix)) / SHAPE_SPREAD**2 + totals.T @ totals / VOLUME_SPREAD**2
    slope_precision = np.diag((typical.slopes * spread) ** -2)

    def misfit() -> float:
        return float(np.sum((wanted - _contrasts(rating(flow))) ** 2) + 1e-8 * wanted @ wanted + 1e-30)

    def solve(design: Floats, target: Floats, precision: Floats, usual: Floats) -> Floats:
        precision = precision * misfit() / INDEPENDENT_ERRORS
        return non_negative(design @ design.T + precision, design @ target + precision @ usual)

    for _ in range(ROUNDS):
        slope = rating.slope(flow)
        target = _contrasts(simulated - rating(flow) + slope * flow)
        mix = solve(_contrasts(routed * slope[:, None]), target, mix_precision, prior.ravel())
        flow = mix @ routed
        slopes = solve(_contrasts(rating.pieces(flow).swapaxes(1, 2)), wanted, slope_precision, typical.slopes)
        rating = Rating(typical.knots, slopes)
    return RoutingFit(mix, rating, misfit() / float(wanted @ wanted + 1e-30))
