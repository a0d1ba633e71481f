"""Twin experiments: made-up observations from a model with hidden parameter values.

    python -m benchmarks.twins OUT_FOLDER MODEL.inp [MODEL.inp ...] [--seed N]

Each model becomes a case folder: model.inp, its side files, observed.csv and spec.json.
"""

import argparse
from pathlib import Path

import numpy as np

from stormfit.files import Upload
from stormfit.simulation.simulator import Simulator
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.engine.run import Output
from stormfit.swmm.model import Model, read_model
from stormfit.work import Host, local_host
from tests.planning.support import planned
from tests.twins.twin import Json, make_twin

MOST_CANDIDATES = 200


def choose_gauges(model: Model, host: Host, seed: int) -> list[Json]:
    """Up to three that drain much, some and little of the land: a flow, a depth, and a tank or pump if there is one."""
    network, document, random = model.network, model.document, np.random.default_rng(seed)

    def lively(element: str, variable: str, *sections: str) -> list[tuple[int, Json]]:
        names = [row.tokens[0] for row in document.rows(*sections)]
        names = [names[at] for at in random.permutation(len(names))[:MOST_CANDIDATES]]
        gauges = [{"column": f"gauge{at}", element: name, "variable": variable} for at, name in enumerate(names)]
        if not gauges:
            return []
        study, _ = planned(model, None, SimulationSpec.model_validate({"gauges": gauges}))
        output: Output = Simulator(study, host.runner).baseline()
        found = [
            (sum(kind == "subcatchment" for kind, _ in network.upstream_of(site.place)), gauge)
            for site, gauge, values in zip(study.sites, gauges, output.values.T, strict=True)
            if values.std() > 0.1 * abs(values.mean()) > 1e-4 and values.mean() > 0
        ]
        return sorted((pair for pair in found if pair[0]), key=lambda pair: -pair[0])

    flows = lively("link", "flow", "CONDUITS") or lively("node", "inflow", "OUTFALLS")
    depths = lively("node", "depth", "JUNCTIONS")
    special = lively("node", "depth", "STORAGE") or lively("link", "flow", "PUMPS", "WEIRS", "ORIFICES") or flows[1:]
    chosen = flows[:1] + [
        min(pairs, key=lambda pair: abs(pair[0] - share * flows[0][0]))
        for pairs, share in ((depths, 0.3), (special, 0.6))
        if pairs
    ]
    return [gauge | {"column": f"{gauge['variable']}-gauge-{at}"} for at, (_, gauge) in enumerate(chosen, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with local_host() as host:
        for number, path in enumerate(arguments.models, arguments.seed):
            model = read_model(
                Upload.from_path(path), [Upload.from_path(each) for each in path.parent.iterdir() if each.is_file()]
            )
            twin = make_twin(model, choose_gauges(model, host, number), host, number)
            twin.save(folder := arguments.out / (path.parent.name if path.stem == "model" else path.stem))
            print(folder, len(twin.truth), "parameters", flush=True)


if __name__ == "__main__":
    main()
