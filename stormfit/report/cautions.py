"""What a reader should know before relying on a calibration, beyond the job's own warnings."""

from collections import Counter

from stormfit.calibration.result import CalibrationResult
from stormfit.report.words import share, signed
from stormfit.scoring.result import ScorecardRow
from stormfit.wording import count, listed

# A 90% band that holds less than this of the validation readings is too narrow to rely on.
POOR_COVERAGE = 0.75
CUT_SHORT = {
    "max_runs": "The search reached its limit of runs, so a better fit may exist.",
    "max_seconds": "The search reached its time limit, so a better fit may exist.",
    "cancelled": "The job was cancelled. This is the best fit that it had found by then.",
}


def cautions(result: CalibrationResult) -> list[str]:
    found = [CUT_SHORT.get(result.stop_reason), _validation(result), _fewer_pass(result), _largest_peaks(result)]
    total = len(result.parameters)
    if names := [each.id for each in result.parameters if each.untypical]:
        found.append(f"Values lie outside the typical range for {listed(names, 4)}.")
    if names := [each.id for each in result.parameters if each.verdict == "at_bound"]:
        found.append(
            f"The fit is held at the end of the range for {listed(names, 4)}. "
            "That can point to an error in the model or the data that calibration cannot mend."
        )
    if loose := sum(each.verdict in ("weak", "confounded", "no_effect") for each in result.parameters):
        which = f"{loose} of the {total} parameters" if loose < total else "any parameter on its own"
        found.append(f"The data did not determine {which}: other values would fit about as well.")
    if narrow := [
        f"{gauge.id} ({share(held)})"
        for gauge in result.gauges
        if (held := gauge.band_coverage.get("validation", 1)) < POOR_COVERAGE
    ]:
        found.append(f"The 90% band holds too few of the validation readings at {listed(narrow, 4)}.")
    if warnings := result.provenance.engine_warnings:
        found.append(f"SWMM gave {count(len(warnings), 'warning')}: see Provenance.")
    return [each for each in found if each]


def _validation(result: CalibrationResult) -> str | None:
    """A gauge is judged on all its events together, so it can pass on the fitted ones alone."""
    if not any(event.use == "validation" for event in result.events):
        return (
            "No event was held out for validation, so the model has not been tested on data that it was not fitted to."
        )
    rows = [row for row in result.scorecard if row.stage == "after" and row.use == "validation"]
    outcomes = [row.outcome for row in rows if row.weather == "wet"]
    passed, failed = outcomes.count("pass"), outcomes.count("fail")
    if result.acceptance == "pass" and passed < result.spec.criteria.share_of_events * (passed + failed) - 1e-9:
        return f"The pass rests on the fitted events: only {passed} of {passed + failed} validation hydrographs pass."
    return None


def _fewer_pass(result: CalibrationResult) -> str | None:
    passed = Counter(row.stage for row in result.scorecard if row.outcome == "pass")
    if result.provenance.proof_run and passed["after"] < passed["before"]:
        return f"Fewer hydrographs pass than before calibration: {passed['after']} against {passed['before']}."
    return None


def _largest_peaks(result: CalibrationResult) -> str | None:
    """Designs rest on the large storms, and neither an NSE nor a count of passes shows how those went."""
    largest: dict[str, ScorecardRow] = {}
    for row in sorted(result.scorecard, key=lambda each: each.observed.peak or 0):
        if row.stage == "after" and row.weather == "wet" and row.checks:
            largest[row.gauge] = row
    missed = [
        f"{gauge} ({signed(check.value, 0)}% in {row.event})"
        for gauge, row in largest.items()
        for check in row.checks
        if check.name == "peak" and check.outcome == "fail"
    ]
    return f"The model misses the highest observed peak at {listed(missed, 4)}." if missed else None
