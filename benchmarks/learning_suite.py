"""Accuracy of the learned models on many records, mostly short, beside untuned scikit-learn models.

    python -m benchmarks.learning_suite development --records FOLDER --roofs FOLDER
    python -m benchmarks.learning_suite unseen --method svr

Without the folders, only the made-up records are used. `--records` is the folder of benchmarks/learning.py, and only
its training periods are read. `--roofs` holds the calibration cases seattle_roof and neubrandenburg_roof.
Work on a method with the `development` part, and keep the `unseen` part for the end.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from benchmarks.learning import DAILY, SEWER
from benchmarks.learning_made_up import made_up_record
from stormfit.learning.spec import TrainingSpec
from stormfit.learning.train import train
from stormfit.series.dataset import Column, Dataset
from stormfit.work import local_host

MADE_UP = {"development": range(36), "unseen": range(1000, 1024)}
# The first day of training, the first of the test, and the day after the last.
DECADE = ("1999-01-01", "2009-01-01", "2013-01-01")
WINDOWS = {
    "development": {
        "sanitary_sewer_15min": [("2008-02-16", f"2008-03-{day}", "2008-03-28") for day in (14, 18)],
        "odet_rain": [("1999-01-01", "2000-01-01", "2002-01-01"), ("2002-09-01", "2003-05-01", "2005-01-01"), DECADE],
        "ubaye_snow": [("1999-01-01", "2001-01-01", "2003-01-01"), ("2002-09-01", "2003-10-01", "2006-01-01"), DECADE],
        "seattle_roof": [("2009-01-06", "2009-02-27", "2009-04-01")],
        "neubrandenburg_roof": [("2014-09-12", "2014-12-21", "2015-02-15"), ("2015-03-01", "2015-05-01", "2015-07-01")],
    },
    "unseen": {
        "sanitary_sewer_15min": [("2008-02-26", "2008-03-17", "2008-03-28")],
        "odet_rain": [("2005-01-01", "2006-07-01", "2009-01-01"), ("2009-01-01", "2010-01-01", "2013-01-01")],
        "ubaye_snow": [("2006-01-01", "2007-07-01", "2009-09-01"), ("2008-09-01", "2010-10-01", "2013-01-01")],
        "seattle_roof": [("2009-02-05", "2009-03-13", "2009-04-01")],
        "neubrandenburg_roof": [("2015-08-01", "2015-10-25", "2015-12-07")],
    },
}  # fmt: skip
REFERENCES = {
    "ridge": Ridge,
    "SVR": lambda: SVR(C=2, epsilon=0.01),
    "MLP": lambda: MLPRegressor(random_state=0, early_stopping=True),
    "trees": lambda: HistGradientBoostingRegressor(random_state=0),
}
REFERENCE_LAGS = 4


@dataclass(frozen=True)
class LearningCase:
    kind: str
    table: pd.DataFrame
    """`flow`, `rain` and perhaps `temp`, at even steps."""
    test_from: pd.Timestamp
    lead: int
    """0 for a simulation."""

    @property
    def dataset(self) -> Dataset:
        times = self.table.index.to_numpy("datetime64[s]")
        return Dataset(tuple(Column(name, times, each.to_numpy(float), None) for name, each in self.table.items()))

    def spec(self, method: str) -> TrainingSpec:
        mode = {"mode": "forecast", "lead_steps": self.lead} if self.lead else {}
        inputs, test_from = list(self.table.columns[2:]), self.test_from.to_pydatetime()
        return TrainingSpec(flow="flow", rain=["rain"], inputs=inputs, method=method, test_from=test_from, **mode)


def _gauged(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, index_col="time", parse_dates=True, date_format="ISO8601")
    names = {"flow_m3s": "flow", "precip_mm": "rain", "temp_c": "temp"}
    end = (DAILY if "temp_c" in table else SEWER)["test_from"]
    return table[table.index < end].filter(names).rename(columns=names)


def _roof(folder: Path) -> pd.DataFrame:
    """At 30 minutes. The rain is in a side file of the model, or else in its last section."""
    flow = pd.read_csv(folder / "observed.csv", index_col="time", parse_dates=True, date_format="ISO8601").iloc[:, 0]
    path = next(folder.glob("obs_rain*"), folder / "model.inp")
    lines = path.read_text("cp1252").rpartition("[TIMESERIES]")[2].partition("[")[0].splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith(";")]
    form = "%m/%d/%Y %H:%M" if path.suffix == ".inp" else "%Y %m %d %H %M"
    times = pd.to_datetime([" ".join(row[1:-1]) for row in rows], format=form)
    rain = pd.Series([float(row[-1]) for row in rows], times).resample("30min").sum()
    return pd.DataFrame({"flow": flow.resample("30min").mean(), "rain": rain}).fillna({"rain": 0})


def cases(part: str, records: Path | None, roofs: Path | None) -> Iterator[LearningCase]:
    """Every record is simulated. The measured ones and every fifth made-up one are also forecast."""
    for number in MADE_UP[part]:
        kind, dataset, test_from = made_up_record(number)
        table = pd.DataFrame({each.name: pd.Series(each.values, each.times) for each in dataset.columns})
        for lead in (0,) if number % 5 else (0, 2):
            yield LearningCase(f"made-up {kind}", table, pd.Timestamp(test_from), lead)
    for name, windows in WINDOWS[part].items():
        if folder := roofs if name.endswith("roof") else records:
            table = _roof(folder / name) if name.endswith("roof") else _gauged(folder / f"{name}.csv")
            for start, test_from, end in windows:
                window = table[(table.index >= start) & (table.index < end)]
                for lead in (0, 1 if "temp" in table else 2):
                    yield LearningCase(name, window, pd.Timestamp(test_from), lead)


def reference_scores(case: LearningCase) -> dict[str, float]:
    """Test NSE. A forecast's inputs are a few lags; a simulation's are running means and the time of day or year."""
    table, times = case.table, case.table.index
    daily = times[1] - times[0] == pd.Timedelta(days=1)
    if case.lead:
        columns = [table.shift(case.lead + lag) for lag in range(REFERENCE_LAGS)]
    else:
        weather = table.drop(columns="flow")
        turn = 2 * np.pi * np.asarray(times.day_of_year / 365.25 if daily else (times.hour + times.minute / 60) / 24)
        half_lives = (1, 2, 4, 8, 16, 32, 64) if daily else (1, 2, 4, 8, 16, 32, 64, 128, 256)
        columns = [weather, *(weather.ewm(halflife=each, adjust=False).mean() for each in half_lives)]
        columns += [pd.Series(wave(turn), times) for wave in (np.sin, np.cos)]
    values = pd.concat([table.flow, *columns], axis=1).dropna()
    tested, training = values.index >= case.test_from, values[values.index < case.test_from]
    scaled = ((values - training.mean()) / training.std()).to_numpy()
    flow, inputs, no_flow = scaled[:, 0], scaled[:, 1:], -training.iloc[:, 0].mean() / training.iloc[:, 0].std()
    scores = {}
    for name, make in REFERENCES.items():
        with warnings.catch_warnings(action="ignore"):
            predicted = make().fit(inputs[~tested], flow[~tested]).predict(inputs[tested])
        scores[name] = 1 - np.mean((np.maximum(predicted, no_flow) - flow[tested]) ** 2) / flow[tested].var()
    return scores


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Unexplained variance over ridge's, as a geometric mean, and the cases in which it is 1.25 times that or more."""
    left = 1 - scores.assign(best=scores[list(REFERENCES)].max(axis=1))
    ratios = left.div(left["ridge"], axis=0)
    rows = {}
    for mode, part in ratios.groupby(level="mode"):
        for kind, each in [*part.groupby(level="kind"), ("all", part)]:
            worse = (each["Stormfit"] >= 1.25).sum()
            rows[mode, kind] = {"cases": len(each), **np.exp(np.log(each).mean()), "worse": worse}
    return pd.DataFrame.from_dict(rows, orient="index").drop(columns="ridge")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=MADE_UP)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--records", type=Path)
    parser.add_argument("--roofs", type=Path)
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    rows = []
    with local_host(arguments.processes) as host:
        for case in cases(arguments.part, arguments.records, arguments.roofs):
            nse = train(case.dataset, case.spec(arguments.method), host).result.scores.test.nse
            mode, scores = "forecast" if case.lead else "simulation", {"Stormfit": nse, **reference_scores(case)}
            print(case.kind, mode, *(f"{name} {each:.3f}" for name, each in scores.items()), sep=" | ", flush=True)
            rows.append({"mode": mode, "kind": case.kind, **scores})
    print(summary.__doc__)
    print(summary(pd.DataFrame(rows).set_index(["mode", "kind"])).round(2).to_string())


if __name__ == "__main__":
    main()
