"""From the outcomes of a gauge's events to the verdict on the gauge."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from stormfit.scoring.result import Judgement, ScorecardRow
from stormfit.study.spec import Criteria
from stormfit.wording import count, listed


class Tally(NamedTuple):
    """Of one kind of event: how many passed, of how many that could be judged, and the share that has to."""

    events: str
    passed: int
    judged: int
    share: float

    @property
    def is_enough(self) -> bool:
        return self.passed >= self.share * self.judged - 1e-9

    def __str__(self) -> str:
        return f"{self.passed} of {count(self.judged, self.events)}"


def all_of(outcomes: Iterable[Judgement]) -> Judgement:
    found = set(outcomes)
    return "fail" if "fail" in found else "pass" if "pass" in found else "not_assessable"


def judge(
    rows: Sequence[ScorecardRow], criteria: Criteria, is_fitted: bool, new_events: Collection[str] = ()
) -> tuple[Judgement, str]:
    """The verdict on one gauge's rows, and its reason.

    Enough of all its storms must pass, and enough of those held out, so that the fitted ones cannot carry it. The same
    goes for dry days, and for storms that are new since the calibration. A fitted model needs held-out evidence.
    """
    if not (rows := [row for row in rows if row.outcome != "not_assessable"]):
        return "not_assessable", "No event has enough readings to be judged."
    wet, dry = ([row for row in rows if row.weather == weather] for weather in ("wet", "dry"))
    held_wet, held_dry = ([row for row in each if row.use == "validation"] for each in (wet, dry))
    new = [row for row in held_wet if row.event in new_events]
    groups = [
        ("storm", wet, criteria.share_of_events),
        ("validation storm", held_wet, criteria.share_of_validation),
        ("new storm", new, criteria.share_of_validation),
        ("dry day", dry, criteria.share_of_events),
        ("validation dry day", held_dry, criteria.share_of_validation),
    ]
    tallies = [
        Tally(name, sum(row.outcome == "pass" for row in own), len(own), share) for name, own, share in groups if own
    ]
    if short := [f"{tally}, where {tally.share:.0%} must" for tally in tallies if not tally.is_enough]:
        return "fail", f"Too few pass: {'; '.join(short)}."
    passed = f"Passed: {listed(map(str, tallies))}."
    if is_fitted and criteria.require_validation and not (held_wet if wet else held_dry):
        return "not_assessable", f"{passed} But no {'storm' if wet else 'day'} that it was not fitted to was scored."
    return "pass", passed
