"""Faults in a model that the engine runs without complaint, to wrong results."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from stormfit.study.review import Review
from stormfit.study.sites import Site
from stormfit.swmm.catalogue.entries import CATALOGUE
from stormfit.swmm.document import Row, fold
from stormfit.swmm.engine.runfile import NOT_SIMULATED
from stormfit.swmm.hydraulics import FULLY_COVERED, lid_shares
from stormfit.swmm.in_force import infiltration_method
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place, reach
from stormfit.swmm.options import option_is_on
from stormfit.swmm.side_files import base_name, interface_file
from stormfit.wording import listed

ENGINE_LINE_BYTES = 1023
MAX_VOLUME_COLUMN = 5
NETWORK_SECTIONS = ("CONDUITS", "LOSSES", "DWF")
RDII_SECTIONS = ("HYDROGRAPHS", "RDII")


def check_structure(model: Model, sites: Sequence[Site], gauged: Collection[Place], review: Review) -> None:
    """`model` is as it was uploaded, so that line numbers are the user's."""

    def report(code: str, rows: Iterable[Row], message: str) -> None:
        if rows := list(rows):
            reaching = [row for row in rows if ("subcatchment", row.key) in gauged]
            aside = "" if reaching else " It does not reach a gauge."
            review.report(code, message.format(_named(reaching or rows)) + aside, bool(reaching))

    document, covered = model.document, lid_shares(model)
    land = [
        row
        for key, row in model.network.subcatchments.items()
        if row.number(3) > 0 and covered.get(key, 0) < FULLY_COVERED
    ]
    pervious = {row.key: row for row in land if row.number(4) < 100}
    report(
        "missing_row",
        (row for row in land if row.key not in document.named("SUBAREAS")),
        "[SUBAREAS] has no row for {}, so SWMM gives no runoff from it. Add the row.",
    )
    report(
        "missing_row",
        (row for key, row in pervious.items() if key not in document.named("INFILTRATION")),
        "[INFILTRATION] has no row for {}, so SWMM lets nothing soak in there. Add the row.",
    )
    report(
        "section_order",
        (row for own in land if (row := document.named("SUBAREAS").get(own.key)) and row.line < own.line),
        "The [SUBAREAS] row of {} comes before its [SUBCATCHMENTS] row, so SWMM ignores its imperviousness. "
        "Move [SUBAREAS] below [SUBCATCHMENTS].",
    )
    report(
        "modified_horton_volume",
        (row for key, row in document.named("INFILTRATION").items() if key in pervious and _has_volume(model, row)),
        "{} uses Modified Horton with a maximum volume, which in SWMM 5.2.4 nearly stops infiltration. Set the "
        "volume to 0, or use HORTON.",
    )
    _check_clamped(model, review)
    _check_loops(model, sites, review)
    _check_hydrographs(model, gauged, review)
    _check_switches(model, sites, review)
    _check_line_lengths(model, review)


def check_interface_files(model: Model, sections: Mapping[str, str], new_rain: bool, review: Review) -> None:
    """Flows that are read from a file do not respond to parameters or rain. `sections` has each parameter's."""
    for kind in ("RUNOFF", "RDII"):
        if row := interface_file(model.document, kind):
            own = {name: section for name, section in sections.items() if section not in NETWORK_SECTIONS}
            lost = [name for name, section in own.items() if (section in RDII_SECTIONS) == (kind == "RDII")]
            if lost := ["the monitored rain"] * new_rain + lost:
                detail = f"Line {row.line} takes {kind} from {base_name(row.tokens[2])}, so {listed(lost)} would not"
                review.report("interface_file", f"{detail} change those flows. Remove that line.", stops=True)


def _named(rows: Iterable[Row]) -> str:
    return listed(f"{row.tokens[0]} (line {row.line})" for row in rows)


def _has_volume(model: Model, row: Row) -> bool:
    if infiltration_method(model, row) != "MODIFIED_HORTON" or row.has(MAX_VOLUME_COLUMN, "MODIFIED"):
        return False
    return row.number(MAX_VOLUME_COLUMN, 0) > 0


