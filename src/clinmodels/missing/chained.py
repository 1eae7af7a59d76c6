"""Chained equations: each column with gaps is drawn in turn, given all the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from clinmodels.missing.categories import Categories
from clinmodels.missing.centres import Centres
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.donors import Donors
from clinmodels.missing.imputers import Chained
from clinmodels.missing.matching import Matching
from clinmodels.numerics.designs import StackedDesign


def sweeps(
    imputer: Chained,
    chains: Chains,
    targets: Sequence[Column],
    centres: Centres | None,
    rng: np.random.Generator,
) -> Iterator[None]:
    """Impute the `targets` in place, pausing after each sweep."""
    models: list[Matching | Categories] = []
    for column in targets:
        donors = Donors(chains, column, rng)
        chains.fill(column, donors.at_random(len(column.gaps), rng))
        if column.codes is None:
            models.append(Matching(chains, column, centres, donors, imputer.donors))
        else:
            models.append(Categories(chains, column, centres))
    gram = StackedDesign(chains.design).gram(chains.weights)
    weights = [chains.weights[:, None, column.gaps] for column in targets]
    for _ in range(imputer.sweeps):
        for model, weight in zip(models, weights, strict=True):
            # The sums of products are kept current from the rows with a gap alone.
            column, place = model.column, chains.places[model.column.name]
            lacking = chains.design.take(column.gaps, axis=2)
            observed = gram - (lacking * weight) @ lacking.mT
            lacking[:, place] = chains.fill(column, model.draw(observed, lacking, rng))
            gram[:, place] = observed[:, place] + (lacking[:, place] * weight) @ lacking.mT
            gram[:, :, place] = gram[:, place].mT
        yield
