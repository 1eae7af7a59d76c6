"""Completing a batch of resamples, each from imputation models fitted to its own rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.missing.augmentation import steps
from clinmodels.missing.centres import Centres
from clinmodels.missing.chained import sweeps
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import arrange
from clinmodels.missing.columns import check_imputable as check_imputable
from clinmodels.missing.imputers import Chained, Imputer, MultivariateNormal
from clinmodels.numerics.arrays import Batch, Vector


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
    columns, centre = arrange(variables, values)
    if isinstance(imputer, Chained) and not centre and sum(c.gaps.size > 0 for c in columns) == 1:
        # With one model and nothing to pass on, every sweep draws from the same distribution.
        imputer = replace(imputer, sweeps=1)
    imputed: dict[str, Batch] = {}
    for latest in iterate(imputer, variables, values, counts, imputer.m, rng):
        imputed = latest
    completed = {}
    for name, cells in imputed.items():
        column = np.tile(values[name], (len(cells), 1))
        column[:, np.isnan(values[name])] = cells
        completed[name] = column.reshape(len(counts), imputer.m, -1)
    return completed


def iterate(
    imputer: Imputer,
    variables: Sequence[Variable],
    values: Mapping[str, Vector],
    counts: Batch,
    m: int,
    rng: np.random.Generator,
) -> Iterator[dict[str, Batch]]:
    """After each round, the (members × m, gaps) values of every column imputed so far."""
    columns, centre = arrange(variables, values, isinstance(imputer, MultivariateNormal))
    targets = [column for column in columns if column.gaps.size]
    if not targets:
        return
    chains = Chains(columns, np.asarray(counts, float), m)
    centres = Centres(centre) if centre else None
    if isinstance(imputer, Chained):
        rounds = sweeps(imputer, chains, targets, centres, rng)
    else:
        rounds = steps(imputer, chains, centres, rng)
    for _ in rounds:
        yield dict(chains.imputed)
