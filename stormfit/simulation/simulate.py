"""One whole run of a model, scored where there are observations."""

from stormfit.planning.plan import plan
from stormfit.scoring.criteria import all_of
from stormfit.scoring.scorecard import Scorecard, judge_gauges, score_run
from stormfit.series.dataset import Dataset
from stormfit.simulation.files import model_files
from stormfit.simulation.result import Runs, SimulationResult
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.spec import SimulationSpec
from stormfit.simulation.summary import common_fields, given_series, run_series
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome, Progress


def simulate(model: Model, dataset: Dataset | None, spec: SimulationSpec, host: Host) -> Outcome[SimulationResult]:
    study, _ = plan(model, dataset, spec)
    host.on_progress(Progress(stage="running the model"))
    output = Simulator(study, host.runner).baseline()
    card = score_run(study, output, "simulated") if dataset else Scorecard()
    gauges = judge_gauges(study, card.rows)
    result = SimulationResult(
        **common_fields(study, output, proof_run=True),
        gauges=gauges,
        runs=Runs(full=1, cheap=0, failed=0),
        scores=card.scores,
        acceptance=all_of(gauge.acceptance for gauge in gauges),
        scorecard=card.rows,
        spec=study.spec,
    )
    series = given_series(study) + [run_series(study, output, "simulated", at) for at in range(len(study.sites))]
    return Outcome(result, card.metrics, series, model_files(study, {}))
