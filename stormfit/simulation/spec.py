"""What a user may ask of a simulation."""

from stormfit.study.spec import StudySpec


class SimulationSpec(StudySpec):
    pass
