"""Multiple imputation of a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clinmodels.data.tables import as_table
from clinmodels.data.variables import Variable
from clinmodels.errors import DataError, OptionError, option, quoted
from clinmodels.missing.columns import check_imputable, obstacles
from clinmodels.missing.completing import iterate
from clinmodels.missing.imputed import Draws, Imputed
from clinmodels.missing.imputers import Chained, Imputer, check_imputer
from clinmodels.missing.survey import names_in, survey
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.resampling.seeds import settle_seed, stream

_BATCH_CELLS = 800_000


def impute(
    data: Any,
    imputer: Imputer | None = None,
    *,
    columns: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Imputed:
    """Fill a table's gaps several times over, by default 20 times by chained equations.

    The imputation model holds the `columns` and the imputer's auxiliary ones. By default it holds
    every column that it can, less those in `exclude`. Other columns are carried along unchanged,
    and the result names any that keep their gaps.

    >>> imputed = cm.impute(cm.example("airquality"), cm.Chained(m=20), seed=1)
    >>> first = imputed.datasets[0]
    """
    data, seed = as_table(data), settle_seed(seed)
    imputer = Chained() if imputer is None else imputer
    check_imputer(imputer)
    named = names_in(data, () if columns is None else columns) + names_in(data, imputer.auxiliary)
    excluded = names_in(data, exclude)
    if both := [name for name in excluded if name in named]:
        raise OptionError(f"{quoted(both)} cannot be both named for the imputation and excluded.")
    every = [str(name) for name in data.columns]
    wanted = [name for name in every if name in named or (columns is None and name not in excluded)]
    found = survey(data, wanted)
    aside = {**found.aside, **obstacles(found.variables, found.values)}
    for name in filter(aside.__contains__, named):
        raise DataError(f"Cannot impute: column {name!r} {aside[name]}. Leave it out or recode it.")
    variables = [variable for variable in found.variables if variable.name not in aside]
    if not variables:
        raise DataError(
            "No column can enter an imputation model. Name columns of numbers or categories with "
            f"{option('columns=', '--columns')}."
        )
    values = {variable.name: found.values[variable.name] for variable in variables}
    check_imputable(variables, values)
    unfilled = {
        name: int(found.gaps.get(name, data.iloc[:, place].isna()).sum())
        for place, name in enumerate(every)
        if name not in values
    }
    draws = _run_chains(imputer, variables, values, seed, n_jobs)
    return Imputed(imputer, seed, data.copy(), variables, values, draws, aside, unfilled)


def _run_chains(
    imputer: Imputer,
    variables: Sequence[Variable],
    values: Mapping[str, Vector],
    seed: int,
    n_jobs: int | None,
) -> dict[str, Draws]:
    # With the rows in an order of their own values, the table's order changes nothing.
    order = np.lexsort(list(values.values()))
    ordered = {name: column[order] for name, column in values.items()}
    whole = np.ones((1, len(order)))

    def run(chains: range) -> dict[str, Draws]:
        rng = stream(seed, chains.start)
        last: dict[str, Batch] = {}
        means: dict[str, list[Vector]] = {}
        spreads: dict[str, list[Vector]] = {}
        for latest in iterate(imputer, variables, ordered, whole, len(chains), rng):
            for name, cells in latest.items():
                if cells is not last.get(name):
                    mean = cells.sum(axis=1) / cells.shape[1]
                    away = cells - mean[:, None]
                    means.setdefault(name, []).append(mean)
                    spreads.setdefault(name, []).append(
                        np.sqrt(np.vecdot(away, away) / cells.shape[1])
                    )
            last = latest
        return {n: Draws(last[n], np.stack(means[n], 1), np.stack(spreads[n], 1)) for n in last}

    batches = split_batches(imputer.m, _BATCH_CELLS // (len(order) * len(values)))
    parts = list(run_batches(run, batches, n_jobs, "Imputing"))
    draws = {}
    for name in filter(parts[0].__contains__, values):
        cells, means, spreads = map(np.concatenate, zip(*(p[name] for p in parts), strict=True))
        draws[name] = Draws(cells[:, np.argsort(order[np.isnan(ordered[name])])], means, spreads)
    return draws
