"""What a user may ask of a simulation."""

from stormfit.study.spec import StudySpec


class SimulationSpec(StudySpec):
    """One run of a model. Of a calibrated model, what is left out comes from its calibration."""
