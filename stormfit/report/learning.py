"""What the reports of a training and of a comparison draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stormfit.api.rows import RowTable
from stormfit.comparison.result import ComparisonResult
from stormfit.learning.result import StormHydrograph, StormResult, TrainingResult
from stormfit.report import words
from stormfit.report.downloads import csv_address
from stormfit.report.figures import PALETTE
from stormfit.report.hydrographs import OBSERVED, Hydrographs, Style
from stormfit.report.panels import Panel, largest, panel_points, window
from stormfit.report.scatter import FITTED, HELD_OUT, Captioned, Marker, Point, scatter
from stormfit.report.trials import bars, history
from stormfit.work import Outcome

MOST_STORMS_DRAWN, MOST_STORMS_LISTED = 8, 30
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")
STORM_COLUMNS = (
    "storm", "use", "start", "end", "rain", "observed_peak", "predicted_peak", "observed_volume", "predicted_volume",
    "nse", "persistence_nse",
)  # fmt: skip
Pairs = Sequence[tuple[str, StormHydrograph, StormHydrograph]]
"""Each storm's name, and what was observed and predicted in it."""


def training_parts(outcome: Outcome[TrainingResult]) -> dict[str, Any]:
    result, hydrographs = outcome.result, Hydrographs(outcome.series)
    quantity = "Flow" if result.volume_unit else result.flow
    spans = {use: [window(each) for each in result.periods if each.use == use] for use in ("test", "validation")}
    tested = [storm for storm in result.storms if storm.use == "test"]
    without_persistence = Hydrographs([each for each in outcome.series if each.name != "persistence"])
    panels = [
        Panel(
            storm.id,
            storm.start,
            f"{_rain_note(storm.rain_depth, result.rain_unit)}NSE {words.efficiency(storm.scores.nse)}",
            hydrographs.figure(result.flow, quantity, window(storm), panel_points(MOST_STORMS_DRAWN), legend=False),
        )
        for storm in largest(tested, MOST_STORMS_DRAWN, lambda each: each.observed.peak)
    ]
    sets = [
        (name, marker, [(each.id, each.observed, each.predicted) for each in result.storms if each.use == use])
        for name, use, marker in (
            ("Training", "train", FITTED | {"size": 5, "opacity": 0.45}),
            ("Test", "test", HELD_OUT | {"size": 7}),
        )
    ]
    effects = sorted(result.input_effects, key=lambda each: each.effect)
    test_window = spans["test"] and (spans["test"][0][0], spans["test"][-1][1])
    return {
        "whole": without_persistence.figure(result.flow, quantity, shaded={"Test": spans["test"]}),
        "test": test_window and without_persistence.figure(result.flow, quantity, test_window),
        "key": hydrographs.key(result.flow),
        "panels": panels,
        "tested": tested,
        "listed_storms": largest(tested, MOST_STORMS_LISTED, lambda each: each.observed.peak),
        "storms_csv": csv_address(RowTable.of_rows(STORM_COLUMNS, map(_storm_row, result.storms))),
        "scatters": _scatters(sets, result.unit, result.volume_unit),
        "history": history(outcome.trials, "Validation NSE", True, "candidate"),
        "effects": effects
        and bars(
            [each.input for each in effects],
            [("Effect", np.array([each.effect for each in effects]), None)],
            "Change in squared error when included (%)",
        ),
    }


def comparison_parts(outcome: Outcome[ComparisonResult]) -> dict[str, Any]:
    result = outcome.result
    styles = {
        model.label: Style(model.label, PALETTE[at % len(PALETTE)], 1.5, "dash" if model.uses_past_flow else "solid")
        for at, model in enumerate(result.models)
    }
    hydrographs = Hydrographs(outcome.series, styles | {"observed": OBSERVED})
    quantity = "Flow" if result.volume_unit else result.gauge
    listed = largest(result.storms, MOST_STORMS_LISTED, lambda each: each.observed.peak)
    panels = [
        Panel(
            storm.id,
            storm.start,
            _rain_note(storm.rain_depth, result.rain_unit).removesuffix(" · "),
            hydrographs.figure(result.gauge, quantity, window(storm), panel_points(len(listed)), legend=False),
        )
        for storm in largest(listed, 2 * MOST_STORMS_DRAWN, lambda each: each.observed.peak)
    ]
    sets = [
        (
            label,
            {"color": style.colour, "symbol": SYMBOLS[at % len(SYMBOLS)], "size": 7, "opacity": 0.8},
            [(s.id, s.observed, own.hydrograph) for s in result.storms for own in s.models if own.label == label],
        )
        for at, (label, style) in enumerate(styles.items())
    ]
    by_nse = sorted(result.models, key=lambda each: np.inf if each.scores.nse is None else -each.scores.nse)
    return {
        "simulations": [model for model in by_nse if not model.uses_past_flow],
        "forecasts": [model for model in by_nse if model.uses_past_flow],
        "key": hydrographs.key(result.gauge),
        "panels": panels,
        "listed_storms": listed,
        "scatters": _scatters(sets, result.unit, result.volume_unit),
    }


def _rain_note(depth: float | None, unit: str | None) -> str:
    return f"{words.rain(depth, unit)} {words.unit(unit)} of rain · " if depth is not None and unit else ""


def _scatters(sets: Sequence[tuple[str, Marker, Pairs]], unit: str | None, volume_unit: str | None) -> list[Captioned]:
    found = []
    for field, own_unit in (("peak", unit), ("volume", volume_unit)):
        points = [
            (name, marker, [Point(storm, getattr(seen, field), getattr(made, field)) for storm, seen, made in pairs])
            for name, marker, pairs in sets
        ]
        if figure := scatter(points, field, own_unit):
            found.append(Captioned(f"{field.capitalize()} of each storm", figure))
    return found


def _storm_row(storm: StormResult) -> tuple[Any, ...]:
    return (
        *(storm.id, storm.use, storm.start.isoformat(), storm.end.isoformat(), storm.rain_depth),
        *(storm.observed.peak, storm.predicted.peak, storm.observed.volume, storm.predicted.volume),
        *(storm.scores.nse, storm.persistence and storm.persistence.nse),
    )
