from stormfit.calibration.plan import plan_calibration
from stormfit.calibration.spec import CalibrationSpec
from stormfit.jobs.dispatch import proposal_of
from stormfit.sensitivity.spec import SweepSpec
from stormfit.sensitivity.sweep import plan_sweep
from stormfit.simulation.simulate import plan_simulation
from stormfit.simulation.spec import SimulationSpec


def planned(model, dataset, spec):
    plans = {CalibrationSpec: plan_calibration, SweepSpec: plan_sweep, SimulationSpec: plan_simulation}
    return plans[type(spec)](model, dataset, spec)


def propose(model, dataset, spec):
    return proposal_of(planned(model, dataset, spec))
