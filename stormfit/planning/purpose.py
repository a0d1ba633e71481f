"""What a study is for, which decides how its open choices are made."""

from dataclasses import dataclass

from stormfit.study.spec import Event


@dataclass(frozen=True)
class Purpose:
    fits: bool = False
    """Parameters will be fitted. So storms are held out, and faults in the readings stop the job."""
    recession: int | None = None
    """For a prediction, which also covers storms with no readings: the seconds that it runs on after such rain."""
    earlier_events: tuple[Event, ...] = ()
    """Those of the calibration that the model comes from."""
