"""Whether a result can be trusted: a made-up flow survey with no settings, and intervals against a known truth.

python -m benchmarks.trust [survey] [intervals]
"""

import sys

from stormfit.work import local_host
from tests.twins.networks import MadeUpNetwork
from tests.twins.surveys import calibrated, interval_coverage, survey


def main() -> None:
    wanted = sys.argv[1:] or ["survey", "intervals"]
    with local_host() as host:
        if "survey" in wanted:
            network = MadeUpNetwork(12, 3, days=42, storms=6, sanitary=True, routing_seconds=30)
            result = calibrated(survey(network, host), host)
            passed = sum(gauge.acceptance == "pass" for gauge in result.gauges)
            scores = ", ".join(
                f"{use} NSE {each.before.nse:.3f} to {each.after.nse:.3f}" for use, each in result.scores.items()
            )
            print(f"Survey: {passed} of 12 meters pass; {scores}")
            print(f"It took {result.runs.full} full runs for {len(result.parameters)} parameters.")
        if "intervals" in wanted:
            determined, held, verdicts = interval_coverage(range(40), host)
            print(f"Intervals: {held} of {determined} ({held / determined:.0%}) hold the truth.")
            print(f"Verdicts: {dict(verdicts)}")


if __name__ == "__main__":
    main()
