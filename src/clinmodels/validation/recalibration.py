"""Updating a model to a new setting."""

from dataclasses import replace
from typing import Any

import numpy as np

from clinmodels.data.tables import as_table
from clinmodels.errors import FitError, OptionError, check_flags, option
from clinmodels.numerics.arrays import Batch
from clinmodels.numerics.designs import LineDesign
from clinmodels.numerics.newton import REPORTING_TOLERANCE
from clinmodels.numerics.ranks import TIE
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.families import family_of
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.engine.replay import ONLY
from clinmodels.risk.models.record import Record, bare_table
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.validation.evaluating import cohort_for


def recalibrate(
    model: RegressionModel, data: Any, *, slope: bool = True, horizon: float | None = None
) -> RegressionModel:
    """The model with its intercept refitted to the data and, with `slope`, all its coefficients
    multiplied by the calibration slope. A Cox model gets the data's baseline hazard.

    A model with centres keeps their effects if it knows every row's centre. Otherwise it is
    updated for the data's own centres or, if they name none or one, gets a single intercept.

    >>> paper = cm.published("low ~ age + ht", {"Intercept": 0.3, "age": -0.05, "ht": 1.2})
    >>> updated = cm.recalibrate(paper, cm.example("lbw"), slope=False)
    """
    if not isinstance(model, RegressionModel):
        raise OptionError(f"recalibrate needs a logistic or Cox model, not {type(model).__name__}.")
    check_flags(slope=slope)
    table, equation = as_table(data), model._predictor
    cohort = cohort_for(model, table, horizon, None, None)
    centre_of, intercepts = equation.centres_in(table, None)[cohort.rows], "common"
    known = bool((centre_of >= 0).all())
    if equation.effects and not known:
        # The old effects say nothing of new centres, whose spread would pass for a low slope.
        centre_of = np.full_like(centre_of, -1)
        if cohort.clusters and len(cohort.clusters) > 1:
            cohort = cohort_for(model, table, horizon, None, None, need_centre=True)
            centre_of, intercepts = centre_of[: len(cohort)], model.recipe.intercepts
    linear = equation.predictions(cohort.values, centre_of, "conditional", None).linear
    whole, family = Resamples.whole(len(cohort), 0), family_of(cohort, intercepts)
    design, (centre,), (scale,) = LineDesign.standardised(linear, whole.train, TIE)
    fitter = Fitter(family, design, whole, REPORTING_TOLERANCE)
    if slope:
        parameters = _line(fitter)
    else:
        start = [centre * family.has_intercept, scale, *fitter.empty[0, 2:]]
        parameters = fitter.with_new_intercept(np.array([start]))
    factor, baseline = parameters[0, 1] / scale if slope else 1.0, fitter.baseline(parameters)
    shift = baseline.intercept[0] - factor * centre

    coefficients = factor * equation.coefficients
    coefficients[0] += shift
    updated, recipe = replace(equation, response=cohort.response), model.recipe
    if isinstance(family, Cox):
        updated = replace(updated, hazard=family.hazard(design, parameters))
    if equation.effects and known:
        updated = replace(updated, effects=equation.effects.scaled(factor))
    elif equation.effects and baseline.centres and cohort.clusters:
        updated = replace(updated, effects=baseline.centres, centres=cohort.clusters.variable)
    elif equation.effects:
        updated = replace(updated, effects=None, centres=None)
        recipe = replace(recipe, cluster=None, intercepts="common")
    updated = replace(updated, coefficients=coefficients)
    note = (
        f"The linear predictor is now {shift:z.4f} + {factor:.4f} times the original one. Rows "
        f"used: {cohort.account}."
    )
    if equation.effects and not known:
        note += (
            " The centres' intercepts are now those of these data."
            if updated.effects
            else " It has one intercept, for the setting of these data."
        )
    events = int(cohort.outcome.events.sum())
    record = Record(
        "recalibrated", recipe, bare_table(updated), n=len(cohort), events=events, notes=(note,)
    )
    return RegressionModel(updated, record)


def _line(fitter: Fitter) -> Batch:
    fit = fitter.fit(ONLY, np.ones((1, 2), bool))
    if not (fit.converged[0] and fit.free[0, 1] and fit.parameters[0, 1] > 0) or fit.diverged[0]:
        raise FitError(
            "These data give the model no finite, positive calibration slope. Check their coding, "
            f"or refit the intercept alone with {option('slope=False', '--no-slope')}."
        )
    return fit.parameters
