"""Whether a Cox model's hazards are proportional."""

import numpy as np
import pandas as pd

from clinmodels.errors import OptionError
from clinmodels.numerics.proportional_hazards import ProportionalHazards, proportional_hazards
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.moves import units_of
from clinmodels.risk.engine.replay import Regression


def hazards_tests(regression: Regression) -> list[ProportionalHazards]:
    """Of the final terms in their own units, before any shrinkage, in each imputed set."""
    family, fits, sample = regression.family, regression.fits, regression.sample
    assert isinstance(family, Cox)
    units = units_of(sample.terms.only(fits.included[0]))
    if not len(units):
        raise OptionError("The model has no terms whose hazards could be tested.")
    kept = np.append(True, fits.included[0] @ sample.terms.membership)
    scale = np.append(1, sample.scaling.scale)[kept]
    matrices = fits.design.matrix().mT
    own = regression.fitter.unpooled(fits.solution).parameters
    return [
        proportional_hazards(
            columns[kept] * scale[:, None], parameters[kept] / scale, family.risk_sets, units.places
        )
        for columns, parameters in zip(matrices, own, strict=True)
    ]


def hazards_table(regression: Regression) -> pd.DataFrame:
    """Over imputed sets, each row is that of the set with its median p."""
    found = np.array([[test.statistic, test.df, test.p] for test in hazards_tests(regression)])
    middle = found[:, 2].argsort(axis=0)[len(found) // 2]
    names = [*regression.sample.terms.only(regression.fits.included[0]).names, "(all)"]
    return pd.DataFrame(found[middle, :, np.arange(len(names))], names, ["chi2", "df", "p"])
