"""Ways to make a search's runs cheaper. Each is only a candidate until it has agreed with the whole model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stormfit.arrays import seconds
from stormfit.series.units import HOUR
from stormfit.simulation.legs import EngineWork, Leg, Window, common, cut_into_legs, merged
from stormfit.study.periods import RunPeriod
from stormfit.study.study import Study
from stormfit.swmm.document import fold
from stormfit.swmm.hydraulics import delays, travel_times
from stormfit.swmm.model import Model
from stormfit.swmm.network import LINK_SECTIONS, NODE_SECTIONS, Element, Place, reach
from stormfit.swmm.period import routing_periods

# Routing takes most of a run; this share is spent whatever is left out.
FIXED_SHARE = 0.05
# In the choice of a shortcut, how much the wait for its longest leg counts beside its CPU time.
WAIT_WEIGHT = 0.25
SIDE_BY_SIDE = "storms routed side by side"
OWNED_SECTIONS: dict[Element, tuple[str, ...]] = {
    "subcatchment": ("SUBCATCHMENTS", "SUBAREAS", "INFILTRATION", "GROUNDWATER", "GWF", "LID_USAGE", "COVERAGES",
                     "LOADINGS"),
    "node": (*NODE_SECTIONS, "INFLOWS", "DWF", "RDII", "TREATMENT"),
    "link": (*LINK_SECTIONS, "XSECTIONS", "LOSSES", "INLET_USAGE"),
}  # fmt: skip


@dataclass(frozen=True)
class Shortcut:
    """What a run may leave out: time, parts of the network, and water quality."""

    names: tuple[str, ...]
    share: float
    """Its cost as a share of a whole run's, estimated from the model alone: CPU time, and a little of the wait."""
    legs: list[Leg]
    scored: list[Window]
    leave_out: frozenset[int]
    """Line numbers."""
    needs_check: bool

    def pays(self, runs: float, adds_check: bool, adds_proof: bool) -> bool:
        """Whether so many runs cost less this way, with its check and a whole run at the end."""
        return runs >= 1 and self.share * (runs + adds_check) + adds_proof < 0.95 * runs


def calibration_windows(study: Study, lead_in: int) -> list[Window]:
    return merged((start - lead_in, end) for start, end in _event_windows(study))


def _event_windows(study: Study) -> list[Window]:
    """A report step is added at both ends, so that each reading can be interpolated, or averaged."""
    step = study.model.options.report_step + max(site.averaging_seconds for site in study.sites)
    return sorted((seconds(event.start) - step, seconds(event.end) + step) for event in study.used_for("calibration"))


def calibration_periods(study: Study) -> list[RunPeriod]:
    """Nothing after the last calibration event can change its scores."""
    end = calibration_windows(study, 0)[-1][1]
    periods = [period for period in study.periods if not period.event or period.event.use == "calibration"]
    return [period._replace(end=min(period.end, end)) for period in periods]


def network_memory(study: Study) -> int:
    """The seconds after which the network has mostly forgotten an inflow."""
    delay = delays(study.model)
    longest = max(time for site in study.sites for time, _ in travel_times(study.model, delay, site.place).values())
    ponds = any(place[0] == "node" and place in study.gauged for place in delay)
    return round(max(6 * longest, 12 * HOUR if ponds else 0))


def candidates(study: Study) -> list[Shortcut]:
    """The cheapest first. The last needs no check, since it only stops early and skips water quality."""
    memory, unneeded = network_memory(study), _unneeded(study)
    found, work = [_shortcut(study, None, set())], EngineWork(study.model)
    for left_out in [unneeded, set[Place]()] if unneeded else [unneeded]:
        for lead_in in (max(memory, HOUR), 4 * max(memory, 6 * HOUR)):
            found.append(_side_by_side(study, in_turn := _shortcut(study, lead_in, left_out), lead_in, work))
            # A pond may need what earlier storms left in it, which only one unbroken run keeps.
            found += [in_turn] if study.model.document.rows("STORAGE") else []
    return sorted({each.share: each for each in found}.values(), key=lambda each: each.share)


