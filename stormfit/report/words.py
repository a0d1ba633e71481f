"""Numbers, times and codes as a report prints them. What is undefined prints as a dash."""

import math
from datetime import datetime

from stormfit.wording import count

DASH, MINUS = "–", "−"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAY = 86400
UNIT_SIGNS = str.maketrans("23", "²³")
UNIT_NAMES = {"degC": "°C", "degF": "°F"}
WORDS = {
    "not_assessable": "not assessable",
    "at_bound": "at a bound",
    "weak": "weakly determined",
    "nse": "NSE",
    "log_nse": "NSE of logarithms",
    "kge": "KGE",
    "rmse": "RMSE",
    "balanced": "balanced NSE",
    "criteria": "misfit to the criteria",
    "swmm": "SWMM",
    "svr": "support vector regression",
    "grnn": "general regression neural network",
    "bpnn": "back-propagation neural network",
    "rbf": "radial basis function network",
    "clustered_rbf": "clustered radial basis function network",
    "kernel_ridge": "kernel ridge regression",
    "average": "weighted average of several models",
    "train": "training",
    "timing": "time of peak",
    "trough_timing": "time of trough",
    "depth": "peak depth",
    "wet_volume": "wet-weather volume",
}


def number(value: float | None, digits: int = 3) -> str:
    """To significant digits. A whole number keeps at least four, so that 1,444 does not become 1,440."""
    if value is None or not math.isfinite(value):
        return DASH
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}".replace("-", MINUS)
    if abs(value) >= 10**digits:
        return fixed(float(f"{value:.{max(digits, 4)}g}"), 0)
    return fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))))


def short(value: float | None, digits: int = 4) -> str:
    """For values that someone chose, which need no trailing zeros."""
    text = number(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def fixed(value: float | None, decimals: int = 1) -> str:
    if value is None or not math.isfinite(value):
        return DASH
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def signed(value: float | None, decimals: int = 1) -> str:
    text = fixed(value, decimals)
    return f"+{text}" if value is not None and text != DASH and round(value, decimals) > 0 else text


def efficiency(value: float | None, decimals: int = 2) -> str:
    """An imperfect fit is never rounded up to 1."""
    if value is not None and 0.985 <= value < 1:
        return fixed(min(value, 0.999), 3)
    return number(value) if value is not None and value <= -10 else fixed(value, decimals)


def share(value: float | None) -> str:
    """Nothing short of all prints as 100%, and nothing above none as 0%."""
    if value is None or not math.isfinite(value):
        return DASH
    return "<1%" if 0 < value < 0.005 else f"{min(value, 0.99) if value < 1 else value:.0%}"


def rain(depth: float | None, unit: str | None) -> str:
    """As finely as a rain gauge reads."""
    return fixed(depth, 2 if unit == "in" else 1)


def day(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}"


def when(moment: datetime | None) -> str:
    return f"{day(moment)} {moment:%H:%M}" if moment else DASH


def duration(seconds: int) -> str:
    """In the largest unit that divides it."""
    if not seconds % DAY:
        return count(seconds // DAY, "day")
    size, name = next(each for each in ((3600, "h"), (60, "min"), (1, "s")) if not seconds % each[0])
    return f"{seconds // size} {name}"


def unit(name: str | None) -> str:
    return UNIT_NAMES.get(name or "", name or "").translate(UNIT_SIGNS)


def with_unit(text: str, name: str | None) -> str:
    return f"{text} ({unit(name)})" if name else text


def word(code: str) -> str:
    return WORDS.get(code, code.replace("_", " "))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
