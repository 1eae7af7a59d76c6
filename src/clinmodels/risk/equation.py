"""All that a regression model needs to predict. It holds no patient rows."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from clinmodels.data.expressions import Values
from clinmodels.data.follow_up import check_horizon, snapped_to
from clinmodels.document import cells
from clinmodels.errors import OptionError, listing, option
from clinmodels.measures.outcomes import Predictions
from clinmodels.measures.survival_calibration import inverse_cloglog
from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.numerics.logistic import expit
from clinmodels.risk.centres import CentreEffects
from clinmodels.risk.open_levels import with_references_named
from clinmodels.risk.predictor import Predictor


@dataclass(frozen=True)
class Hazard:
    """The cumulative baseline hazard, as a multiple of that at the model's own horizon."""

    horizon: float
    times: Vector
    multiples: Vector
    stepwise: bool  # known at every time up to the last, and not just at these

    def at(self, horizon: float) -> float:
        if self.stepwise:
            check_horizon(self.times, horizon)
            passed = np.count_nonzero(snapped_to(horizon, self.times) <= horizon)
            return float(np.append(0, self.multiples)[passed])
        valid = isinstance(horizon, Real) and math.isfinite(horizon)
        if not (valid and (known := np.isclose(self.times, horizon, rtol=1e-9, atol=0)).any()):
            raise OptionError(
                "This model knows its baseline survival only at "
                f"{listing(map(cells.exact, self.times), 12)}, so {option('horizon', '--horizon')} "
                f"cannot be {horizon!r}."
            )
        return float(self.multiples[known.argmax()])


@dataclass(frozen=True)
class Equation(Predictor):
    """A Cox model's intercept is the log of the cumulative baseline hazard at its horizon."""

    coefficients: Vector  # in the data's own units, the intercept first
    effects: CentreEffects | None = None
    hazard: Hazard | None = None

    @property
    def family(self) -> str:
        return "logistic" if self.hazard is None else "Cox"

    @property
    def names(self) -> list[str]:
        return ["Intercept", *self.terms.column_names]

    @property
    def has_centre_effects(self) -> bool:
        return self.effects is not None

    def settle_horizon(self, horizon: float | None) -> float | None:
        if self.hazard is None:
            return super().settle_horizon(horizon)
        horizon = self.hazard.horizon if horizon is None else horizon
        self.hazard.at(horizon)
        return horizon

    def values_in(self, data: pd.DataFrame) -> Values:
        return self.terms.values_in(with_references_named(self.terms, data))

    def predictions(
        self, values: Values, centre_of: Indices, kind: str, horizon: float | None
    ) -> Predictions:
        linear = np.full((1, len(centre_of)), self.coefficients[0])
        for weight, column in zip(self.coefficients[1:], self.terms.columns(values), strict=True):
            linear = linear + weight * column
        for variable in self.terms.variables:
            linear = np.where(np.isnan(values[variable.name]), np.nan, linear)
        if self.effects is not None:
            linear = self.effects.linear(linear, kind, centre_of)
        if self.hazard is not None and horizon is not None:
            linear += np.log(max(self.hazard.at(horizon), 1e-300))
        return Predictions(linear, self.risks(linear))

    def risks(self, linear: Batch) -> Batch:
        return expit(linear) if self.hazard is None else inverse_cloglog(linear)
