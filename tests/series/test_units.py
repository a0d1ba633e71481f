import numpy as np
import pytest

from stormfit.errors import InputError
from stormfit.series.labels import name_and_unit
from stormfit.series.units import UNITS, canonical, convert, kind_of


@pytest.mark.parametrize(
    ("name", "spellings"),
    {
        "m3/s": ["CMS", "m³/s", "m^3/sec", "m3 s-1", "cubic metres per second", "cumecs"],
        "L/s": ["LPS", "l/s", "L/S", "litres/sec", "l/seg", "lt/s", "Ls-1", "dm³/s"],
        "ML/d": ["MLD", "Ml/day", "megalitres per day"],
        "cfs": ["CFS", "ft³/s", "cubic feet per second", "cu ft/s", "cu. ft./sec", "cuft/s"],
        "mm/h": ["MM/HR", "mm/hour"],
        "in": ["inches", "in."],
        "degC": ["°C", "deg C", "℃"],
        "gpm": ["GPM", "US gpm", "USGPM", "gal/min", "gallons per minute", "US gal/min", "gals/min"],
        "MGD": ["mgd", "MG/d", "MG/day", "Mgal/d", "million gallons per day", "US MGD", "M.G.D."],
        "m3/h": ["m³/hr", "cu m/hr", "m3h-1", "m³ h⁻¹", "kL/h"],
        "ac-ft/d": ["acre-feet per day", "ac-ft/day"],
        "Igpm": ["IGPM", "imperial gallons per minute"],
        "m": ["metres", "mAOD", "m AD", "m a.s.l.", "mNAP", "m ü. NN", "mH2O"],
        "ft": ["feet", "ft NAVD88", "ft. MSL"],
        "m/s": ["ms-1", "m/sec", "m s⁻¹", "meters per second"],
        "ft/s": ["fps", "ft/sec", "feet per second"],
        "mm/5min": ["mm/5 min", "mm per 5 minutes"],
        None: [
            "mg/d",
            "ml/h",
            "millilitres per day",
            "L/s/ha",
            "1000 m3/d",
            "mL",
            "ml",
            "mL/d",
            "mg/l",
            "kPa",
            "",
            "flow",
        ],
    }.items(),
)
def test_spellings(name, spellings):
    assert {canonical(text) for text in spellings} == {name}


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("cfs", "gpm", 448.831),
        ("MGD", "cfs", 1.547229),
        ("cfs", "L/s", 28.31685),
        ("m3/s", "ML/d", 86.4),
        ("in/h", "mm/d", 609.6),
        ("ac", "ha", 0.4046856),
        ("degC", "degF", 33.8),
        ("MG", "m3", 3785.412),
    ],
)
def test_published_factors(source, target, expected):
    assert convert(1.0, source, target) == pytest.approx(expected, rel=1e-6)


def test_every_unit_converts_there_and_back():
    for name, unit in UNITS.items():
        other = next(each for each in UNITS if kind_of(each) == unit.kind)
        assert convert(convert(np.array([2.5]), name, other), other, name) == pytest.approx([2.5])


@pytest.mark.parametrize(("source", "message"), [("mm", "unit of length"), ("furlongs", "not a known unit")])
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        convert(1.0, source, "L/s")


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("flow_m3s", ("flow_m3s", "m3/s")),
        ("flow_l_s", ("flow_l_s", "L/s")),
        ("rain_mm_per_h", ("rain_mm_per_h", "mm/h")),
        ("precip_in", ("precip_in", "in")),
        ("Level in m", ("Level", "m")),
        ("Flow (L/s) - FM1", ("Flow - FM1", "L/s")),
        ("Rain in", ("Rain", "in")),
        ("Flow in", ("Flow in", None)),
        ("MH_L", ("MH_L", None)),
        ("Pipe (north)", ("Pipe (north)", None)),
    ],
)
def test_units_in_headers(label, expected):
    assert name_and_unit(label) == expected
