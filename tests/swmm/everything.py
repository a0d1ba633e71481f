"""A made-up model that has every value of the catalogue, in US units, and the same model in SI units."""

from functools import cache

from stormfit.swmm.catalogue.entries import ENTRIES, FLOW, MELT
from stormfit.swmm.engine.run import Probe
from tests.swmm.support import load

INFILTRATION = {
    "HORTON": "1.2 0.1 2 3 0",
    "MODIFIED_HORTON": "1.2 0.1 2 3 0",
    "GREEN_AMPT": "4 0.1 0.25",
    "MODIFIED_GREEN_AMPT": "4 0.1 0.25",
    "CURVE_NUMBER": "78 0.5 3",
}
LIDS = ("BC", "RG", "GR", "IT", "PP", "RB", "VS", "RD")
LAND = ("Plain", "Snowy", "Wet", "Own", *(f"With{kind}" for kind in LIDS))
PROBES = (Probe("node", "O1", "inflow"), *(Probe("subcatchment", name, "runoff") for name in LAND))
FOOT, INCH, ACRE, CFS = 0.3048, 25.4, 0.40468564, 0.028316847
# In SI models SWMM 5.2.4 multiplies a melt coefficient by 1.8, where °C to °F calls for dividing.
MELT_FAULT = 1.8**2


def _text(method, si):
    """Values outside the catalogue, and those whose unit hangs on an exponent, are converted here by hand."""
    ft, inch, acre = (FOOT, INCH, ACRE) if si else (1, 1, 1)
    per_area = CFS / ACRE if si else 1

    def heat(fahrenheit):
        return (fahrenheit - 32) / 1.8 if si else fahrenheit

    layers = {
        "SURFACE": "3 0.1 0.15 1.5 4",
        "SOIL": "12 0.5 0.2 0.1 0.6 10 3.5",
        "PAVEMENT": "4 0.2 0.1 0.8 30",
        "STORAGE": "6 0.6 0.05 20",
        "DRAIN": f"{0.3 * inch**0.5} 0.5 1 2",
        "DRAINMAT": "1 0.4 3",
    }
    has = {"BC": "SOIL STORAGE DRAIN", "RG": "SOIL STORAGE", "GR": "SOIL DRAINMAT", "IT": "STORAGE DRAIN"}
    has |= {"PP": "PAVEMENT SOIL STORAGE DRAIN", "RB": "STORAGE DRAIN", "VS": "", "RD": ""}
    controls = [f"{kind}1 {kind}" for kind in LIDS]
    controls += [
        f"{kind}1 {name} {layers[name]}" for kind in LIDS for name in ["SURFACE"] * (kind != "RB") + has[kind].split()
    ]
    controls.append(f"RD1 DRAIN {0.4 * inch} 0 0 0")
    flow = f"{0.02 * per_area / ft**1.5} 1.5 {0.01 * per_area / ft**1.2} 1.2 {1e-4 * per_area / ft**2}"
    depths = {1: 0.3, 2: 0.5, 10: 0.6, 11: 1.5, 12: 2.5, 13: 0.8, 14: 0.2, 34: 0.7, 35: 2, 36: 0.4}
    sections = {
        "OPTIONS": [
            f"FLOW_UNITS {'CMS' if si else 'CFS'}\nINFILTRATION {method}\nFLOW_ROUTING DYNWAVE\nROUTING_STEP 120",
            "START_DATE 03/01/2021\nEND_DATE 03/03/2021\nREPORT_STEP 0:30\nWET_STEP 0:10",
            "DRY_STEP 0:10\nVARIABLE_STEP 0",
        ],
        "EVAPORATION": [f"CONSTANT {0.3 * inch}"],
        "TEMPERATURE": [
            "TIMESERIES Air",
            f"SNOWMELT {heat(34)} 0.5 0.6 0 50 0",
            "ADC PERVIOUS 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 0.95",
            "ADC IMPERVIOUS 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 0.95",
        ],
        "RAINGAGES": ["Rain VOLUME 1:00 1 TIMESERIES Rain"],
        "SUBCATCHMENTS": [f"{name} Rain J1 {2 * acre} 40 200 1 0 {'Pack' * (name == 'Snowy')}" for name in LAND],
        "SUBAREAS": [f"{name} 0.015 0.2 0.06 0.2 25 PERVIOUS 30" for name in LAND],
        "INFILTRATION": [f"{name} {INFILTRATION[method]}" for name in LAND],
        "LID_CONTROLS": controls,
        "LID_USAGE": [f"With{kind} {kind}1 1 {4000 * ft**2} {40 * ft} 10 20 0 * J2" for kind in LIDS],
        "AQUIFERS": [f"Soil 0.45 0.12 0.28 1 10 15 0.4 12 0.01 {95 * ft} 103 0.13"],
        "GROUNDWATER": [
            f"Wet Soil J1 {108 * ft} {flow} 1.5 101",
            f"Own Soil J1 {108 * ft} {flow} 1.5 101 {96 * ft} 104 0.35",
        ],
        "SNOWPACKS": [
            "Pack PLOWABLE 0.002 0.005 31 0.1 0.4 0 0.3",
            "Pack IMPERVIOUS 0.002 0.005 31 0.1 0.4 0 2",
            "Pack PERVIOUS 0.002 0.005 31 0.1 0.4 0 2",
        ],
        "JUNCTIONS": [f"J1 {100 * ft} {12 * ft}", f"J2 {99 * ft} {12 * ft}"],
        "OUTFALLS": [f"O1 {98 * ft} FREE"],
        "CONDUITS": [f"C1 J1 J2 {4000 * ft} 0.013 0 0", f"C2 J2 O1 {4000 * ft} 0.013 0 0"],
        "XSECTIONS": [f"{name} RECT_OPEN {10 * ft} {8 * ft} 0 0" for name in ("C1", "C2")],
        "LOSSES": ["C1 0.5 0.5 0.3 NO 0.2"],
        "DWF": ["J1 FLOW 2 Daily"],
        "PATTERNS": ["Daily HOURLY" + " 0.5" * 12, "Daily" + " 1.5" * 12],
        "HYDROGRAPHS": [
            "Leaks Rain",
            "Leaks All Short 0.03 1 2 0.3 0.2 0.1",
            "Leaks All Medium 0.04 4 2 0.3 0.2 0.1",
            "Leaks All Long 0.05 9 3 0.3 0.2 0.1",
        ],
        "RDII": ["J2 Leaks 30"],
        "TIMESERIES": [
            *(f"Rain {hour}:00 {depth * inch}" for hour, depth in depths.items()),
            *(f"Air {hour}:00 {heat(air)}" for hour, air in ((0, 25), (4, 25), (7, 45), (48, 50))),
        ],
    }
    return "".join(f"[{name}]\n" + "\n".join(rows) + "\n" for name, rows in sections.items())


@cache
def everything(method="HORTON", si=False):
    model = load(_text(method, si))
    if not si:
        return model
    edits = {}
    for entry in ENTRIES:
        size = CFS if entry.units is FLOW else entry.units.si_per_us
        size /= MELT_FAULT if entry.units is MELT else 1
        for row in entry.rows(model):
            edits[row.line, entry.column] = f"{(row.number(entry.column) - entry.units.us_at_si_zero) * size:.9g}"
    return load(model.document.edited(edits).text)
