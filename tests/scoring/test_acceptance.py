"""From the outcomes of a gauge's events to its verdict."""

from types import SimpleNamespace

import pytest

from stormfit.scoring.acceptance import judge
from stormfit.study.spec import Criteria

OUTCOMES = {"+": "pass", "-": "fail", "?": "not_assessable"}


def rows(marks, use, weather="wet", name="event"):
    return [SimpleNamespace(event=name, use=use, weather=weather, outcome=OUTCOMES[mark]) for mark in marks]


@pytest.mark.parametrize(
    ("fitted", "held_out", "verdict"),
    [
        ("++++", "--", "fail"),
        ("++++", "+-", "pass"),
        ("++++++", "+--", "fail"),
        ("+-", "+", "pass"),
        ("+--", "+", "fail"),
        ("++", "", "not_assessable"),
        ("++", "?", "not_assessable"),
        ("+-", "", "fail"),
        ("", "++-", "pass"),
        ("", "+-", "fail"),
        ("?", "?", "not_assessable"),
    ],
)
def test_two_in_three_must_pass_and_half_of_those_held_out(fitted, held_out, verdict):
    assert judge(rows(fitted, "calibration") + rows(held_out, "validation"), Criteria(), True)[0] == verdict


def test_the_reason_names_the_storms_that_fell_short():
    assert judge(rows("++++", "calibration") + rows("--", "validation"), Criteria(), True) == (
        "fail",
        "Too few pass: 0 of 2 validation storms, where 50% must.",
    )


def test_a_waiver_needs_no_held_out_storm_but_still_counts_those_that_there_are():
    waived = Criteria(require_validation=False)
    assert judge(rows("++", "calibration"), waived, True)[0] == "pass"
    assert judge(rows("++++", "calibration") + rows("--", "validation"), waived, True)[0] == "fail"


def test_a_held_out_dry_day_tests_no_storm():
    dry = rows("+", "calibration", "dry") + rows("+", "validation", "dry")
    assert judge(dry, Criteria(), True)[0] == "pass"
    assert judge(dry + rows("++", "calibration"), Criteria(), True)[0] == "not_assessable"


def test_old_storms_cannot_carry_the_new_ones():
    old, new = rows("++++++", "fitted") + rows("+++", "validation"), rows("--", "validation", name="new")
    assert judge(old + new, Criteria(), True)[0] == "pass"
    assert judge(old + new, Criteria(), True, {"new"})[0] == "fail"
