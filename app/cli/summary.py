"""A result in a few lines. The report has the rest."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from app.cli.terminal import plain
from stormfit.api.resources import Proposal
from stormfit.calibration.result import CalibrationResult, ParameterResult
from stormfit.learning.result import TrainingResult
from stormfit.series.metrics import Scores

MOST_PARAMETERS, MOST_GAUGES = 12, 12
ENDINGS = {
    "converged": "Converged",
    "target": "Reached the target",
    "max_runs": "Stopped at max_runs",
    "max_seconds": "Stopped at max_seconds",
    "cancelled": "Stopped early, with the best so far,",
    "finished": "Finished",
}
SCORE_HEADINGS = ("NSE", "KGE", "Peak error", "Volume error")
Row = Sequence[str]


def print_summary(result: CalibrationResult | TrainingResult, written: Sequence[Path]) -> None:
    blocks = _calibration(result) if isinstance(result, CalibrationResult) else _training(result)
    blocks.append(_wrapped(remarks(result)))
    blocks.append("\n".join(f"Wrote {path}" for path in written))
    print(plain("\n\n".join(filter(None, blocks))))


def remarks(result: CalibrationResult | TrainingResult | Proposal) -> list[str]:
    """Every assumption and every warning."""
    return [f"Assumed: {each}" for each in result.assumptions] + [f"Warning: {each.detail}" for each in result.warnings]


def _wrapped(paragraphs: Sequence[str]) -> str:
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    return "\n".join(textwrap.fill(each, width, subsequent_indent="  ") for each in paragraphs)


def _calibration(result: CalibrationResult) -> list[str]:
    runs, acceptance = result.runs.full, result.acceptance.replace("_", " ")
    headline = f"{ENDINGS[result.stop_reason]} after {runs} full run{'s' * (runs != 1)}. Acceptance: {acceptance}."
    gauges = sorted((each for each in result.gauges if each.reason), key=lambda each: each.acceptance == "pass")
    verdicts = [f"{each.id}: {each.acceptance.replace('_', ' ')}. {each.reason}" for each in gauges[:MOST_GAUGES]]
    verdicts += [f"The report has {len(gauges) - MOST_GAUGES} more gauges."] * (len(gauges) > MOST_GAUGES)
    scores = [
        [f"{use}, {stage}", *_scores(each)]
        for use, pair in result.scores.items()
        for stage, each in (("before", pair.before), ("after", pair.after))
    ]
    rows = [_parameter(each) for each in result.parameters[:MOST_PARAMETERS]]
    parameters = _table(["Parameter", "Before", "After", "90% interval", "Verdict"], rows)
    if (more := len(result.parameters) - MOST_PARAMETERS) > 0:
        parameters += f"\nThe report has {more} more."
    return [_wrapped([headline, *verdicts]), _table(["Events", *SCORE_HEADINGS], scores), parameters]


def _parameter(each: ParameterResult) -> Row:
    sign = {"scale": "x", "offset": "+", "set": ""}[each.mode]
    before, after = (f"{sign}{value:.4g}".replace("+-", "-") for value in (each.initial, each.value))
    interval = "{:.3g} to {:.3g}".format(*each.interval) if each.interval else "-"
    name = f"{each.id} ({each.unit})" if each.unit else each.id
    return [name, before, after, interval, (each.verdict or "-").replace("_", " ")]


def _training(result: TrainingResult) -> list[str]:
    headline = f"{ENDINGS[result.stop_reason]} after {len(result.leaderboard)} candidates. Method: {result.method}."
    rows = [[use, *_scores(each)] for use, each in result.scores]
    if result.baselines:
        rows.append(["test, persistence", *_scores(result.baselines.persistence)])
    stored = f"The service keeps it as predictor {result.predictor}." if result.predictor else ""
    return [headline, _table(["Period", *SCORE_HEADINGS], rows), stored]


def _scores(scores: Scores) -> Row:
    forms = (
        (scores.nse, "{:.3f}"),
        (scores.kge, "{:.3f}"),
        (scores.peak_error, "{:+.1f}%"),
        (scores.volume_error, "{:+.1f}%"),
    )
    return ["-" if value is None else form.format(value) for value, form in forms]


def _table(headings: Row, rows: Sequence[Row]) -> str:
    """Plain text that is never cut or wrapped, so that it reads the same in a log."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in lines)
