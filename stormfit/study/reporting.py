"""Makes a model report what its readings need: instants, and often enough."""

import math
from collections.abc import Sequence

import numpy as np

from stormfit.study.result import OptionChange
from stormfit.study.sites import Site, reading_period
from stormfit.swmm.model import Model
from stormfit.swmm.options import Options, duration
from stormfit.swmm.period import with_options

# Readings that fall between reports, and means, get reports this close together, unless the run would then write
# more than so many: each costs time in every run.
FINE_SECONDS, MOST_FINE_REPORTS = 60, 200_000
MOST_REPORTS = 5_000_000
REPORTS_IN_A_MEAN = 10


def reporting_for(model: Model, sites: Sequence[Site]) -> tuple[Model, list[OptionChange]]:
    """The model is also delivered so, since only then does the stock engine give the reported scores."""
    if not reading_period(sites):
        return model, []
    document, changes = model.document, []
    switches = [row for row in document.rows("REPORT") if row.has(0, "AVERAGES")]
    if switches and switches[-1].has(1, "YES"):
        document = document.edited({(switches[-1].line, 1): "NO"})
        reason = "readings are compared with instants, unless their gauge has the `form` mean"
        changes.append(OptionChange(section="REPORT", name="AVERAGES", old="YES", new="NO", reason=reason))
    if (step := _report_step(model.options, sites)) != model.options.report_step:
        old, new = duration(model.options.report_step), duration(step)
        document = with_options(document, {"REPORT_STEP": new})
        reason = "the readings fall between the model's own reports, which would cut its peaks"
        changes.append(OptionChange(section="OPTIONS", name="REPORT_STEP", old=old, new=new, reason=reason))
    return model.with_document(document), changes


def _report_step(options: Options, sites: Sequence[Site]) -> int:
    """A divisor of the model's own step, so that its own reports all stay."""
    own, length = options.report_step, options.end - options.report_start
    fine = max(FINE_SECONDS, length // MOST_FINE_REPORTS)
    exact, close_enough, for_means = own, fine, own
    for site in sites:
        times = site.read_times[(site.read_times >= options.report_start) & (site.read_times <= options.end)]
        if len(times) > 1:
            exact = math.gcd(exact, int(np.gcd.reduce(times - options.start)))
            close_enough = min(close_enough, site.step)
            if site.averaging_seconds:
                for_means = min(for_means, fine, site.averaging_seconds // REPORTS_IN_A_MEAN)
    wanted = min(max(exact, close_enough), for_means)
    # The engine refuses to report more often than it routes.
    least = min(own, max(options.routing_step, length / MOST_REPORTS))
    small = [each for each in range(1, math.isqrt(own) + 1) if not own % each]
    steps = [step for each in small for step in (each, own // each) if step >= least]
    return max((step for step in steps if step <= wanted), default=min(steps))
