"""What a scorecard's verdict can hide."""

from collections.abc import Iterator, Sequence

from stormfit.schema import Notice
from stormfit.scoring.acceptance import Tally, all_of
from stormfit.scoring.result import GaugeResult, ScorecardRow
from stormfit.study.spec import Criteria
from stormfit.wording import listed


def scorecard_cautions(
    gauges: Sequence[GaugeResult], rows: Sequence[ScorecardRow], criteria: Criteria
) -> Iterator[Notice]:
    """`rows` are those of the model that is judged."""
    verdicts = {gauge.acceptance for gauge in gauges}
    if "pass" in verdicts and (unjudged := [gauge.id for gauge in gauges if gauge.acceptance == "not_assessable"]):
        yield Notice(code="gauge_not_assessed", detail=f"The verdict does not cover {listed(unjudged, 4)}.")
    held_out = [row.outcome for row in rows if row.use == "validation" and row.weather == "wet" and row.checks]
    tally = Tally("validation hydrograph", held_out.count("pass"), len(held_out), criteria.share_of_events)
    if all_of(verdicts) == "pass" and not tally.is_enough:
        yield Notice(code="weak_validation", detail=f"The pass leans on the fitted events: only {tally} pass.")
    if missed := list(_missed_peaks(rows)):
        detail = f"The model misses the highest observed peak at {listed(missed, 4)}."
        yield Notice(code="highest_peak_missed", detail=detail)


def _missed_peaks(rows: Sequence[ScorecardRow]) -> Iterator[str]:
    """Designs rest on the large storms, and neither an NSE nor a count of passes shows how those went."""
    by_peak = sorted(rows, key=lambda row: row.observed.peak or 0)
    for gauge, row in {row.gauge: row for row in by_peak if row.weather == "wet" and row.checks}.items():
        for check in row.checks:
            if check.name == "peak" and check.outcome == "fail":
                yield f"{gauge} ({check.value:+.0f}% in {row.event})"
