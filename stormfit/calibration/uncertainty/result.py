"""How a result says what the data determined."""

from typing import Literal

from stormfit.schema import Result

Verdict = Literal["determined", "weak", "at_bound", "no_effect", "confounded"]


class Combination(Result):
    """What the data does determine of a confounded group, such as width × √slope."""

    parameters: list[str]
    exponents: list[float]
    formula: str
    initial: float
    value: float
    interval: tuple[float, float]
