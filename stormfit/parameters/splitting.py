"""Copies of a shared unit hydrograph, so that each zone can have its own response."""

from collections.abc import Sequence
from dataclasses import replace

from stormfit.errors import InputError
from stormfit.parameters.selection import chosen_places, entry_for
from stormfit.parameters.spec import Parameter
from stormfit.study.study import Study
from stormfit.swmm.document import Cell, fold
from stormfit.swmm.network import Place
from stormfit.wording import count


def with_split_hydrographs(study: Study, parameters: Sequence[Parameter]) -> tuple[Study, list[Parameter]]:
    """A node belongs to the smallest selection that holds it, so nested `upstream_of` give one zone per gauge."""
    selections = {at: _selection(study, each) for at, each in enumerate(parameters) if each.split_shared}
    if not selections:
        return study, list(parameters)
    document = study.model.document
    zones = sorted(dict.fromkeys(selections.values()), key=len)
    nodes: dict[str, dict[int, list[int]]] = {}
    for row in document.rows("RDII"):
        zone = next((at for at, places in enumerate(zones) if ("node", row.key) in places), -1)
        nodes.setdefault(fold(row.token(1)), {}).setdefault(zone, []).append(row.line)

    definitions, names = document.grouped("HYDROGRAPHS"), dict[tuple[str, int], str]()
    assumptions = []
    taken, edits, copies = set(definitions), dict[Cell, str](), dict[int, list[list[str]]]()
    for key, by_zone in nodes.items():
        if key not in definitions:
            raise InputError(f"[RDII] uses unit hydrograph {key!r}, which [HYDROGRAPHS] does not have.", "broken_model")
        rows, (keeper, *others) = definitions[key], sorted(by_zone)
        names[key, keeper] = rows[0].tokens[0]
        for zone in others:
            name = f"{rows[0].tokens[0]}_{zone + 1}"
            while fold(name) in taken:
                name += "_"
            taken.add(fold(name))
            names[key, zone] = name
            edits |= {(line, 1): name for line in by_zone[zone]}
            copies.setdefault(rows[-1].line, []).extend([name, *row.tokens[1:]] for row in rows)
        if others:
            assumptions.append(f"Unit hydrograph {rows[0].tokens[0]} was copied for {count(len(others), 'more zone')}.")

    def own(at: int, parameter: Parameter) -> Parameter:
        zone, wanted = zones.index(selections[at]), {fold(name) for name in parameter.elements or ()}
        elements = [
            name for (key, place), name in names.items() if place == zone and (not wanted or wanted & {key, fold(name)})
        ]
        if not elements:
            raise InputError(f"{parameter.name}: no node in its own zone has RDII.", "parameter_not_in_model")
        return parameter.model_copy(update={"elements": elements})

    split = replace(
        study.assuming(*assumptions), model=study.model.with_document(document.edited(edits, insert=copies))
    )
    return split, [own(at, each) if at in selections else each for at, each in enumerate(parameters)]


def _selection(study: Study, parameter: Parameter) -> frozenset[Place]:
    places = chosen_places(study, parameter)
    if entry_for(parameter.name).section != "HYDROGRAPHS" or places is None:
        detail = f"{parameter.name}: `split_shared` is for unit hydrographs chosen by `upstream_of` or `tag`."
        raise InputError(detail, "invalid_parameter")
    return frozenset(places)
