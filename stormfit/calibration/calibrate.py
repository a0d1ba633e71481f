"""A calibration, from the uploaded model to the one that is delivered."""

import hashlib
import time

from stormfit.calibration.adaptive_bounds import widened
from stormfit.calibration.export import change_log, parameter_results
from stormfit.calibration.methods import METHODS
from stormfit.calibration.problem import Problem, Stop
from stormfit.calibration.result import BeforeAfter, CalibrationResult, Combination, StopReason
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.uncertainty.bands import band
from stormfit.calibration.uncertainty.intervals import Finding, diagnose
from stormfit.errors import Cancelled
from stormfit.planning.plan import plan, resolved_spec
from stormfit.schema import Notice
from stormfit.scoring.criteria import all_of
from stormfit.scoring.readings import Readings
from stormfit.scoring.scorecard import USES, judge_gauges, score_run
from stormfit.series.dataset import Dataset
from stormfit.simulation.files import model_files
from stormfit.simulation.result import Runs
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.summary import common_fields, given_series, run_series
from stormfit.study.spec import Use
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome, Progress

Diagnosis = tuple[list[Finding], list[Combination]]


def calibrate(model: Model, dataset: Dataset, spec: CalibrationSpec, host: Host) -> Outcome[CalibrationResult]:
    started = time.monotonic()
    study, space = plan(model, dataset, spec)
    host.on_progress(Progress(stage="running the model as uploaded"))
    simulator = Simulator(study, host.runner)
    baseline = simulator.baseline()
    readings = Readings(study, baseline.times)
    if spec.parameters is None:
        space = widened(study, space, readings, baseline)
    assert isinstance(study.spec, CalibrationSpec)
    problem = Problem(study.spec, simulator, space, readings, baseline, host, started)
    diagnosis: Diagnosis = [], []
    try:
        reason = _search(problem, spec)
        problem.report("checking the result")
        problem.prove()
        diagnosis = _diagnose(problem)
    except Cancelled:
        reason = "cancelled"
    return _outcome(study, problem, baseline, reason, diagnosis)


def _search(problem: Problem, spec: CalibrationSpec) -> StopReason:
    try:
        problem.check_limits()
        if len(problem.space):
            METHODS[spec.method.name](problem, spec.method)
        else:
            problem.evaluate([problem.start], more_to_come=0)
    except Stop as stop:
        return stop.reason
    return "converged"


def _diagnose(problem: Problem) -> Diagnosis:
    if problem.best.point is None or not len(problem.space):
        return [], []
    centre = problem.known(problem.best.point)
    slopes = problem.surrogate(centre).slopes(centre.point)
    weights = problem.objective.weights(centre.simulated)
    return diagnose(problem.space.axes, centre.point, problem.readings, centre.simulated, slopes, weights)


def _outcome(
    study: Study, problem: Problem, baseline: Output, reason: StopReason, diagnosis: Diagnosis
) -> Outcome[CalibrationResult]:
    space, best, (findings, combinations) = problem.space, problem.best, diagnosis
    values = {} if best.point is None else space.changes(best.point)
    chosen = {axis.id: axis.initial for axis in space.axes} if best.point is None else space.values(best.point)
    before, after = (
        score_run(study, baseline, "before"),
        score_run(study, best.output, "after", USES if best.is_whole else USES[:1]),
    )
    gauges, series = judge_gauges(study, after.rows), given_series(study)
    for column in range(len(study.sites)):
        series += [run_series(study, baseline, "before", column), run_series(study, best.output, "after", column)]
    for record in problem.readings.records if best.is_whole else ():
        edges = band(study, record, best.output)
        gauges[record.column].band_coverage = edges.coverage
        series += [
            run_series(study, best.output, name, record.column, edge)
            for name, edge in (("lower", edges.lower), ("upper", edges.upper))
        ]
    files, changes = model_files(study, values), change_log(study, space, values)
    parameters = parameter_results(study, space, chosen, findings, changes)
    runs = Runs(
        full=len(problem.trials),
        cheap=problem.cheap_runs,
        failed=sum(trial.status == "failed" for trial in problem.trials),
    )
    scores = {use: BeforeAfter(before=before.scores[use], after=each) for use, each in after.scores.items()}
    result = CalibrationResult(
        **common_fields(
            study,
            best.output,
            [*problem.warnings, *_warnings(problem, runs, scores, bool(values))],
            delivered_sha256=hashlib.sha256(files["model.inp"]).hexdigest(),
            proof_run=best.is_whole,
            shortcuts=sorted(problem.shortcuts),
        ),
        gauges=gauges,
        runs=runs,
        scores=scores,
        objective=problem.objective.name,
        objective_before=problem.objective.value(problem.misfit_before),
        objective_after=problem.objective.value(best.misfit),
        acceptance=all_of(gauge.acceptance for gauge in gauges),
        stop_reason=reason,
        parameters=parameters,
        combinations=combinations,
        changes=changes,
        scorecard=before.rows + after.rows,
        grnn=problem.grnn,
        spec=resolved_spec(study, space),
    )
    return Outcome(result, before.metrics + after.metrics, series, files, problem.trials)


def _warnings(problem: Problem, runs: Runs, scores: dict[Use, BeforeAfter], changed: bool) -> list[Notice]:
    held_out = scores.get("validation")
    worse = held_out and (held_out.after.nse or 0) < (held_out.before.nse or 0) - 0.01
    first_error = next((trial.error for trial in problem.trials if trial.error), None)
    found = {
        "unchanged": not changed and "No run fitted better than the uploaded model, so it is delivered as it was.",
        "failed_runs": runs.failed and f"{runs.failed} of {runs.full} runs failed. The first: {first_error}",
        "worse_on_validation": worse and "The calibrated model fits the validation events worse than the uploaded one.",
        "no_proof_run": not problem.best.is_whole
        and "The job was cancelled before the delivered model had been run whole. Its scores come from a run of the "
        "calibration events only: submit a simulation of it to confirm them and to validate it.",
    }
    return [Notice(code=code, detail=detail) for code, detail in found.items() if isinstance(detail, str)]
