"""What a reader should know before relying on a calibration. The result, the report and the command all show these."""

from collections import Counter
from collections.abc import Iterator

from stormfit.calibration.result import CalibrationResult
from stormfit.schema import Notice
from stormfit.scoring.cautions import scorecard_cautions
from stormfit.simulation.summary import engine_cautions
from stormfit.wording import listed

# A 90% band that holds less than this of the validation readings is too narrow to rely on.
POOR_COVERAGE = 0.75
CUT_SHORT = {
    "max_runs": "The search reached its limit of runs, so a better fit may exist.",
    "max_seconds": "The search reached its time limit, so a better fit may exist.",
    "cancelled": "The job was cancelled. This is the best fit that it had found by then.",
}


def calibration_cautions(result: CalibrationResult) -> Iterator[Notice]:
    found = _about_the_fit(result) | _about_the_parameters(result)
    yield from (Notice(code=code, detail=detail) for code, detail in found.items() if isinstance(detail, str))
    delivered = [row for row in result.scorecard if row.stage == "after"]
    yield from scorecard_cautions(result.gauges, delivered, result.spec.criteria)
    yield from engine_cautions(result)


def _about_the_fit(result: CalibrationResult) -> dict[str, object]:
    """By code: the caution, or anything but text where it does not apply."""
    held_out, is_proved = result.scores.get("validation"), result.provenance.proof_run
    is_worse = held_out and (held_out.after.nse or 0) < (held_out.before.nse or 0) - 0.01
    passed = Counter(row.stage for row in result.scorecard if row.outcome == "pass")
    narrow = [
        f"{gauge.id} ({held:.0%})"
        for gauge in result.gauges
        if (held := gauge.band_coverage.get("validation", 1)) < POOR_COVERAGE
    ]
    return {
        "unchanged": not result.changes and "No run fitted better than the uploaded model, so its values are kept.",
        "cut_short": CUT_SHORT.get(result.stop_reason),
        "no_proof_run": not is_proved
        and "The job was cancelled before the delivered model had been run whole. Its scores come from a run of the "
        "calibration events only: submit a simulation of it to confirm them and to validate it.",
        "no_validation": all(event.use != "validation" for event in result.events)
        and "No event was held out for validation, so the model has not been tested on data that it was not fitted to.",
        "worse_on_validation": is_worse
        and "The calibrated model fits the validation events worse than the uploaded one.",
        "fewer_pass": is_proved
        and passed["after"] < passed["before"]
        and f"Fewer hydrographs pass than before calibration: {passed['after']} against {passed['before']}.",
        "narrow_band": narrow and f"The 90% band holds too few of the validation readings at {listed(narrow, 4)}.",
    }


def _about_the_parameters(result: CalibrationResult) -> dict[str, object]:
    untypical = [each.id for each in result.parameters if each.untypical]
    at_bound = [each.id for each in result.parameters if each.verdict == "at_bound"]
    loose = sum(each.verdict in ("weak", "confounded", "no_effect") for each in result.parameters)
    total = len(result.parameters)
    which = f"{loose} of the {total} parameters" if loose < total else "any parameter on its own"
    return {
        "untypical_values": untypical and f"Values lie outside the typical range for {listed(untypical, 4)}.",
        "at_bound": at_bound
        and f"The fit is held at the end of the range for {listed(at_bound, 4)}. "
        "That can point to an error in the model or the data that calibration cannot mend.",
        "undetermined": loose and f"The data did not determine {which}: other values would fit about as well.",
    }
