"""[GROUNDWATER] and [AQUIFERS], as a table with a row for each subcatchment that has an aquifer."""

from collections.abc import Collection, Mapping

import numpy as np

from stormfit.calibration.surrogate.compiled.columns import FOOT, Columns, Receiver, Scales, put
from stormfit.calibration.surrogate.compiled.groundwater import AQUIFER, MARGIN
from stormfit.calibration.surrogate.compiled.jit import Records
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, fold
from stormfit.swmm.model import Model
from stormfit.swmm.options import option_is_on


class AquiferTable:
    """`patterns` numbers the monthly patterns, from 1."""

    def __init__(
        self,
        model: Model,
        keys: Collection[str],
        moving: Collection[Cell],
        receiver: Receiver,
        patterns: Mapping[str, int],
    ) -> None:
        document, self._scales = model.document, Scales.of(model)
        in_force = {} if option_is_on(document, "IGNORE_GROUNDWATER") else document.named("GROUNDWATER")
        rows = [row for key, row in in_force.items() if key in keys]
        shared = [document.named("AQUIFERS")[fold(row.tokens[1])] for row in rows]
        self.numbers = {row.key: at for at, row in enumerate(rows)}
        self._shared, self._own = Columns(shared, range(1, 13), moving), Columns(rows, range(3, 14), moving, np.nan)
        self._inverts = np.array([model.network.nodes[fold(row.tokens[2])].number(1) for row in rows])
        self._template = np.zeros(len(rows), AQUIFER)
        self._template["evaporation_pattern"] = [patterns.get(fold(row.token(13)), 0) for row in shared]
        self._template["outlet"] = [receiver(row.tokens[2], row.key) for row in rows]

    def aquifers(self, values: Values) -> Records:
        aquifers = self._template.copy()
        if not len(aquifers):
            return aquifers
        shared, own = self._shared.under(values), self._own.under(values)
        porosity, wilting_point, field_capacity, conductivity, conductivity_slope, tension_slope = shared[:6]
        upper_share, evaporation_depth, seepage = shared[6:9]
        ground, a1, b1, a2, b2, a3, channel_depth = own[:7]
        threshold, bottom, table, moisture = np.where(np.isnan(own[7:]), [self._inverts, *shared[9:]], own[7:])
        length, rate = self._scales.length, self._scales.rate
        put(aquifers, porosity=porosity, wilting_point=wilting_point, field_capacity=field_capacity)
        put(aquifers, conductivity=conductivity * rate, conductivity_slope=conductivity_slope, seepage=seepage * rate)
        put(aquifers, tension_slope=tension_slope * length, evaporation_depth=evaporation_depth * length)
        put(aquifers, upper_share=upper_share, moisture=np.where(moisture < porosity, moisture, porosity - MARGIN))
        put(aquifers, thickness=(ground - bottom) * length, threshold=(threshold - bottom) * length)
        aquifers["table"] = np.minimum((table - bottom) * length, aquifers["thickness"] - MARGIN * FOOT)
        # The coefficients give cubic feet a second for an acre, or cubic metres for a hectare.
        channel, flow = self._inverts + np.maximum(channel_depth, 0), length**3 / self._scales.area
        from_channel = a2 * np.maximum(channel - threshold, 0) ** b2
        put(aquifers, a1=a1 * flow / length**b1, b1=b1, from_channel=from_channel * flow)
        aquifers["a3"] = a3 * flow * (channel - bottom) / length
        return aquifers
