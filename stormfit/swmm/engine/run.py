"""One engine run: what goes in, what comes out, and the runner that turns one into the other."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from stormfit.arrays import Ints, Times
from stormfit.files import Blob
from stormfit.swmm.network import Element

LONGEST_RUN_SECONDS = 12 * 3600.0


class Probe(NamedTuple):
    """A series to read from the engine's output. `name` is the element's name in the run file."""

    element: Element
    name: str
    variable: str


@dataclass(frozen=True)
class Run:
    parts: tuple[Blob, ...]
    """The run file, in pieces. Variants of a model share the pieces that did not change."""
    files: dict[str, Blob]
    """Side files, under names of our own."""
    probes: tuple[Probe, ...]
    windows: tuple[tuple[int, int], ...] = ()
    """Return only these stretches of time (seconds since 1970, in order). Empty means everything."""
    proof: bool = False
    """Run through pyswmm, as a user's own script would."""
    cheap: bool = False
    """Quicker to repeat than to store, or to send to another machine."""
    timeout: float = LONGEST_RUN_SECONDS

    @cached_property
    def key(self) -> str:
        """Equal for runs that give the same output."""
        files = sorted((name, blob.digest) for name, blob in self.files.items())
        probes = [tuple(probe) for probe in self.probes]
        identity = [part.digest for part in self.parts], files, probes, self.windows
        return hashlib.sha256(repr(identity).encode()).hexdigest()


@dataclass(frozen=True)
class Output:
    """A failed run has an `error` and no series."""

    times: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Seconds since 1970 on the model's clock."""
    values: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """A row for each time and a column for each probe, in the model's units."""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    continuity: dict[str, float] = field(default_factory=dict)
    """Mass balance errors in per cent: `runoff` and `routing`."""
    seconds: float = 0
    """How long the engine took."""

    @cached_property
    def stamps(self) -> Times:
        """`times` as dates. It is one array, so a job's series that share it are also sent as one."""
        return self.times.view("datetime64[s]")


class Runner(Protocol):
    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        """Outputs in the order of `runs`, which is read only a little ahead. Raises `Cancelled`."""
