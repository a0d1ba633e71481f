"""Units: their names in responses, the ways people spell them, and conversion."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

from stormfit.arrays import Floats
from stormfit.errors import InputError

Kind = Literal[
    "flow", "length", "velocity", "intensity", "temperature", "volume", "area",
    "concentration", "load", "turbidity", "conductivity", "acidity", "pressure", "power", "voltage", "proportion",
    "count", "unknown",
]  # fmt: skip
Value = TypeVar("Value", float, Floats)

FOOT = 0.3048
INCH = 0.0254
GALLON = 231 * INCH**3
IMPERIAL_GALLON = 4.54609e-3
ACRE = 43_560 * FOOT**2
MINUTE, HOUR, DAY = 60, 3600, 86_400
LONGEST = 40
"""Characters in the spelling of a unit."""


class Unit(NamedTuple):
    kind: Kind
    size: float
    """In SI units."""
    spellings: str = ""
    zero: float = 0
    """The reading at 0 °C."""


UNITS = {
    "m3/s": Unit("flow", 1, "cms cumec cumecs m3s m3ps cbm/s kl/s"),
    "m3/min": Unit("flow", 1 / MINUTE, "m3min"),
    "m3/h": Unit("flow", 1 / HOUR, "m3h m3ph cmh cbm/h kl/h"),
    "m3/d": Unit("flow", 1 / DAY, "m3d m3pd cbm/d kl/d kld"),
    "L/s": Unit("flow", 1e-3, "lps ls dm3/s"),
    "L/min": Unit("flow", 1e-3 / MINUTE, "lpm"),
    "L/h": Unit("flow", 1e-3 / HOUR, "lph"),
    "L/d": Unit("flow", 1e-3 / DAY, "lpd"),
    "ML/h": Unit("flow", 1e3 / HOUR),
    "ML/d": Unit("flow", 1e3 / DAY, "mld"),
    "cfs": Unit("flow", FOOT**3, "ft3/s ft3s cusec cusecs cf/s"),
    "cfm": Unit("flow", FOOT**3 / MINUTE, "ft3/min"),
    "cfh": Unit("flow", FOOT**3 / HOUR, "ft3/h"),
    "cfd": Unit("flow", FOOT**3 / DAY, "ft3/d"),
    "gal/s": Unit("flow", GALLON),
    "gpm": Unit("flow", GALLON / MINUTE, "gal/min"),
    "gph": Unit("flow", GALLON / HOUR, "gal/h"),
    "gpd": Unit("flow", GALLON / DAY, "gal/d"),
    "MGD": Unit("flow", 1e6 * GALLON / DAY, "mgal/d mg/d"),
    "ac-ft/d": Unit("flow", ACRE * FOOT / DAY, "acre-ft/d acreft/d acft/d af/d"),
    "Igpm": Unit("flow", IMPERIAL_GALLON / MINUTE, "impgpm impgal/min ukgpm"),
    "IMGD": Unit("flow", 1e6 * IMPERIAL_GALLON / DAY, "impmgd ukmgd migd"),
    "m": Unit("length", 1),
    "cm": Unit("length", 1e-2),
    "mm": Unit("length", 1e-3),
    "ft": Unit("length", FOOT, "'"),
    "in": Unit("length", INCH, '"'),
    "m/s": Unit("velocity", 1, "mps"),
    "cm/s": Unit("velocity", 1e-2),
    "mm/s": Unit("velocity", 1e-3),
    "m/min": Unit("velocity", 1 / MINUTE),
    "ft/s": Unit("velocity", FOOT, "fps"),
    "in/s": Unit("velocity", INCH),
    "ft/min": Unit("velocity", FOOT / MINUTE, "fpm"),
    "mm/min": Unit("intensity", 1e-3 / MINUTE),
    **{f"mm/{count}min": Unit("intensity", 1e-3 / (count * MINUTE)) for count in (2, 5, 10, 15, 30)},
    "mm/h": Unit("intensity", 1e-3 / HOUR, "mmh"),
    "mm/d": Unit("intensity", 1e-3 / DAY, "mmd"),
    "cm/h": Unit("intensity", 1e-2 / HOUR),
    "in/h": Unit("intensity", INCH / HOUR, "iph"),
    "in/d": Unit("intensity", INCH / DAY),
    "degC": Unit("temperature", 1, "c °c ºc celsius"),
    "degF": Unit("temperature", 5 / 9, "f °f ºf fahrenheit", zero=32),
    "m3": Unit("volume", 1),
    "L": Unit("volume", 1e-3),
    "ML": Unit("volume", 1e3),
    "ft3": Unit("volume", FOOT**3, "cf"),
    "gal": Unit("volume", GALLON),
    "MG": Unit("volume", 1e6 * GALLON, "mgal"),
    "m2": Unit("area", 1),
    "ha": Unit("area", 1e4, "hectare hectares"),
    "km2": Unit("area", 1e6),
    "ft2": Unit("area", FOOT**2, "sqft"),
    "ac": Unit("area", ACRE, "acre acres"),
    "mi2": Unit("area", 640 * ACRE, "sqmi"),
}

US_FLOWS = ("cfs", "cfm", "cfh", "cfd", "gal/s", "gpm", "gph", "gpd", "MGD", "ac-ft/d")

OTHER_KINDS: dict[Kind, str] = {
    "concentration": r"([mμunk]?g|[mμu]?mol|cfu|mpn)/(l|m3|100ml)|mgl|ugl|pp[mb]",
    "load": r"([mk]?g|lbs?|t)/(s|min|h|d)",
    "turbidity": r"ntu|fnu|ftu",
    "conductivity": r"[mμu]s/c?m",
    "acidity": r"ph",
    "pressure": r"[hk]pa|mbar|psi[ag]?",
    "power": r"kwh?",
    "voltage": r"volts?|vdc",
    "proportion": r"%(rh|sat)?|percent|pct",
    "count": r"counts?|tips|pulses",
}
"""Units that meters log beside flow. They are told from a column's name, and never converted."""

