"""Scores for each gauge and event, and the verdict on them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from stormfit.arrays import Floats
from stormfit.scoring.acceptance import all_of, judge
from stormfit.scoring.criteria import run_checks
from stormfit.scoring.result import GaugeResult, ScorecardRow
from stormfit.series.hydrograph import hydrograph, volume_unit
from stormfit.series.metrics import Scores, mean_scores, metric_rows, score
from stormfit.study.events import LEAST_COVERAGE, coverage
from stormfit.study.sites import Site, span, within
from stormfit.study.spec import USES, Event, Use
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.work import MetricRow


@dataclass(frozen=True)
class Scorecard:
    """Of one run."""

    scores: dict[Use, Scores] = field(default_factory=dict)
    rows: list[ScorecardRow] = field(default_factory=list)
    metrics: list[MetricRow] = field(default_factory=list)


def pooled_scores(site: Site, simulated: Floats, events: Sequence[Event]) -> Scores:
    """`simulated` is at the site's times."""
    inside = within(site.times, events)
    kept = inside | np.append(False, inside[:-1])  # A gap after each event keeps volumes from bridging to the next.
    return score(
        site.times[kept].astype("datetime64[s]"), np.where(inside, site.observed, np.nan)[kept], simulated[kept]
    )


def score_run(study: Study, output: Output, stage: str, uses: Sequence[Use] = USES) -> Scorecard:
    """Each gauge in each event, each gauge over all events of a use, and the mean over the gauges."""
    card = Scorecard()
    for use in uses:
        events, by_gauge = study.used_for(use), []
        for column, site in enumerate(study.sites) if events else ():
            values = site.sample(output, column)
            by_gauge.append(scores := pooled_scores(site, values, events))
            if study.has_readings:
                rows = metric_rows(scores, gauge=site.id, event=None, use=use, stage=stage, unit=site.unit)
                card.metrics.extend(rows)
            for event in events:
                row, scores = _row(study, column, event, values, output, stage)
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


def judge_gauges(
    study: Study, rows: Sequence[ScorecardRow], is_fitted: bool = False, new_events: Collection[str] = ()
) -> list[GaugeResult]:
    by_gauge, results = defaultdict(list), []
    for row in rows:
        by_gauge[row.gauge].append(row)
    for site in study.sites:
        outcomes = [row.outcome for row in by_gauge[site.id]]
        acceptance, reason = judge(by_gauge[site.id], study.spec.criteria, is_fitted, new_events)
        results.append(
            GaugeResult(
                id=site.id,
                element=site.probe.element,
                name=site.probe.name,
                variable=site.probe.variable,
                unit=site.unit,
                volume_unit=volume_unit(site.unit),
                acceptance=acceptance,
                reason=reason,
                events_passed=outcomes.count("pass"),
                events_assessed=len(outcomes) - outcomes.count("not_assessable"),
            )
        )
    return results


def _row(
    study: Study, column: int, event: Event, values: Floats, output: Output, stage: str
) -> tuple[ScorecardRow, Scores]:
    """`values` are the run's, at the gauge's times."""
    site = study.sites[column]
    inside = span(site.times, event)
    times, gaps = site.times[inside], np.isnan(site.observed[inside] + values[inside])
    observed, simulated = np.where(gaps, np.nan, site.observed[inside]), np.where(gaps, np.nan, values[inside])
    scores, covered = score(times.astype("datetime64[s]"), observed, simulated), coverage(site, event)
    checks, modelled = [], (times, simulated)
    if scores.count > 2 and covered >= LEAST_COVERAGE:
        checks = run_checks(site, event, study.spec.criteria, times, observed, simulated, scores)
    else:
        reported = span(output.times, event)
        modelled = output.times[reported], output.values[reported, column].astype(float)
    row = ScorecardRow(
        gauge=site.id,
        event=str(event.id),
        use=event.use,
        weather=event.weather,
        stage=stage,
        coverage=covered,
        observed=hydrograph(times.astype("datetime64[s]"), observed, site.unit),
        simulated=hydrograph(modelled[0].astype("datetime64[s]"), modelled[1], site.unit),
        nse=scores.nse,
        checks=checks,
        outcome=all_of(check.outcome for check in checks),
    )
    return row, scores
