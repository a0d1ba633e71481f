"""A calibration's plan, which a proposal shows and the job then follows."""

from stormfit.calibration.methods.registry import METHODS
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.planning.plan import Plan, plan
from stormfit.planning.purpose import Purpose
from stormfit.series.dataset import Dataset
from stormfit.swmm.model import Model
from stormfit.wording import listed


def plan_calibration(model: Model, dataset: Dataset, spec: CalibrationSpec) -> Plan:
    """Runs no engine, and raises the `InputError` that the job would raise before its first run."""
    study, space = plan(model, dataset, spec, Purpose(fits=True), spec.parameters)
    if spec.max_runs < 2 and (outside := [axis.id for axis in space.axes if not axis.holds_own]):
        detail = f"The range of {listed(outside)} leaves out the model's own value, so a second run is needed."
        raise InputError(f"{detail} Raise `max_runs`.", "budget_too_small")
    if len(space):
        METHODS[spec.method.name].check(spec.method, space, spec.max_runs)
    pull = spec.pull if spec.pull is not None else 0.0 if spec.objective else 1.0
    if not spec.objective:
        study = study.assuming("Storms count about equally, and a value moves only as far as the data supports.")
    return Plan(study.with_spec(objective=spec.objective or "balanced", pull=pull), space)
