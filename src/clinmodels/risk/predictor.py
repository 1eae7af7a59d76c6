"""What turns the rows of any table into risks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.clusters import known_centres
from clinmodels.data.expressions import Values
from clinmodels.data.tables import has_column
from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.errors import OptionError, check_choice, option
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Indices
from clinmodels.risk.centres import KINDS
from clinmodels.risk.responses import Response, Unread


@dataclass(frozen=True)
class Predictor(ABC):
    response: Response | Unread
    terms: Terms
    centres: Variable | None  # its levels are the centres of the development data

    @abstractmethod
    def predictions(
        self, values: Values, centre_of: Indices, kind: str, horizon: float | None
    ) -> Predictions:
        """(imputed sets, n), with the risks. They are NaN where a predictor is missing."""

    @property
    def has_centre_effects(self) -> bool:
        return False

    def settle_horizon(self, horizon: float | None) -> float | None:
        """The one given, or the model's own. Only a Cox model has one."""
        if horizon is not None:
            raise OptionError(f"{option('horizon', '--horizon')} is for Cox models only.")
        return None

    def values_in(self, data: pd.DataFrame) -> Values:
        return self.terms.values_in(data)

    def centres_in(self, data: pd.DataFrame, kind: str | None) -> Indices:
        """Each row's centre for a conditional prediction, or -1 for the average one."""
        unknown = np.full(len(data), -1)
        if kind is not None:
            check_choice(option("kind", "--kind"), kind, KINDS)
            if not self.has_centre_effects:
                raise OptionError(
                    f"{option('kind', '--kind')} is for models with an intercept for each centre."
                )
        if self.centres is None or not self.has_centre_effects or kind in ("average", "marginal"):
            return unknown
        if kind is None and not has_column(data, self.centres.name):
            return unknown
        return known_centres(self.centres, data)


def kinds_given(centre_of: Indices, kind: str | None) -> pd.Categorical:
    """The kind of prediction that each row gets."""
    other = KINDS.index("marginal" if kind == "marginal" else "average")
    return pd.Categorical.from_codes(np.where(centre_of < 0, other, 0), KINDS)
