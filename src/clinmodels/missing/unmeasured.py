"""Where imputations rest on the model alone, because the data have nothing to say."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.errors import listing, quoted
from clinmodels.missing.columns import arrange
from clinmodels.numerics.arrays import Mask, Vector

_LEAST_ROWS = 5  # a smaller group can easily lack a column by chance


def unmeasured_notes(variables: Sequence[Variable], values: Mapping[str, Vector]) -> list[str]:
    """Sentences on groups that lack a column, columns never seen together, and too few values."""
    gaps = {v.name: np.isnan(values[v.name]) for v in variables}
    notes = _group_notes(variables, values, gaps)
    incomplete = [name for name, lacking in gaps.items() if lacking.any()]
    if apart := [
        pair for pair in combinations(incomplete, 2) if (gaps[pair[0]] | gaps[pair[1]]).all()
    ]:
        pairs = listing([f"both {first} and {second}" for first, second in apart], last="or")
        notes.append(
            f"No row has {pairs}, so the data cannot tell how they are related. Don't study that "
            "relation in the imputed values."
        )
    if few := too_few_values(variables, values):
        notes.append(
            f"There are no more observed values of {listing(few)} than coefficients to predict "
            "them, so those imputations are unreliable. Use fewer columns."
        )
    return notes


def too_few_values(variables: Sequence[Variable], values: Mapping[str, Vector]) -> list[str]:
    """The columns with gaps that have no more values than coefficients to predict them."""
    columns = arrange(variables, values)[0]
    width = 1 + sum(column.width for column in columns)
    return [c.name for c in columns if c.gaps.size and c.seen.size <= width - c.width]


def _group_notes(
    variables: Sequence[Variable], values: Mapping[str, Vector], gaps: Mapping[str, Mask]
) -> list[str]:
    """A sentence for each set of levels of a complete factor that wholly lacks some columns."""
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
