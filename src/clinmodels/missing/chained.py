"""Chained equations: each column with gaps is drawn in turn, given all the others."""

from collections.abc import Sequence

import numpy as np

from clinmodels.missing.categories import Categories
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.imputers import Chained
from clinmodels.missing.numbers import Numbers
from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.segments import Centres


def run_sweeps(
    imputer: Chained,
    chains: Chains,
    targets: Sequence[Column],
    centres: Centres | None,
    rng: np.random.Generator,
) -> None:
    """Impute the `targets` in place.

    In the first sweep, a column joins the predictors only once it has been imputed. Nested gaps
    are then drawn rightly at once. From random starting values, columns that nearly determine each
    other would hold one another there for hundreds of sweeps.
    """
    # Only a second sweep lets the later columns inform the earlier ones.
    count = max(imputer.sweeps, min(len(targets), 2))
    waiting = {}
    models: list[Numbers | Categories] = []
    for column in targets:
        place = chains.places[column.name]
        waiting[column.name] = chains.design[:: chains.m, place].copy()
        chains.design[:, place] = 0.0
        if column.codes is None:
            models.append(Numbers(chains, column, centres, imputer.donors, rng))
        else:
            models.append(Categories(chains, column, centres, count))
    gram = StackedDesign(chains.design).gram(chains.weights)
    weights = [chains.weights[:, None, column.gaps] for column in targets]
    for _ in range(count):
        for model, weight in zip(models, weights, strict=True):
            column, place = model.column, chains.places[model.column.name]
            if column.name in waiting:
                chains.design[:, place] = chains.each(waiting.pop(column.name))
                gram[:, place] = (
                    chains.design[:, place] * chains.weights[:, None]
                ) @ chains.design.mT
                gram[:, :, place] = gram[:, place].mT
            # The sums of products are kept current from the rows with a gap alone.
            lacking = chains.design.take(column.gaps, axis=2)
            observed = gram - (lacking * weight) @ lacking.mT
            lacking[:, place] = chains.fill(column, model.draw(observed, lacking, rng))
            gram[:, place] = observed[:, place] + (lacking[:, place] * weight) @ lacking.mT
            gram[:, :, place] = gram[:, place].mT
