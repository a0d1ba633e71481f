"""From a job request to the library function that does it."""

from typing import Any

# The library imports these where it needs them. Here, they cost no job its time.
import scipy.optimize
import scipy.stats.qmc  # noqa: F401

import stormfit.jobs.calibration
import stormfit.jobs.simulation
import stormfit.jobs.sweep  # noqa: F401
from app.contents import Inputs
from stormfit.api.resources import JobRequest
from stormfit.jobs import dispatch
from stormfit.work import Host, Outcome


def perform(request: JobRequest, inputs: Inputs, host: Host) -> Outcome[Any]:
    return dispatch.run(request, inputs.read(), host)
