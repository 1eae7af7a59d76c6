"""Developing a regression model from a table."""

from typing import Any

from clinmodels.data.events import learn_event
from clinmodels.data.formula import parse_formula
from clinmodels.data.tables import as_table
from clinmodels.errors import FormulaError, check_choice, option
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.checks import check_candidates, check_final
from clinmodels.risk.equation import Equation
from clinmodels.risk.family import Logistic
from clinmodels.risk.inference import INTERVAL_NAMES, raw_estimates
from clinmodels.risk.model import RiskModel
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.replay import Regression
from clinmodels.risk.sample import build_sample
from clinmodels.risk.selection import Selection


def logistic(
    formula: str,
    data: Any,
    *,
    event: object = None,
    select: Selection | None = None,
    intervals: str = "profile",
    seed: int | None = None,
) -> RiskModel:
    """Fit a logistic model that remembers its recipe, so that `validate` can replay it.

    `event` names the outcome's event level, where the coding doesn't tell. `select` is
    `Backward(...)` or `Forward(...)`. Odds ratios have "profile" likelihood `intervals`, or "wald".

    >>> model = cm.logistic("low ~ age + lwt + race + smoke", cm.example("lbw"))
    """
    recipe = Recipe(formula, select)
    check_choice(option("intervals", "--intervals"), intervals, INTERVAL_NAMES)
    table = as_table(data)
    parsed = parse_formula(formula, table)
    if len(parsed.outcomes) > 1:
        raise FormulaError("A risk model has one outcome, but the formula names several.")
    sample = build_sample(parsed, table, learn_event(parsed.outcomes[0], table, event))
    regression = Regression(recipe, sample, settle_seed(seed), Logistic(sample.outcome.events))
    check_candidates(regression)
    check_final(regression)
    kept = regression.fits.included[0]
    estimates = raw_estimates(regression, regression.fits.solution, kept)
    equation = Equation(sample.response, sample.terms.only(kept), *estimates)
    return RiskModel(equation, regression, intervals)
