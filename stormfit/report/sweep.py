"""What the report of a sweep draws."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from stormfit.api.rows import trial_table
from stormfit.arrays import Floats
from stormfit.report import words
from stormfit.report.downloads import csv_address
from stormfit.report.figures import ORANGE, Figure
from stormfit.report.hydrographs import MODEL_COLOUR, OBSERVED, Hydrographs, Style
from stormfit.report.scatter import Captioned
from stormfit.report.study import study_parts, unlisted
from stormfit.report.trials import bars, on_arm, response
from stormfit.sensitivity.result import Sensitivity, SweepResult
from stormfit.sensitivity.sweep import sweep_cautions
from stormfit.swmm.catalogue.entries import CATALOGUE, FLOW
from stormfit.work import Outcome

STYLES = {
    "simulated": Style("As uploaded", ORANGE, 1.2, "dot"),
    "best": Style("Best run", MODEL_COLOUR),
    "observed": OBSERVED,
}
RANKED_BY = {"one_at_a_time": "swing", "morris": "mu_star", "sobol": "total"}
MOST_OUTPUTS, MOST_BARS, MOST_RESPONSES, MOST_RUNS_LISTED, MOST_COLUMNS = 32, 12, 24, 25, 6


def sweep_parts(outcome: Outcome[SweepResult]) -> dict[str, Any]:
    result, trials = outcome.result, outcome.trials
    titles, labels = _titles(result), _labels(result)
    ranked: dict[str, list[Sensitivity]] = defaultdict(list)
    for each in sorted(result.sensitivity, key=_strength, reverse=True):
        ranked[each.output].append(each)
    ranked = {output: ranked[output] for output in titles if any(map(_strength, ranked[output]))}
    names = [each.parameter for each in next(iter(ranked.values()), [])] or list(trials[0].parameters if trials else ())
    spans = {output: _column([trial.values.get(output) for trial in trials]) for output in titles}
    best_first = sorted(trials, key=lambda trial: np.inf if trial.objective is None else -trial.objective)
    return study_parts(outcome, Hydrographs(outcome.series, STYLES, "Range of all runs")) | {
        "cautions": unlisted(result, sweep_cautions(result)),
        "has_readings": False,
        "titles": titles,
        "labels": labels,
        "spans": {
            output: np.nanquantile(values, [0, 0.5, 1]).tolist()
            for output, values in spans.items()
            if np.isfinite(values).any()
        },
        "ranked": ranked,
        "sensitivities": [
            Captioned(titles[output], _indices(each[:MOST_BARS], result.outputs[output]))
            for output, each in ranked.items()
        ],
        "responses": _responses(outcome, {name: labels[name] for name in names}, titles),
        "listed_trials": best_first[:MOST_RUNS_LISTED],
        "listed_parameters": names[:MOST_COLUMNS],
        "listed_outputs": list(titles)[:3],
        "trials_csv": csv_address(trial_table(trials)),
    }


def _titles(result: SweepResult) -> dict[str, str]:
    """The outputs that a report shows. The others are in its file of runs."""
    titles = {"nse": "NSE"} | {
        f"{gauge.id}.{name}": f"{name.capitalize()} at {gauge.id}"
        for gauge in result.gauges
        for name in ("peak", "volume")
    }
    return dict([each for each in titles.items() if each[0] in result.outputs][:MOST_OUTPUTS])


def _labels(result: SweepResult) -> dict[str, str]:
    """Each parameter's id with its unit."""
    is_us, labels = any(event.rain_unit == "in" for event in result.events), {}
    for each in result.spec.parameters:
        quantity = CATALOGUE[each.name].units
        unit = "model's flow unit" if quantity is FLOW else quantity.us if is_us else quantity.si
        labels[str(each.id)] = words.with_unit(str(each.id), "factor" if each.mode == "scale" else unit)
    return labels


def _strength(found: Sensitivity) -> float:
    return float(np.nan_to_num(found.indices[RANKED_BY[found.method]] or 0))


def _column(values: Sequence[Any]) -> Floats:
    return np.array(values, float)


def _indices(found: Sequence[Sensitivity], unit: str | None) -> Figure:
    def index(name: str) -> Floats:
        return _column([each.indices.get(name) for each in found])

    names, method = [each.parameter for each in found], found[0].method
    if method == "sobol":
        sets = [("Total", index("total"), index("total_conf")), ("Alone", index("first"), index("first_conf"))]
        return bars(names, sets, "Share of the variance")
    if method == "morris":
        return bars(names, [("μ*", index("mu_star"), index("mu_star_conf"))], words.with_unit("Mean effect μ*", unit))
    return bars(names, [("Swing", index("swing"), None)], words.with_unit("Swing over the range", unit))


def _responses(outcome: Outcome[SweepResult], labels: dict[str, str], titles: dict[str, str]) -> list[Figure]:
    result, figures = outcome.result, []
    is_cross = result.spec.design == "cross"
    for name, x_title in list(labels.items())[:MOST_RESPONSES]:
        trials = on_arm(outcome.trials, name) if is_cross else outcome.trials
        x = _column([trial.parameters[name] for trial in trials])
        for output in list(titles)[: min(3, max(1, MOST_RESPONSES // len(labels)))]:
            y, y_title = _column([trial.values.get(output) for trial in trials]), titles[output]
            mark = (result.best or {}).get(name)
            figures.append(response(x, y, x_title, words.with_unit(y_title, result.outputs[output]), is_cross, mark))
    return figures
