"""Made-up patients, whose risks tell whether an equation is still the one that was saved.

Saved files hold these sums, so what they are must never change.
"""

import numpy as np

from clinmodels.data.expressions import Values
from clinmodels.numerics.arrays import Vector
from clinmodels.risk.equation import Equation
from clinmodels.risk.models.record import Record
from clinmodels.risk.responses import Unread, event_of

_PATIENTS = 2000


def fingerprint(equation: Equation, record: Record) -> Vector:
    """Weighted sums of the probes' linear predictors, and of the numbers that those don't use."""
    effects, hazard, response = equation.effects, equation.hazard, equation.response
    horizon = equation.settle_horizon(None)
    with np.errstate(all="ignore"):
        linear = equation.predictions(
            _patients(equation), np.full(_PATIENTS, -1), "average", horizon
        ).linear
        parts = [linear, equation.coefficients, record.coefficients, record.covariance]
        if not isinstance(response, Unread):
            parts.append(event_of(response).codes)
        if effects is not None:
            parts += [effects.effects, effects.errors, effects.sd]
        if hazard is not None:
            parts += [hazard.horizon, hazard.times, hazard.multiples]
        return np.array([_weighted_sum(np.asarray(part, float).ravel()) for part in parts])


def _patients(equation: Equation) -> Values:
    values = {}
    for place, variable in enumerate(equation.terms.variables):
        shares = np.arange(1, _PATIENTS + 1) * np.sqrt(place + 0.55) % 1
        if variable.levels:
            values[variable.name] = np.array(variable.codes)[
                (shares * len(variable.codes)).astype(int)
            ]
        else:
            low, high = variable.limits or (0.0, 200.0)
            values[variable.name] = low + shares * (high - low)
    return values


def _weighted_sum(values: Vector) -> float:
    """Of positive terms, so that nothing cancels, and in which a change of sign shows."""
    sizes = np.where(np.isfinite(values), np.log1p(np.abs(values)) * (1 + (values > 0)), 0)
    return float(sizes @ np.linspace(1, 2, len(values)))
