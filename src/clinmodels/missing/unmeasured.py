"""The groups, such as centres, in which a column was never measured."""

from collections.abc import Mapping, Sequence

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.errors import listing, quoted
from clinmodels.numerics.arrays import Vector

_LEAST_ROWS = 5  # a smaller group can easily lack a column by chance


def unmeasured_notes(variables: Sequence[Variable], values: Mapping[str, Vector]) -> list[str]:
    """A sentence for each set of levels of a complete factor that wholly lacks some columns."""
    gaps = {v.name: np.isnan(values[v.name]) for v in variables}
    incomplete = [name for name, lacking in gaps.items() if lacking.any()]
    notes = []
    for factor in (v for v in variables if v.levels and v.name not in incomplete):
        codes, level, sizes = np.unique(
            values[factor.name], return_inverse=True, return_counts=True
        )
        lacking: dict[tuple[float, ...], list[str]] = {}
        for name in incomplete:
            never = (np.bincount(level, gaps[name]) == sizes) & (sizes >= _LEAST_ROWS)
            if never.any():
                lacking.setdefault(tuple(codes[never]), []).append(name)
        notes += [
            f"No row where {factor.name} is {quoted(map(factor.level_of, where), last='or')} has "
            f"{listing(names, last='or')}, so those values are imputed from the other rows."
            for where, names in lacking.items()
        ]
    return notes
