"""Imputing a trait of a centre, such as its size, once for all of that centre's rows.

Drawn row by row, it would differ within the centre, and its effect would be diluted.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.missing.completing import complete
from clinmodels.missing.imputers import Imputer
from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.segments import Centres

_LEAST_REPEATS = 10  # rows that agree with an earlier one of their centre, so that it is no chance
_CENTRES_PER_MEAN = 5


def traits_among(values: Mapping[str, Vector], centres: Centres) -> dict[str, Vector]:
    """The columns that never differ within a centre, with each centre's value or NaN."""
    traits = {}
    for name, column in values.items():
        own, seen = np.full(centres.count, np.nan), ~np.isnan(column)
        own[centres.index[seen]] = column[seen]
        if (centres.spread(own) == column)[seen].all():
            repeats = np.maximum(centres.sums(seen) - 1, 0)
            if repeats.sum() >= _LEAST_REPEATS and np.ptp(own[repeats > 0]) > 0:
                traits[name] = own
    return traits


def complete_traits(
    imputer: Imputer,
    variables: Sequence[Variable],
    values: Mapping[str, Vector],
    outcomes: Mapping[str, Vector],
    centres: Centres,
    counts: Batch,
    rng: np.random.Generator,
) -> dict[str, Batch]:
    """As `complete`, for the traits that have gaps, from a table with a row for each centre.

    It holds the traits, the means of the `outcomes` and, if the centres are enough, the means of
    the other columns.
    """
    traits = traits_among(values, centres)
    targets = [name for name in traits if np.isnan(values[name]).any()]
    if not targets:
        return {}
    others = [
        column
        for variable in variables
        if variable.name not in traits
        for column in _numbers(variable, values[variable.name])
    ]
    fewest = min(np.isfinite(traits[name]).sum() for name in targets)
    room = fewest >= _CENTRES_PER_MEAN * (len(traits) + len(outcomes) + len(others))
    means = {
        f"(mean {place})": ratio(
            centres.sums(np.nan_to_num(column)), centres.sums(~np.isnan(column))
        )
        for place, column in enumerate([*outcomes.values(), *(others if room else ())])
    }
    table = [*(v for v in variables if v.name in traits), *map(Variable, means)]
    copies = np.ceil(centres.sums(counts) / centres.sizes)
    found = complete(imputer, table, traits | means, copies, rng)
    shape = (len(counts), imputer.m, centres.count)
    return {
        name: centres.spread(np.broadcast_to(found.get(name, traits[name]), shape))
        for name in targets
    }


def _numbers(variable: Variable, column: Vector) -> list[Vector]:
    if variable.levels is None:
        return [column]
    return [np.where(np.isnan(column), np.nan, column == code) for code in variable.codes[1:]]