def _check_clamped(model: Model, review: Review) -> None:
    for entry in (CATALOGUE["subcatchment.imperviousness"], CATALOGUE["curve_number.value"]):
        low, high = entry.limits
        if rows := [row for row in entry.rows(model) if not low <= row.number(entry.column) <= high]:
            detail = f"{entry.name} of {_named(rows)} is outside {low:g} to {high:g}. SWMM uses the nearer limit."
            review.report("clamped_value", detail, stops=False)


def _check_loops(model: Model, sites: Sequence[Site], review: Review) -> None:
    network = model.network
    above: dict[Place, list[Place]] = {}
    for key, row in network.subcatchments.items():
        if (outlet := network.receiver(row.token(2))) and outlet[0] == "subcatchment" and row.number(3) > 0:
            above.setdefault(outlet, []).append(("subcatchment", key))
    onto_land = {place for places in above.values() for place in places}
    stranded = onto_land - reach(above, [place for place in above if place not in onto_land]).keys()
    if stranded:
        # Nothing says where this water was meant to go, so any gauge in the network may be short of it.
        stops = any(site.place[0] != "subcatchment" or _gets_its_own_runoff(model, site.place) for site in sites)
        rows = _named(sorted(network.subcatchments[key] for _, key in stranded))
        detail = f"{rows} drains to itself, or in a circle, so its runoff never reaches the network."
        review.report("drains_to_itself", f"{detail} Correct the outlet in [SUBCATCHMENTS].", stops)


def _gets_its_own_runoff(model: Model, land: Place) -> bool:
    """By way of another: what drains straight to itself SWMM reports, and then drops."""
    outlet = model.network.receiver(model.network.subcatchments[land[1]].token(2))
    return outlet != land and outlet in model.network.upstream_of(land)


def _check_hydrographs(model: Model, gauged: Collection[Place], review: Review) -> None:
    document = model.document
    used = {fold(row.token(1)) for key, row in document.named("RDII").items() if ("node", key) in gauged}
    groups = document.grouped("HYDROGRAPHS")
    if bare := [rows[0] for key, rows in groups.items() if key in used and all(len(row.tokens) != 2 for row in rows)]:
        detail = f"Unit hydrograph {_named(bare)} names no rain gauge, so SWMM takes the model's first, or no rain."
        remedy = f"Add a row `{bare[0].tokens[0]} GAUGE` to [HYDROGRAPHS]."
        review.report("hydrograph_without_gauge", f"{detail} {remedy}", stops=True)


def _check_switches(model: Model, sites: Sequence[Site], review: Review) -> None:
    document = model.document
    if option_is_on(document, "IGNORE_RAINFALL") and document.rows("RAINGAGES"):
        detail = (
            "IGNORE_RAINFALL is YES, so there is no runoff or RDII. Set it to NO, unless you want dry weather only."
        )
        review.report("switched_off", detail, stops=not document.rows("DWF", "INFLOWS"))
    if model.options.routing == "NONE" and (ids := [site.id for site in sites if site.place[0] != "subcatchment"]):
        detail = f"Flow routing is off, so nothing reaches gauge {listed(ids)}."
        review.report("switched_off", f"{detail} Set IGNORE_ROUTING to NO, and choose a FLOW_ROUTING.", stops=True)


def _check_line_lengths(model: Model, review: Review) -> None:
    """Our runs have no comments, but the delivered model keeps them."""
    data = model.document.to_readable_bytes()
    starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1, [len(data)]])
    long_lines = np.flatnonzero(np.diff(starts) > ENGINE_LINE_BYTES)
    blocks = model.document.blocks
    owners = np.searchsorted([block.first_line for block in blocks], long_lines + 1, "right") - 1
    misread = []
    for index, owner in zip(long_lines.tolist(), owners.tolist(), strict=True):
        line = data[starts[index] : starts[index + 1]]
        rests = [line[at : at + ENGINE_LINE_BYTES].strip() for at in range(0, len(line), ENGINE_LINE_BYTES)][1:]
        is_read = blocks[owner].section not in NOT_SIMULATED
        if any(rest[:1] == b"[" or (is_read and rest[:1] not in b";") for rest in rests):
            misread.append(str(index + 1))
    if misread:
        detail = (
            f"Line {listed(misread)} is longer than {ENGINE_LINE_BYTES:,} bytes. SWMM reads the rest of such a line as "
            "data, even in a comment, so the calibrated model would not run as it does here. Split the comment."
        )
        review.report("long_comment", detail, stops=True)
