"""Multiple imputation of a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clinmodels.data.tables import as_table
from clinmodels.data.variables import Variable
from clinmodels.errors import DataError, OptionError, option, quoted
from clinmodels.missing.columns import arrange, check_imputable, obstacles
from clinmodels.missing.completing import chains_at_once, run_chains
from clinmodels.missing.imputed import Draws, Imputed
from clinmodels.missing.imputers import Chained, Imputer, MultivariateNormal, check_imputer
from clinmodels.missing.survey import names_in, survey
from clinmodels.numerics.arrays import Vector
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.resampling.seeds import settle_seed, stream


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
    draws = _draw(imputer, variables, values, seed, n_jobs)
    return Imputed(imputer, seed, data.copy(), variables, values, draws, aside, unfilled)


def _draw(
    imputer: Imputer,
    variables: Sequence[Variable],
    values: Mapping[str, Vector],
    seed: int,
    n_jobs: int | None,
) -> dict[str, Draws]:
    # With the rows in an order of their own values, the table's order changes nothing.
    order = np.lexsort(list(values.values()))
    ordered = {name: column[order] for name, column in values.items()}
    columns, centre = arrange(variables, ordered, isinstance(imputer, MultivariateNormal))
    if not any(column.gaps.size for column in columns):
        return {}
    whole = np.ones((1, len(order)))

    def run(batch: range) -> dict[str, Draws]:
        chains = run_chains(imputer, columns, centre, whole, len(batch), stream(seed, batch.start))
        return {
            name: Draws(cells, *np.stack(chains.traces[name], axis=-1))
            for name, cells in chains.imputed.items()
        }

    batches = split_batches(imputer.m, chains_at_once(columns))
    parts = list(run_batches(run, batches, n_jobs, "Imputing"))
    draws = {}
    for name in filter(parts[0].__contains__, values):
        cells, means, spreads = map(np.concatenate, zip(*(p[name] for p in parts), strict=True))
        draws[name] = Draws(cells[:, np.argsort(order[np.isnan(ordered[name])])], means, spreads)
    return draws
