"""Ways to make a search's runs cheaper. Each is only a candidate until it has agreed with the whole model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stormfit.arrays import seconds
from stormfit.series.units import HOUR
from stormfit.study.periods import RunPeriod
from stormfit.study.study import Study
from stormfit.swmm.document import fold
from stormfit.swmm.hydraulics import delays, travel_times
from stormfit.swmm.model import Model
from stormfit.swmm.network import LINK_SECTIONS, NODE_SECTIONS, Element, Place, reach
from stormfit.swmm.period import routing_periods

Window = tuple[int, int]
# Routing takes most of a run; this share is spent whatever is left out.
FIXED_SHARE = 0.05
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
    """Its cost as a share of a whole run's, estimated from the model alone."""
    periods: list[RunPeriod]
    scored: list[Window]
    routed: list[Window]
    """Empty for all of the time."""
    leave_out: frozenset[int]
    """Line numbers."""
    needs_check: bool


def merged(windows: Iterable[Window]) -> list[Window]:
    found: list[Window] = []
    for start, end in sorted(windows):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        elif start < end:
            found.append((start, end))
    return found


def calibration_windows(study: Study, lead_in: int) -> list[Window]:
    """A report step is added at both ends, so that each reading can be interpolated, or averaged."""
    step = study.model.options.report_step + max(site.averaging_seconds for site in study.sites)
    events = study.used_for("calibration")
    return merged((seconds(event.start) - lead_in - step, seconds(event.end) + step) for event in events)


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
    found = [
        _shortcut(study, max(memory, HOUR), unneeded),
        _shortcut(study, 4 * max(memory, 6 * HOUR), unneeded),
        _shortcut(study, max(memory, HOUR), set()),
        _shortcut(study, 4 * max(memory, 6 * HOUR), set()),
        _shortcut(study, None, set()),
    ]
    return sorted({each.share: each for each in found}.values(), key=lambda each: each.share)


def _shortcut(study: Study, lead_in: int | None, unneeded: set[Place]) -> Shortcut:
    model, periods = study.model, calibration_periods(study)
    own = merged(routing_periods(model)) or [(-(2**40), 2**40)]
    routed = _common(own, calibration_windows(study, lead_in)) if lead_in else own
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
    return Shortcut(
        used, share, periods, calibration_windows(study, 0), routed, frozenset(lines), bool(routed or unneeded)
    )


def _common(first: list[Window], second: list[Window]) -> list[Window]:
    return merged((max(a, c), min(b, d)) for a, b in first for c, d in second)


def _length(windows: list[Window], periods: Sequence[RunPeriod]) -> int:
    return sum(end - start for period in periods for start, end in _common(windows, [(period.start, period.end)]))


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
