"""How long observation files take to read: python benchmarks/readers.py [ROWS]. The files are made up.

Beside each is pandas, told the separator and the date format and checking nothing, where it can read the file so.
"""

import io
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from stormfit.files import Upload
from stormfit.series.options import ReadOptions
from stormfit.series.read import read_dataset

FOR_PANDAS: dict[str, dict[str, str]] = {
    "tidy, ISO dates": {"date_format": "%Y-%m-%dT%H:%M:%S"},
    "semicolons, decimal commas": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
    "quoted, 12-hour clock": {"date_format": "%m/%d/%y %I:%M %p"},
}


def record(rows: int) -> pd.DataFrame:
    flow = np.random.default_rng(0).gamma(2, 20, rows).round(3)
    return pd.DataFrame({"time": pd.date_range("2014-01-01", periods=rows, freq="5min"), "flow": flow})


def files(rows: int) -> Iterator[tuple[str, int, str, ReadOptions]]:
    plain = ReadOptions()
    for count in (6_000, 130_000, rows):
        yield "tidy, ISO dates", count, record(count).to_csv(index=False).replace(" ", "T"), plain
    table = record(rows)
    text = table.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    yield "semicolons, decimal commas", rows, text, plain
    yield "quoted, 12-hour clock", rows, table.to_csv(index=False, quoting=1, date_format="%m/%d/%y %I:%M %p"), plain
    text = table.assign(site=[f"FM{row % 12}" for row in range(rows)]).to_csv(index=False)
    yield "long form, 12 sites", rows, text, plain
    text = table.to_csv(index=False, header=False, date_format="%m/%d/%Y %H:%M").replace(",", " ")
    yield "SWMM time series", rows, text, plain
    local = table.time.dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.tz_localize(None)
    yield "daylight saving", rows, table.assign(time=local).to_csv(index=False), ReadOptions(time_zone="Europe/London")


def with_pandas(data: bytes, date_format: str, sep: str = ",", decimal: str = ".") -> object:
    return pd.to_datetime(pd.read_csv(io.BytesIO(data), sep=sep, decimal=decimal)["time"], format=date_format)


def milliseconds(read: Callable[[], object]) -> str:
    return f"{1000 * min(timeit.repeat(read, timer=time.process_time, number=1, repeat=3)):.1f}"


def main(rows: int) -> None:
    print(f"{'File':<28}{'Rows':>11}{'Stormfit':>10}{'pandas':>10}   (CPU ms, best of 3)")
    for name, count, text, options in files(rows):
        upload = Upload(text.encode(), "observed.csv")
        assert sum(len(column.times) for column in read_dataset([upload], options).columns) == count
        ours = milliseconds(partial(read_dataset, [upload], options))
        theirs = milliseconds(partial(with_pandas, upload.data, **FOR_PANDAS[name])) if name in FOR_PANDAS else "-"
        print(f"{name:<28}{count:>11,}{ours:>10}{theirs:>10}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
