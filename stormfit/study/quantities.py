"""What a gauge can measure. A new quantity is one entry here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from stormfit.series.units import Kind
from stormfit.swmm.network import Element
from stormfit.swmm.options import Options


@dataclass(frozen=True)
class Quantity:
    elements: tuple[Element, ...]
    """Where the engine reports it."""
    kind: Kind
    """Of its unit."""
    checks: tuple[Literal["peak", "volume", "depth"], ...]
    """The acceptance checks on its size. Shape and timing are judged for every quantity."""
    above_datum: bool = False
    """Its zero is arbitrary, so an error in per cent means nothing."""

    def unit(self, options: Options) -> str:
        """The one in which a model reports it."""
        length = options.length_unit
        return {"flow": options.flow_unit, "length": length, "velocity": f"{length}/s"}[self.kind]


QUANTITIES = {
    "flow": Quantity(("link",), "flow", ("peak", "volume")),
    "depth": Quantity(("link", "node"), "length", ("depth",)),
    "velocity": Quantity(("link",), "velocity", ("peak",)),
    "head": Quantity(("node",), "length", ("depth",), above_datum=True),
    "inflow": Quantity(("node",), "flow", ("peak", "volume")),
    "runoff": Quantity(("subcatchment",), "flow", ("peak", "volume")),
}
"""By their names in `swmm.engine.output.VARIABLES`. Of those that fit a column's unit, the first is the default."""
ELEMENTS: tuple[Element, ...] = ("link", "node", "subcatchment")

if TYPE_CHECKING:
    Variable = str
else:
    Variable = Literal[tuple(QUANTITIES)]


def variables_at(element: Element) -> list[str]:
    return [name for name, quantity in QUANTITIES.items() if element in quantity.elements]
