"""What the checks found, and which findings stop the job."""

from collections import Counter
from collections.abc import Sequence

from stormfit.errors import InputError
from stormfit.schema import Notice
from stormfit.wording import listed

CODES = (
    "long_comment", "section_order", "missing_row", "drains_to_itself", "hydrograph_without_gauge",
    "modified_horton_volume", "clamped_value", "interface_file", "switched_off",
    "bad_rain", "rain_interval", "rain_outside_run", "no_rain", "rain_gaps", "rain_looks_cumulative", "rain_unused",
    "no_overlap", "event_outside_run", "event_not_routed", "long_run", "series_outside_run", "tied_to_start",
    "no_evaporation", "readings_outside_run", "rain_before_run",
    "wrong_unit_kind", "surcharged_link_depth", "unit_mixup", "datum_mixup", "more_runoff_than_rain", "reversed_flow",
    "clock_shift", "flat_line",
)  # fmt: skip
MOST_OF_ONE_CODE = 20
MOST_IN_AN_ERROR = 5


class Review:
    """Collects what the checks find. `accept` holds the codes that may not stop the job."""

    def __init__(self, accept: Sequence[str]) -> None:
        self.accept = accept
        self.warnings: list[Notice] = []
        self._stops: list[Notice] = []
        self._counts = Counter[str]()
        if unknown := [code for code in accept if code not in CODES]:
            detail = f"`accept` has {listed(unknown)}, but no check has such a code. They are: {', '.join(CODES)}."
            self.warnings.append(Notice(code="unknown_check", detail=detail))

    def report(self, code: str, detail: str, stops: bool) -> None:
        """A finding that is accepted stays in the result, as a warning."""
        assert code in CODES
        if stops and code not in self.accept:
            self._stops.append(Notice(code=code, detail=detail))
        elif self._counts[code] < MOST_OF_ONE_CODE:
            self._counts[code] += 1
            self.warnings.append(Notice(code=code, detail=detail))

    def stop_if_needed(self) -> None:
        """Raises for all that was found so far, so that one round of corrections is enough."""
        if self._stops:
            details = [stop.detail for stop in self._stops[:MOST_IN_AN_ERROR]]
            more = [f"There are {left} more findings."] if (left := len(self._stops) - len(details)) else []
            codes = ", ".join(dict.fromkeys(f'"{stop.code}"' for stop in self._stops))
            raise InputError(
                "\n".join([*details, *more, f"To go on regardless, add {codes} to `accept`."]), self._stops[0].code
            )
