"""How a result describes its study: the events and the zones."""

from datetime import datetime
from typing import Literal

from stormfit.schema import Result
from stormfit.study.spec import Use


class EventResult(Result):
    id: str
    start: datetime
    end: datetime
    use: Use | Literal["left_out"]
    weather: Literal["wet", "dry"]
    rain_depth: float | None
    peak_intensity: float | None
    """In `rain_unit` per hour."""
    rain_hours: float | None
    rain_unit: str
    coverage: float
    reason: str | None = None
    """Why it was left out."""


class Zone(Result):
    """What drains to a gauge before it passes any other."""

    gauge: str
    subcatchments: list[str]
    links: list[str]


class OptionChange(Result):
    """A setting of the uploaded model that had to change, so that like is compared with like."""

    section: str
    name: str
    old: str
    new: str | None
    """Null where the line was removed."""
    reason: str

    def __str__(self) -> str:
        change = f"is {self.new} in place of {self.old}" if self.new else "was removed"
        return f"In the model as run and delivered, [{self.section}] {self.name} {change}: {self.reason}."
