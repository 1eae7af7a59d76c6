"""Developing a model from a table."""

from typing import Any

import pandas as pd

from clinmodels.data.formula import parse_formula
from clinmodels.data.tables import as_table
from clinmodels.errors import FormulaError, OptionError, check_choice, option
from clinmodels.missing.imputers import Imputer
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.inference.contrasts import INTERVAL_NAMES
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.risk.penalties import Firth, Penalty, Tuned
from clinmodels.risk.recipe import INTERCEPTS, Recipe
from clinmodels.risk.responses import learn_response
from clinmodels.risk.sample import Sample, build_sample
from clinmodels.risk.selection import Selection


def logistic(
    formula: str,
    data: Any,
    *,
    event: object = None,
    select: Selection | None = None,
    penalty: Penalty | None = None,
    shrink: str | None = None,
    impute: Imputer | None = None,
    cluster: str | None = None,
    intercepts: str | None = None,
    ratio_intervals: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> RegressionModel:
    """Fit a logistic model that remembers its recipe, so that `validate` can replay it.

    `event` names the outcome's event level, where the coding doesn't tell. The recipe is `select`
    (`Backward` or `Forward`), `penalty` (`Firth`, `Ridge` or `Lasso`), `shrink` ("heuristic" or
    "bootstrap"), `impute` (`Chained` or `MultivariateNormal`), and the centres in the column
    `cluster`, whose `intercepts` are "random" (the default), "fixed" or "common". The
    `ratio_intervals` are "profile" likelihood, or "wald" (the default with random intercepts or
    imputation).

    >>> model = cm.logistic("low ~ age + lwt + race + smoke", cm.example("lbw"))
    """
    if intercepts is None:
        intercepts = "common" if cluster is None else "random"
    recipe = Recipe(formula, select, penalty, shrink, impute, cluster, intercepts)
    intervals = _intervals(recipe, ratio_intervals, profile=intercepts != "random")
    table = as_table(data)
    sample = sample_of(recipe, table, event, survival=False)
    return RegressionModel.of(
        Regression(recipe, sample, settle_seed(seed), n_jobs, intervals), table
    )


def cox(
    formula: str,
    data: Any,
    *,
    horizon: float | None = None,
    event: object = None,
    select: Selection | None = None,
    penalty: Penalty | None = None,
    shrink: str | None = None,
    impute: Imputer | None = None,
    cluster: str | None = None,
    intercepts: str | None = None,
    ratio_intervals: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> RegressionModel:
    """Fit a Cox model that predicts the risk of the event by the `horizon`.

    The horizon is in the units of the time, and by default the median time in the data. The recipe
    is that of `logistic`, but all centres share one baseline hazard. The `ratio_intervals` are
    "wald", or "profile" (the default with Firth's penalty).

    >>> model = cm.cox("Surv(rfstime, status) ~ age + nodes", cm.example("gbsg"), horizon=1826)
    """
    if intercepts is not None:
        check_choice(option("intercepts", "--intercepts"), intercepts, INTERCEPTS)
    if intercepts not in (None, "common"):
        raise OptionError(
            f"A Cox model's centres share one baseline, so it has no {intercepts} intercepts."
        )
    recipe = Recipe(formula, select, penalty, shrink, impute, cluster)
    intervals = _intervals(recipe, ratio_intervals, profile=isinstance(penalty, Firth))
    table = as_table(data)
    sample = sample_of(recipe, table, event, survival=True, horizon=horizon)
    return RegressionModel.of(
        Regression(recipe, sample, settle_seed(seed), n_jobs, intervals), table
    )


def sample_of(
    recipe: Recipe, data: pd.DataFrame, event: object, survival: bool, horizon: float | None = None
) -> Sample:
    formula = parse_formula(recipe.formula, data)
    if survival and formula.time is None:
        raise FormulaError(
            "A Cox model's formula starts with Surv(time, status), as in Surv(years, died) ~ age."
        )
    if not survival and formula.time is not None:
        raise FormulaError(
            "Surv() makes the outcome a time to an event, which needs "
            f"{option('cm.cox()', 'a Cox model')}."
        )
    return build_sample(recipe, formula, data, learn_response(formula, data, event), horizon)


def _intervals(recipe: Recipe, intervals: str | None, profile: bool) -> str:
    if intervals is None:
        return "profile" if profile and recipe.impute is None else "wald"
    check_choice(option("ratio_intervals", "--ratio-intervals"), intervals, INTERVAL_NAMES)
    if isinstance(recipe.penalty, Tuned):
        raise OptionError("Ridge and lasso coefficients have no valid intervals.")
    if intervals == "profile" and recipe.impute is not None:
        raise OptionError(
            "Imputed sets have no one likelihood to profile, so their intervals are Rubin's."
        )
    return intervals