def _side_by_side(study: Study, in_turn: Shortcut, lead_in: int, work: EngineWork) -> Shortcut:
    """The same shortcut in several legs, where that adds little."""
    if in_turn.legs[0].period.event:
        return in_turn
    (whole,) = in_turn.legs
    routed = whole.routed or common(routing_periods(study.model), [(whole.period.start, whole.period.end)])
    legs = cut_into_legs(whole := whole._replace(routed=routed), _event_windows(study), lead_in, work)
    if len(legs) == 1:
        return in_turn
    shares = [in_turn.share * work.of(leg) / work.of(whole) for leg in legs]
    return replace(
        in_turn,
        names=(*in_turn.names, SIDE_BY_SIDE),
        share=(sum(shares) + WAIT_WEIGHT * max(shares)) / (1 + WAIT_WEIGHT),
        legs=legs,
        leave_out=in_turn.leave_out | {row.line for row in study.model.document.rows("EVENTS")},
        needs_check=True,
    )


def _shortcut(study: Study, lead_in: int | None, unneeded: set[Place]) -> Shortcut:
    model, periods = study.model, calibration_periods(study)
    own = merged(routing_periods(model)) or [(-(2**40), 2**40)]
    routed = common(own, calibration_windows(study, lead_in)) if lead_in else own
    whole, stopped, left = (
        _length(windows, each) for windows, each in ((own, study.periods), (own, periods), (routed, periods))
    )
    if not left or left > 0.9 * stopped:
        routed, left = [], stopped
    size = len(model.network.links) + len(model.network.subcatchments) / 10 + 1
    kept = 1 - sum({"link": 1, "subcatchment": 0.1}.get(kind, 0) for kind, _ in unneeded) / size
    if kept > 0.9:
        unneeded, kept = set(), 1
    quality = bool(model.document.rows("POLLUTANTS"))
    names = {
        "only up to the last calibration event": stopped < whole,
        "routing only around the calibration events": routed,
        "only what feeds or drains the gauges": unneeded,
        "no water quality": quality,
    }
    share = FIXED_SHARE + (1 - FIXED_SHARE) * kept * left / max(whole, 1) * (0.8 if quality else 1)
    lines = _lines_of(model, unneeded) | {row.line for row in model.document.rows("EVENTS") if routed}
    used = tuple(name for name, is_used in names.items() if is_used)
    legs = [Leg(period, common(routed, [(period.start, period.end)])) for period in periods]
    return Shortcut(used, share, legs, calibration_windows(study, 0), frozenset(lines), bool(routed or unneeded))


def _length(windows: list[Window], periods: Sequence[RunPeriod]) -> int:
    return sum(end - start for period in periods for start, end in common(windows, [(period.start, period.end)]))


def _unneeded(study: Study) -> set[Place]:
    """What neither feeds the gauges, nor carries their water on to an outfall, nor takes part in a control rule."""
    network, document = study.model.network, study.model.document
    places: set[Place] = {(kind, key) for kind in OWNED_SECTIONS for key in network.elements(kind)}
    words = {fold(token) for row in document.rows("CONTROLS") for token in row.tokens}
    words |= {fold(row.token(8)) for row in document.rows("SNOWPACKS") if row.has(1, "REMOVAL")}
    feeding = network.upstream_of(*study.gauged, *(place for place in places if place[1] in words))
    return places - reach(network.downstream, feeding).keys()


def _lines_of(model: Model, places: set[Place]) -> set[int]:
    document = model.document
    lines = {
        row.line
        for kind, sections in OWNED_SECTIONS.items()
        for row in document.rows(*sections)
        if (kind, row.key) in places
    }
    return lines | {
        row.line
        for row in document.rows("ADJUSTMENTS")
        if ("subcatchment", fold(row.token(1))) in places and len(row.tokens) == 3
    }
