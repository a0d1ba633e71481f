"""What the reports of calibrations, simulations and sweeps share: gauges, events and the map."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stormfit.report import words
from stormfit.report.figures import Figure
from stormfit.report.hydrographs import Hydrographs, Style
from stormfit.report.network_map import network_map
from stormfit.report.panels import MOST_PANELS, Panel, largest, panel_points, whole_points, window
from stormfit.schema import Notice
from stormfit.scoring.result import GaugeResult, ScorecardRow
from stormfit.simulation.result import StudyResult
from stormfit.study.result import EventResult
from stormfit.study.spec import USES, Use
from stormfit.wording import listed
from stormfit.work import Outcome

# A lone event that fills this much of the run is the whole period.
NEARLY_ALL = 0.8
# Events that fill less than this are mere spikes in the whole period, which is then shown last.
FAR_APART = 0.03


@dataclass(frozen=True)
class GaugeView:
    gauge: GaugeResult
    whole: Figure | None
    key: list[Style]
    panels: dict[tuple[str, str], list[Panel]]
    """By use and weather."""
    rows: dict[str, list[ScorecardRow]]
    """By event, with the row that is judged last."""
    nse: dict[tuple[str, str], float | None]
    """Pooled, by use and stage."""

    def passed(self, use: str | None = None, weather: str | None = None) -> str:
        last = [rows[-1] for rows in self.rows.values() if rows[-1].stage != "before"]
        outcomes = [row.outcome for row in last if use in (None, row.use) and weather in (None, row.weather)]
        assessed = len(outcomes) - outcomes.count("not_assessable")
        return f"{outcomes.count('pass')} of {assessed}" if assessed else words.DASH


def study_parts(
    outcome: Outcome[StudyResult], hydrographs: Hydrographs, scorecard: Sequence[ScorecardRow] = ()
) -> dict[str, Any]:
    result = outcome.result
    used = {use: [event for event in result.events if event.use == use] for use in USES}
    total = sum(map(len, used.values()))
    share = min(1, MOST_PANELS / max(total * len(result.gauges), 1))
    groups = {
        (use, weather): [event for event in used[use] if event.weather == weather]
        for weather in ("wet", "dry")
        for use in USES
    }
    drawn = {group: largest(events, round(share * len(events)), _depth) for group, events in groups.items()}
    rows: dict[str, dict[str, list[ScorecardRow]]] = defaultdict(dict)
    for row in scorecard:
        rows[row.gauge].setdefault(row.event, []).append(row)
    nse: dict[str | None, dict[tuple[str, str], float | None]] = defaultdict(dict)
    for metric in outcome.metrics:
        if metric.metric == "nse" and metric.event is None:
            nse[metric.gauge][metric.use, metric.stage] = metric.value
    most = panel_points(sum(map(len, drawn.values())) * len(result.gauges))
    views = [
        GaugeView(
            gauge,
            _whole(hydrographs, gauge, used, whole_points(len(result.gauges))),
            hydrographs.key(gauge.id),
            {
                group: [_panel(hydrographs, gauge, event, rows[gauge.id].get(event.id, []), most) for event in events]
                for group, events in drawn.items()
                if events
            },
            rows[gauge.id],
            nse[gauge.id],
        )
        for gauge in result.gauges
    ]
    spans = [window(event) for events in used.values() for event in events]
    model = outcome.files.get("model.inp")
    return {
        "views": views,
        "used": {use: events for use, events in used.items() if events},
        "numbers": {event.id: at for at, event in enumerate(result.events, 1) if event.use != "left_out"},
        "undrawn": total - sum(map(len, drawn.values())),
        "far_apart": bool(spans) and sum(end - start for start, end in spans) < FAR_APART * np.ptp(spans),
        "rain_gauges": len(hydrographs.rain.gauges),
        "map": model and network_map(model, result.gauges, result.zones),
    }


def unlisted(result: StudyResult, cautions: Iterable[Notice]) -> list[str]:
    """The cautions that are not among the result's warnings, as in a result of release 0.1.0."""
    codes = {warning.code for warning in result.warnings}
    return [each.detail for each in cautions if each.code not in codes]


def _depth(event: EventResult) -> float | None:
    return event.rain_depth


def _whole(
    hydrographs: Hydrographs, gauge: GaugeResult, used: Mapping[Use, list[EventResult]], most: int
) -> Figure | None:
    spans = {use: [window(event) for event in events] for use, events in used.items()}
    every, extent = [span for each in spans.values() for span in each], hydrographs.extent(gauge.id)
    if not extent or (len(every) == 1 and every[0][1] - every[0][0] >= NEARLY_ALL * (extent[1] - extent[0])):
        return None
    fitted: Use = "fitted" if spans["fitted"] else "calibration"
    shaded = {"Validation events": spans["validation"], f"{fitted.capitalize()} events": spans[fitted]}
    if not (spans["validation"] and spans[fitted]):
        shaded = {"": [], "Events": every}
    return hydrographs.figure(gauge.id, gauge.variable.capitalize(), most=most, shaded=shaded)


def _panel(
    hydrographs: Hydrographs, gauge: GaugeResult, event: EventResult, rows: Sequence[ScorecardRow], most: int
) -> Panel:
    notes = []
    if event.weather == "wet" and event.rain_depth is not None:
        notes.append(f"{words.rain(event.rain_depth, event.rain_unit)} {event.rain_unit} of rain")
    if event.weather == "wet" and rows and rows[-1].nse is not None:
        notes.append("NSE " + " → ".join(words.efficiency(row.nse) for row in rows))
    figure = hydrographs.figure(gauge.id, gauge.variable.capitalize(), window(event), most, legend=False)
    judged = rows[-1].outcome if rows and rows[-1].stage != "before" and rows[-1].observed.peak is not None else None
    if judged == "fail":
        notes.append("fails on " + listed([words.word(c.name) for c in rows[-1].checks if c.outcome == "fail"]))
    return Panel(event.id, event.start, " · ".join(notes), figure, judged)