# Applied in this order, to text in lower case.
WORDS = {
    r"\bper\b": "/",
    r"^u\.?s\.? ?(?=gal|gp|mgd)|\(us\)": "",
    r"\bimperial\b": "imp",
    r"\b(?:cubic\s+|cu[. ]*(?=ft|m\b))(\w+)": r"\g<1>3",
    r"\b(mega|million )(?=lit|gal)": "m",
    r"\bkilo(?=lit)": "k",
    r"millimet(er|re)s?": "mm",
    r"centimet(er|re)s?": "cm",
    r"met(er|re)s?": "m",
    r"lit(er|re|ro)s?|\b(lit|ltr?s?)\b": "l",
    r"feet|foot": "ft",
    r"inch(es)?": "in",
    r"gal(lon)?s?": "gal",
    r"(sec(ond)?s?|seg|sek)\b": "s",
    r"min(ute)?s?\b": "min",
    r"(hour|hr)s?\b": "h",
    r"days?\b": "d",
    r"degrees?": "deg",
    r"[\s.·*]*(s|min|h|d|l)\^?[-−]1$": r"/\1",
    r"[\s^._]|\*\*": "",
    # A level above a datum, a head of water and rain for each step are all plain lengths.
    r"^(mm|cm|m|ft|in)(a?od|ad|a?msl|asl|ahd|navd(88)?|ngvd(29)?|nap|ngf|ü?nh?n|h2o|wc|ws|/step|/interval)$": r"\1",
}


@lru_cache(4096)
def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().strip()
    for word, short in WORDS.items():
        text = re.sub(word, short, text)
    return text


SPELLINGS = {word: name for name, unit in UNITS.items() for word in (name.lower(), *unit.spellings.split())}
# Milli and mega differ by case alone, and by a factor of a billion.
MILLI = re.compile(r"mL|ml$|ml/h|mg$|mg ?/|mg |milli(?!met|on)")


def canonical(text: str) -> str | None:
    """The unit's name in responses, or None if the text is not a unit that we know."""
    if text in UNITS:
        return text
    if len(text) > LONGEST or MILLI.match(text.strip()):
        return None
    return SPELLINGS.get(text.lower()) or SPELLINGS.get(_plain(text))


def kind_of(unit: str) -> Kind:
    """What the unit measures. Any text has a kind: `unknown`, if no other."""
    if name := canonical(unit):
        return UNITS[name].kind
    plain = _plain(unit[:LONGEST])
    return next((kind for kind, pattern in OTHER_KINDS.items() if re.fullmatch(pattern, plain)), "unknown")


def describe_unit(unit: str) -> str:
    """For messages: `mg/L is a unit of concentration`, or `'MH12' is not a known unit`."""
    kind = kind_of(unit)
    return f"{unit!r} is not a known unit" if kind == "unknown" else f"{unit} is a unit of {kind}"


def convert(values: Value, source: str, target: str) -> Value:
    """A unit that is not in `UNITS` converts only to itself."""
    old, new = (UNITS.get(canonical(text) or "") for text in (source, target))
    if old == new and (old or _plain(source) == _plain(target)):
        return values
    if old and new and old.kind == new.kind:
        return (values - old.zero) * (old.size / new.size) + new.zero
    if unknown := [text for text in (source, target) if kind_of(text) == "unknown"]:
        raise InputError(f"{describe_unit(unknown[0])}. Use one of: {', '.join(UNITS)}.", "unknown_unit")
    raise InputError(
        f"{describe_unit(source)}, so it cannot be converted to {target}, a unit of {kind_of(target)}.", "unit_kind"
    )
