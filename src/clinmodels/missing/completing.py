"""Completing a batch of resamples, each from imputation models fitted to its own rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.missing.augmentation import run_steps
from clinmodels.missing.chained import run_sweeps
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column, arrange
from clinmodels.missing.imputers import Chained, Imputer, MultivariateNormal
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.segments import Centres
from clinmodels.resampling.runner import split_batches

_BATCH_CELLS, _MOST_CELLS = 1_000_000, 16_000_000
_FEW_CHAINS = 5


def complete(
    imputer: Imputer,
    variables: Sequence[Variable],
    values: Mapping[str, Vector],
    counts: Batch,
    rng: np.random.Generator,
) -> dict[str, Batch]:
    """(members, m, n) for each column that has gaps. Call `check_imputable` once beforehand.

    `counts` is (members, n). A member's models and donors come from its rows with a positive
    count, as if each were repeated that often. The other rows are imputed and influence nothing.
    """
    columns, centre = arrange(variables, values, isinstance(imputer, MultivariateNormal))
    targets = [column for column in columns if column.gaps.size]
    if not targets:
        return {}
    if isinstance(imputer, Chained) and not centre and len(targets) == 1:
        # With one model and nothing to pass on, every sweep draws from the same distribution.
        imputer = replace(imputer, sweeps=1)
    completed = {c.name: np.tile(c.values, (len(counts), imputer.m, 1)) for c in targets}
    most = chains_at_once(columns)
    for members in split_batches(len(counts), most // imputer.m, even=False):
        for sets in split_batches(imputer.m, most, even=False):
            chains = run_chains(imputer, columns, centre, counts[members], len(sets), rng)
            for column in targets:
                cells = chains.imputed[column.name].reshape(len(members), len(sets), -1)
                own = completed[column.name][members.start : members.stop, sets.start : sets.stop]
                own[..., column.gaps] = cells
    return completed


def chains_at_once(columns: Sequence[Column]) -> int:
    """As many as fit in the cache; or a few, to share their starts, if they fit in memory."""
    cells = len(columns[0].values) * (1 + sum(column.width for column in columns))
    return max(_BATCH_CELLS // cells, min(_FEW_CHAINS, _MOST_CELLS // cells), 1)


def run_chains(
    imputer: Imputer,
    columns: Sequence[Column],
    centre: Column | None,
    counts: Batch,
    m: int,
    rng: np.random.Generator,
) -> Chains:
    """`m` chains for each member, at their ends."""
    chains = Chains(columns, np.asarray(counts, float), m)
    centres = Centres(centre.level_of(centre.values), centre.levels) if centre else None
    if isinstance(imputer, Chained):
        run_sweeps(imputer, chains, [c for c in columns if c.gaps.size], centres, rng)
    else:
        run_steps(imputer, chains, centres, rng)
    return chains
