"""The calibration job, from the uploaded model to the one that is delivered."""

import time

import numpy as np

from stormfit.calibration.adaptive_bounds import widened
from stormfit.calibration.baseline import first_runs
from stormfit.calibration.cautions import calibration_cautions
from stormfit.calibration.export import change_log, parameter_results
from stormfit.calibration.methods.registry import METHODS
from stormfit.calibration.plan import plan_calibration
from stormfit.calibration.result import BeforeAfter, CalibrationResult
from stormfit.calibration.search import Search
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.surrogate.model import FullRun
from stormfit.calibration.uncertainty.bands import band
from stormfit.calibration.uncertainty.intervals import Diagnosis, credible_gauges, diagnose
from stormfit.errors import Cancelled, InputError
from stormfit.files import Blob
from stormfit.scoring.acceptance import all_of
from stormfit.scoring.scorecard import judge_gauges, score_run
from stormfit.series.dataset import Dataset
from stormfit.simulation.continuity import is_unstable
from stormfit.simulation.files import model_files
from stormfit.simulation.result import Runs
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.summary import common_fields, failed_runs, given_series, run_series
from stormfit.study.spec import USES
from stormfit.study.study import Study
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome, Progress


def calibrate(model: Model, dataset: Dataset, spec: CalibrationSpec, host: Host) -> Outcome[CalibrationResult]:
    """Fits a model's parameters to observations, and judges the fit on events that were held out.

    It plans the study, runs the model as uploaded, searches, runs the best model whole, and works out what the data
    determined. The outcome holds the result, the calibrated model's files, its series and every trial. A job that is
    cancelled returns its best model so far.
    """
    started = time.monotonic()
    planned = plan_calibration(model, dataset, spec)
    host.on_progress(Progress(stage="running the model as uploaded"))
    simulator = Simulator(planned.study, host.runner)
    assert isinstance(planned.study.spec, CalibrationSpec)
    baseline, first_check = first_runs(simulator, planned.study.spec, METHODS[spec.method.name].usual_runs)
    planned = widened(planned, baseline)
    study = planned.study
    assert isinstance(study.spec, CalibrationSpec)
    search, diagnosis = Search(study.spec, planned, baseline, simulator, host, started, first_check), Diagnosis()
    try:
        search.run()
        if not np.isfinite(search.runs.best.loss):
            error = next((trial.error for trial in search.log.trials if trial.error), "")
            raise InputError(f"No run within the given ranges succeeded. {error}", "ranges_failed")
        diagnosis = _diagnose(search)
    except Cancelled:
        if not np.isfinite(search.runs.best.loss):
            raise
        search.runs.stop_reason = "cancelled"
    return _outcome(study, search, diagnosis)


def _diagnose(search: Search) -> Diagnosis:
    baseline, best = search.baseline, search.runs.best
    space, readings = baseline.space, baseline.readings
    centre = FullRun(space.origin, baseline.simulated, best.loss) if best.point is None else search.runs.at(best.point)
    credible = credible_gauges(readings, centre.simulated, is_unstable(best.output.continuity))
    if not len(space):
        return Diagnosis(is_credible=any(credible))
    jacobian = search.problem.surrogate(centre).jacobian(centre.point)
    weights = baseline.objective.weights(centre.simulated)
    return diagnose(space.axes, centre.point, readings, centre.simulated, jacobian, weights, credible)


def _outcome(study: Study, search: Search, diagnosis: Diagnosis) -> Outcome[CalibrationResult]:
    baseline, best, trials = search.baseline, search.runs.best, search.log.trials
    space, objective = baseline.space, baseline.objective
    values = {} if best.point is None else space.changes(best.point)
    before = score_run(study, baseline.output, "before")
    after = score_run(study, best.output, "after", USES if best.is_whole else ["calibration"])
    gauges, series = judge_gauges(study, after.rows, is_fitted=True), given_series(study)
    for column in range(len(study.sites)):
        series += [
            run_series(study, baseline.output, "before", column),
            run_series(study, best.output, "after", column),
        ]
    for record in baseline.readings.records if best.is_whole else ():
        edges = band(study, record, best.output)
        gauges[record.column].band_coverage = edges.coverage
        series += [
            run_series(study, best.output, name, record.column, edge)
            for name, edge in (("lower", edges.lower), ("upper", edges.upper))
        ]
    for gauge in gauges if not best.is_whole else ():
        if gauge.acceptance == "pass":
            gauge.acceptance, gauge.reason = "not_assessable", "The job ended before the model had been run whole."
    files, changes = model_files(study, values), change_log(study, space, values)
    result = CalibrationResult(
        **common_fields(
            study,
            best.output,
            [*search.found.warnings, *failed_runs(trials)],
            delivered_sha256=Blob(files["model.inp"]).digest,
            proof_run=best.is_whole,
            shortcuts=sorted(search.runs.shortcuts.used),
        ),
        gauges=gauges,
        runs=Runs(
            full=len(trials), cheap=search.surrogates.cheap_runs, failed=sum(bool(each.error) for each in trials)
        ),
        scores={use: BeforeAfter(before=before.scores[use], after=each) for use, each in after.scores.items()},
        objective=objective.name,
        objective_before=objective.value(baseline.misfit),
        objective_after=objective.value(best.misfit),
        acceptance=all_of(gauge.acceptance for gauge in gauges),
        stop_reason=search.runs.stop_reason,
        parameters=parameter_results(study, space, space.values(best.point), diagnosis, changes),
        combinations=diagnosis.combinations,
        changes=changes,
        scorecard=before.rows + after.rows,
        grnn=search.found.grnn,
        spec=study.spec,
    )
    result.warnings += calibration_cautions(result)
    return Outcome(result, before.metrics + after.metrics, series, files, trials)
