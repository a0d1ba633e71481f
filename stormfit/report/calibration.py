"""What the reports of a calibration and of a simulation draw and point out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from stormfit.api.rows import RowTable
from stormfit.calibration.cautions import calibration_cautions
from stormfit.calibration.methods.options import GrnnMethod
from stormfit.calibration.result import CalibrationResult, Change
from stormfit.report import words
from stormfit.report.downloads import csv_address
from stormfit.report.figures import Figure
from stormfit.report.hydrographs import Hydrographs
from stormfit.report.parameters import parameter_views
from stormfit.report.scatter import scorecard_scatters
from stormfit.report.study import study_parts, unlisted
from stormfit.report.trials import history, on_arm, response
from stormfit.scoring.result import ScorecardRow
from stormfit.simulation.result import SimulationResult
from stormfit.simulation.simulate import simulation_cautions
from stormfit.study.spec import Criteria
from stormfit.work import Outcome

MOST_CHANGES_LISTED = 200
MOST_GRNN_FIGURES = 12
LOWER_IS_BETTER = ("rmse", "criteria")
CHANGE_COLUMNS = ("parameter", "name", "element", "old", "new", "unit", "min", "max", "line")


def simulation_parts(outcome: Outcome[SimulationResult]) -> dict[str, Any]:
    return _scorecard_parts(outcome) | {"cautions": unlisted(outcome.result, simulation_cautions(outcome.result))}


def _scorecard_parts(outcome: Outcome[SimulationResult] | Outcome[CalibrationResult]) -> dict[str, Any]:
    result = outcome.result
    judged = [check for row in result.scorecard if row.stage != "before" for check in row.checks]
    return study_parts(outcome, Hydrographs(outcome.series), result.scorecard) | {
        "scatters": scorecard_scatters(result.gauges, result.scorecard),
        "failed_checks": Counter(check.name for check in judged if check.outcome == "fail").most_common(),
        "judged_on_wet_part": _judged_on(result.scorecard, "wet_volume"),
        "judged_on_trough": _judged_on(result.scorecard, "trough_timing"),
        "has_readings": any(row.observed.peak is not None for row in result.scorecard),
        "by_name": lambda checks: {check.name: check for check in checks},
        "default_criteria": Criteria(),
    }


def calibration_parts(outcome: Outcome[CalibrationResult]) -> dict[str, Any]:
    result = outcome.result
    changed: dict[str, list[Change]] = defaultdict(list)
    for change in result.changes:
        changed[change.parameter].append(change)
    objective = words.sentence_case(words.word(result.objective))
    higher_is_better = result.objective not in LOWER_IS_BETTER
    return _scorecard_parts(outcome) | {
        "cautions": unlisted(result, calibration_cautions(result)),
        "parameters": parameter_views(result),
        "changed": changed,
        "listed_changes": _listed(changed),
        "changes_csv": csv_address(RowTable.of_rows(CHANGE_COLUMNS, map(attrgetter(*CHANGE_COLUMNS), result.changes))),
        "history": history(outcome.trials, objective, higher_is_better, "run"),
        "higher_is_better": higher_is_better,
        "grnn_figures": _grnn_figures(outcome, objective),
    }


def _judged_on(rows: Sequence[ScorecardRow], name: str) -> set[str]:
    return {row.gauge for row in rows for check in row.checks if check.name == name}


def _listed(changed: dict[str, list[Change]]) -> Sequence[Change]:
    """All of a short log. Of a long one, each parameter's largest changes."""
    if sum(map(len, changed.values())) <= MOST_CHANGES_LISTED:
        return [change for changes in changed.values() for change in changes]
    each = min(5, MOST_CHANGES_LISTED // len(changed))
    return [
        change
        for changes in changed.values()
        for change in sorted(changes, key=lambda change: -abs(change.new - change.old))[:each]
    ]


def _grnn_figures(outcome: Outcome[CalibrationResult], objective: str) -> list[Figure]:
    result, method = outcome.result, outcome.result.spec.method
    if not result.grnn or not isinstance(method, GrnnMethod):
        return []
    is_cross = method.design == "cross" or (method.design is None and method.levels is not None)
    figures = []
    for parameter in [each for each in result.parameters if each.id in result.grnn.estimate][:MOST_GRNN_FIGURES]:
        trials = [trial for trial in outcome.trials if parameter.id in trial.parameters]
        trials = on_arm(trials, parameter.id) if is_cross else trials
        x, y = np.array([(trial.parameters[parameter.id], trial.objective) for trial in trials], float).reshape(-1, 2).T
        title = words.with_unit(parameter.id, "factor" if parameter.mode == "scale" else parameter.unit)
        figures.append(response(x, y, title, objective, is_cross, result.grnn.estimate[parameter.id]))
    return figures
