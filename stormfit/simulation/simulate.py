"""The simulation job: one whole run of a model, scored where there are observations."""

from collections.abc import Iterator
from dataclasses import replace

from stormfit.arrays import moment
from stormfit.planning.plan import Plan, plan
from stormfit.planning.purpose import Purpose
from stormfit.schema import Notice
from stormfit.scoring.acceptance import all_of
from stormfit.scoring.cautions import scorecard_cautions
from stormfit.scoring.scorecard import judge_gauges, score_run
from stormfit.series.dataset import Dataset
from stormfit.simulation.files import model_files
from stormfit.simulation.inheritance import Calibrated, inherit
from stormfit.simulation.recession import LONGEST_RECESSION, first_guess, storm_response, unobserved_rain_end
from stormfit.simulation.result import Runs, SimulationResult
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.spec import SimulationSpec
from stormfit.simulation.summary import common_fields, engine_cautions, given_series, run_series
from stormfit.study.earlier_events import new_events
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome, Progress

# A run that ends before the flows have receded is repeated with this many times as long after the rain.
LENGTHENING = 4


def plan_simulation(
    model: Model,
    dataset: Dataset | None,
    spec: SimulationSpec,
    calibration: Calibrated | None = None,
    recession: int | None = None,
) -> Plan:
    """`recession` is how many seconds the run goes on after rain for which there are no readings."""
    recession = recession or first_guess(model)
    if calibration is None:
        return plan(model, dataset, spec, Purpose(recession=recession))
    dataset, spec, warnings = inherit(calibration, dataset, spec)
    purpose = Purpose(recession=recession, earlier_events=tuple(calibration.spec.events or ()))
    study, space = plan(model, dataset, spec, purpose)
    return Plan(replace(study, warnings=(*study.warnings, *warnings)), space)


def simulate(
    model: Model, dataset: Dataset | None, spec: SimulationSpec, host: Host, calibration: Calibrated | None = None
) -> Outcome[SimulationResult]:
    """Runs a model, and gives each event's peak and volume, with scores and a verdict where it has readings.

    `calibration` is the result that the model comes from. Its gauges, rain and clock then carry over, and the events
    that it was fitted to are marked `fitted`. After a storm with no readings, the run lasts until flows have receded.
    """
    host.on_progress(Progress(stage="running the model"))
    recession, runs, warnings = first_guess(model), 0, []
    while True:
        study, _ = plan_simulation(model, dataset, spec, calibration, recession)
        output, runs = Simulator(study, host.runner).baseline(), runs + 1
        if (rain_end := unobserved_rain_end(study)) is None or study.periods[-1].end < study.model.options.end:
            break
        response = storm_response(study, output, rain_end, host.runner)
        runs += response.dry is not None
        if response.has_receded(rain_end):
            study = study if spec.events else response.ending_at_recession()
            break
        if (recession := LENGTHENING * (study.model.options.end - rain_end)) > LONGEST_RECESSION:
            detail = f"At the end of the run, on {moment(output.times[-1])}, the flows have not yet receded."
            warnings.append(Notice(code="not_receded", detail=f"{detail} The last storm's volume is incomplete."))
            break
    card = score_run(study, output, "simulated")
    is_fitted = bool(study.used_for("fitted"))
    new = new_events(study.events, calibration.spec.events or ()) if calibration else ()
    gauges = judge_gauges(study, card.rows, is_fitted, new)
    result = SimulationResult(
        **common_fields(study, output, warnings, proof_run=True),
        gauges=gauges,
        runs=Runs(full=runs, cheap=0, failed=0),
        scores=card.scores,
        acceptance=all_of(gauge.acceptance for gauge in gauges),
        scorecard=card.rows,
        spec=study.spec,
    )
    result.warnings += simulation_cautions(result)
    series = given_series(study) + [run_series(study, output, "simulated", at) for at in range(len(study.sites))]
    return Outcome(result, card.metrics, series, model_files(study, {}))


def simulation_cautions(result: SimulationResult) -> Iterator[Notice]:
    yield from scorecard_cautions(result.gauges, result.scorecard, result.spec.criteria)
    yield from engine_cautions(result)
