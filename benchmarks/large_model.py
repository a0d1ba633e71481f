"""The time to read and verify made-up models of 50 MB, as an upload does.

python -m benchmarks.large_model
"""

import argparse
import time
from datetime import datetime, timedelta
from itertools import count

from stormfit.files import Upload
from stormfit.swmm.engine.runner import engine_pool
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import read_model

HEAD = """[OPTIONS]
FLOW_UNITS CMS
FLOW_ROUTING DYNWAVE
START_DATE 01/01/2000
END_DATE 01/02/2000
[RAINGAGES]
Rain VOLUME 0:05 1 TIMESERIES Rain
[OUTFALLS]
J0 0 FREE
[TIMESERIES]
"""
ROWS = {
    "SUBCATCHMENTS": "S{0:<16}Rain             J{0:<16}1.25     40       100      1.5      0",
    "SUBAREAS": "S{0:<16}0.013      0.2        1.5        5          25         OUTLET",
    "INFILTRATION": "S{0:<16}75         8          4          7          0",
    "JUNCTIONS": "J{0:<16}{2:<11}3          0          0          0",
    "CONDUITS": "C{0:<16}J{0:<16}J{1:<16}50         0.013      0          0          0          0",
    "XSECTIONS": "C{0:<16}CIRCULAR     1                0          0          0          1",
    "COORDINATES": "J{0:<16}{0:<19.3f}{1:<19.3f}",
}


def rain(rows):
    times = (datetime(2000, 1, 1) + timedelta(minutes=5 * at) for at in count())
    return "".join(f"Rain             {next(times):%m/%d/%Y %H:%M}      {0.2 * (at % 97 < 9)}\n" for at in range(rows))


def network(pipes, corners):
    """A tree of pipes, each with a subcatchment that is drawn with so many corners."""
    rows = ROWS | {"POLYGONS": "\n".join(["S{0:<16}{0:<19.3f}{1:<19.3f}"] * corners)}
    return "".join(
        f"[{section}]\n" + "".join(row.format(at, at // 2, at.bit_length()) + "\n" for at in range(1, pipes + 1))
        for section, row in rows.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    size = parser.parse_args().megabytes * 10**6
    shapes = {
        "a long rain series": lambda: rain(size // 43) + network(10, 4),
        "a city drawn in detail": lambda: rain(100) + network(size // 2200, 30),
        "a network and little else": lambda: rain(100) + network(size // 560, 1),
    }
    with engine_pool(1) as engines:
        verify_model(read_model(Upload((HEAD + rain(9) + network(1, 1)).encode(), "warm.inp")), engines)
        for name, body in shapes.items():
            upload = Upload((HEAD + body()).encode(), "large.inp")
            started, own = time.perf_counter(), time.process_time()
            model = read_model(upload)
            links = model.summary().links
            verify_model(model, engines)
            print(
                f"{name}: {len(upload.data) / 1e6:.0f} MB, {links:,} links, {time.perf_counter() - started:.2f} s, "
                f"of which {time.process_time() - own:.2f} s of CPU outside the engine"
            )


if __name__ == "__main__":
    main()
