"""Scores for each gauge and event, and the verdict on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from stormfit.arrays import Floats, Ints, moment
from stormfit.scoring.criteria import all_of, enough_of, run_checks
from stormfit.scoring.readings import at_times, event_slice
from stormfit.scoring.result import GaugeResult, Hydrograph, ScorecardRow
from stormfit.series.metrics import Scores, mean_scores, metric_rows, score, volume
from stormfit.series.units import convert
from stormfit.study.events import LEAST_COVERAGE, coverage
from stormfit.study.sites import Site, within
from stormfit.study.spec import Event, Use
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.work import MetricRow

USES: tuple[Use, ...] = ("calibration", "validation")


@dataclass(frozen=True)
class Scorecard:
    """Of one run."""

    scores: dict[Use, Scores] = field(default_factory=dict)
    rows: list[ScorecardRow] = field(default_factory=list)
    metrics: list[MetricRow] = field(default_factory=list)


def volume_unit(site: Site) -> str | None:
    return None if not site.is_flow else "ft3" if site.unit in ("cfs", "gpm", "MGD") else "m3"


def hydrograph(site: Site, times: Ints, values: Floats) -> Hydrograph:
    if np.isnan(values).all():
        return Hydrograph(peak=None, volume=None, peak_time=None)
    top, total = int(np.nanargmax(values)), None
    if unit := volume_unit(site):
        total = convert(volume(times.astype("datetime64[s]"), values), site.unit, "cfs" if unit == "ft3" else "m3/s")
    return Hydrograph(peak=values[top], volume=total, peak_time=moment(times[top]))


def pooled_scores(site: Site, simulated: Floats, events: Sequence[Event]) -> Scores:
    """`simulated` is at the site's times."""
    inside = within(site.times, events)
    kept = inside | np.append(False, inside[:-1])  # A gap after each event keeps volumes from bridging to the next.
    return score(
        site.times[kept].astype("datetime64[s]"), np.where(inside, site.observed, np.nan)[kept], simulated[kept]
    )


def score_run(study: Study, output: Output, stage: str, uses: Sequence[Use] = USES) -> Scorecard:
    card = Scorecard()
    simulated = [at_times(output, column, site.times) for column, site in enumerate(study.sites)]
    for use in uses:
        events, by_gauge = study.used_for(use), []
        for site, values in zip(study.sites, simulated, strict=True) if events else ():
            by_gauge.append(scores := pooled_scores(site, values, events))
            card.metrics.extend(metric_rows(scores, gauge=site.id, event=None, use=use, stage=stage, unit=site.unit))
            for event in events:
                row, scores = _row(study, site, event, values, stage)
                card.rows.append(row)
                if scores.count:
                    rows = metric_rows(scores, gauge=site.id, event=event.id, use=use, stage=stage, unit=site.unit)
                    card.metrics.extend(rows)
        if any(scores.count for scores in by_gauge):
            units = {site.unit for site in study.sites}
            card.scores[use] = mean = mean_scores(by_gauge)
            unit = units.pop() if len(units) == 1 else None
            card.metrics.extend(metric_rows(mean, gauge=None, event=None, use=use, stage=stage, unit=unit))
    return card


def judge_gauges(study: Study, rows: Sequence[ScorecardRow]) -> list[GaugeResult]:
    """Enough of a gauge's storms must pass, and enough of its dry days."""
    results = []
    for site in study.sites:
        own = [row for row in rows if row.gauge == site.id and row.outcome != "not_assessable"]
        by_weather = [[row.outcome for row in own if row.weather == weather] for weather in ("wet", "dry")]
        results.append(
            GaugeResult(
                id=site.id,
                element=site.probe.element,
                name=site.probe.name,
                variable=site.probe.variable,
                unit=site.unit,
                volume_unit=volume_unit(site),
                acceptance=all_of(enough_of(outcomes, study.spec.criteria) for outcomes in by_weather),
                events_passed=sum(row.outcome == "pass" for row in own),
                events_assessed=len(own),
            )
        )
    return results


def _row(study: Study, site: Site, event: Event, values: Floats, stage: str) -> tuple[ScorecardRow, Scores]:
    inside = event_slice(site.times, event)
    times, gaps = site.times[inside], np.isnan(site.observed[inside] + values[inside])
    observed, simulated = np.where(gaps, np.nan, site.observed[inside]), np.where(gaps, np.nan, values[inside])
    scores, covered = score(times.astype("datetime64[s]"), observed, simulated), coverage(site, event)
    checks = []
    if scores.count > 2 and covered >= LEAST_COVERAGE:
        checks = run_checks(site, event, study.spec.criteria, times, observed, simulated, scores)
    row = ScorecardRow(
        gauge=site.id,
        event=str(event.id),
        use=event.use,
        weather=event.weather,
        stage=stage,
        coverage=covered,
        observed=hydrograph(site, times, observed),
        simulated=hydrograph(site, times, simulated),
        nse=scores.nse,
        checks=checks,
        outcome=all_of(check.outcome for check in checks),
    )
    return row, scores
