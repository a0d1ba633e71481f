"""Feeds each model of a folder its own output, and lists those whose values calibration then moves.

    python -m benchmarks.own_output --folder FOLDER [NAME ...]

FOLDER is as for benchmarks.corpus. The gauge is at the model's largest outflow, and every setting is the default.
"""

from collections import Counter

from benchmarks.corpus import folders_asked_for, largest_outflow, probes_of, read_folder, run, shortened
from stormfit.errors import InputError
from stormfit.work import local_host
from tests.twins.own_output import MODES, calibrate_on_own_output

MOST_RUNS = 6
# Of a long record, only so many seconds on either side of its peak are given.
AROUND_THE_PEAK = 15 * 86400


def outcome(model, gauge, output, mode, host):
    """What became of the model, and the evidence."""
    accept, values = [], output.values[:, 0]
    given = abs(output.times - output.times[values.argmax()]) <= AROUND_THE_PEAK
    while True:
        try:
            result = calibrate_on_own_output(
                model, gauge, output.times[given], values[given], mode, host, max_runs=MOST_RUNS, accept=accept
            )
            break
        except InputError as error:
            if "`accept`" not in error.detail:
                return "refused", error.code
            accept.append(error.code)
    evidence = f"1 - fit {1 - result.objective_before:.1e}" + f", accepting {', '.join(accept)}" * bool(accept)
    return ("MOVED" if result.changes else "unmoved"), evidence


def main():
    counts = Counter()
    with local_host(1) as host:
        for folder in folders_asked_for(__doc__):
            model = read_folder(folder)
            whole = run(host, model, probes := probes_of(model))
            column = largest_outflow(model, probes, whole)
            model, probe = shortened(model, whole, column), probes[column]
            output = run(host, model, (probe,))
            for mode in MODES:
                verdict, evidence = outcome(
                    model, {probe.element: probe.name, "variable": probe.variable}, output, mode, host
                )
                counts[mode, verdict] += 1
                print(f"{folder.name}, {mode}: {verdict} ({evidence})", flush=True)
    for (mode, verdict), count in sorted(counts.items()):
        print(f"{mode}: {count} {verdict}")


if __name__ == "__main__":
    main()
