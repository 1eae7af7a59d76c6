"""Updating a model to a new setting."""

from dataclasses import replace
from typing import Any

import numpy as np

from clinmodels.data.tables import as_table
from clinmodels.errors import FitError, OptionError, check_flags, option
from clinmodels.numerics.designs import LineDesign
from clinmodels.numerics.newton import REPORTING_TOLERANCE
from clinmodels.numerics.ranks import TIE
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.families import family_of
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.engine.replay import ONLY
from clinmodels.risk.fits import Use
from clinmodels.risk.models.record import Record, bare_table
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.validation.evaluating import cohort_for, predictions_for


def recalibrate(
    model: RegressionModel, data: Any, *, slope: bool = True, horizon: float | None = None
) -> RegressionModel:
    """The model with its intercept refitted to the data and, with `slope`, all its coefficients
    multiplied by the calibration slope. A Cox model gets the data's baseline hazard.

    >>> paper = cm.published("low ~ age + ht", {"Intercept": 0.3, "age": -0.05, "ht": 1.2})
    >>> updated = cm.recalibrate(paper, cm.example("lbw"), slope=False)
    """
    if not isinstance(model, RegressionModel):
        raise OptionError(f"recalibrate needs a logistic or Cox model, not {type(model).__name__}.")
    check_flags(slope=slope)
    table, equation = as_table(data), model._predictor
    cohort = cohort_for(model, table, horizon, None, None)
    centre_of = equation.centres_in(table, None)[cohort.rows]
    linear = predictions_for(model, cohort, centre_of, Use("conditional"), 0).linear
    whole, family = Resamples.whole(len(cohort), 0), family_of(cohort, "common")
    design, (centre,), (scale,) = LineDesign.standardised(linear, whole.train, TIE)
    fitter = Fitter(family, design, whole, REPORTING_TOLERANCE)
    if slope:
        fit = fitter.fit(ONLY, np.ones((1, 2), bool))
        if (
            not (fit.converged[0] and fit.free[0, 1] and fit.parameters[0, 1] > 0)
            or fit.diverged[0]
        ):
            raise FitError(
                "These data give the model no finite, positive calibration slope. Check their "
                "coding, "
                f"or refit the intercept alone with {option('slope=False', '--intercept-only')}."
            )
        parameters, factor = fit.parameters, fit.parameters[0, 1] / scale
    else:
        parameters, factor = fitter.with_new_intercept(np.array([[centre, scale]])), 1.0
    shift = fitter.baseline(parameters).intercept[0] - factor * centre

    coefficients = factor * equation.coefficients
    coefficients[0] += shift
    hazard = equation.hazard
    if hazard is not None and isinstance(family, Cox):
        coefficients[0] += factor * np.log(hazard.at(family.outcome.horizon))
        hazard = family.hazard(design, parameters)
    effects = equation.effects and equation.effects.scaled(factor)
    updated = replace(
        equation,
        response=cohort.response,
        coefficients=coefficients,
        effects=effects,
        hazard=hazard,
    )
    note = (
        f"The linear predictor is now {shift:z.4f} + {factor:.4f} times the original one. Rows "
        f"used: {cohort.account}."
    )
    events = int(cohort.outcome.events.sum())
    record = Record(
        "recalibrated",
        model.recipe,
        bare_table(updated),
        n=len(cohort),
        events=events,
        notes=(note,),
    )
    return RegressionModel(updated, record)
