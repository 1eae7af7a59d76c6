"""The options that make up a risk model's recipe."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.imputing import Imputing
from clinmodels.cli.selecting import Selecting
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from clinmodels.risk.models.base import RiskModel
    from clinmodels.risk.penalties import Penalty

FormulaText = Annotated[
    str,
    Parameter(
        help='The outcome and the candidates: "died ~ age + sex", or "Surv(years, died) ~ age".'
    ),
]
_TREES, _LEAST_LEAF = 500, 10  # ranger's for a forest of probabilities


@Parameter(name="*", group=Group.create_ordered("The model"))
@dataclass(frozen=True)
class Modelling:
    event: str | None = None
    """The outcome's event level, where its coding doesn't tell."""
    horizon: float | None = None
    """The time by which a Cox model predicts (the median time)."""
    penalty: Literal["firth", "flic", "ridge", "lasso"] | None = None
    """Penalise the fit. flic is Firth's penalty with the intercept refitted."""
    strength: float | None = None
    """Of a ridge or lasso penalty (chosen by cross-validation)."""
    shrink: Literal["heuristic", "bootstrap"] | None = None
    """Multiply the coefficients by a shrinkage factor, and refit the intercept."""
    cluster: str | None = None
    """The column that names each patient's centre."""
    intercepts: Literal["random", "fixed", "common"] | None = None
    """Of the centres (random)."""
    ratio_intervals: Literal["profile", "wald"] | None = None
    """The intervals of odds or hazard ratios."""
    classifier: Literal["forest"] | None = None
    """Fit a random forest in place of a regression."""
    seed: int | None = None
    """The seed of all that is random. Without it, one is drawn and shown."""
    jobs: int | None = None
    """The number of cores to use (all)."""

    def seeded(self) -> "Modelling":
        """With one seed for the model and its validation, so that --seed repeats both."""
        from clinmodels.resampling.seeds import settle_seed

        return replace(self, seed=settle_seed(self.seed))

    def develop(
        self, formula: str, data: "pd.DataFrame", selecting: Selecting, imputing: Imputing
    ) -> "RiskModel":
        common: dict[str, Any] = {
            "event": self.event,
            "impute": imputing.imputer(),
            "cluster": self.cluster,
            "seed": self.seed,
        }
        recipe: dict[str, Any] = {
            "select": selecting.rule(),
            "penalty": self._penalty(),
            "shrink": self.shrink,
            "intercepts": self.intercepts,
            "ratio_intervals": self.ratio_intervals,
        }
        survival = re.match(r"\s*Surv\s*\(", formula)
        if self.horizon is not None and not survival:
            raise OptionError(
                "--horizon is for a Cox model, whose formula starts with Surv(time, status)."
            )
        if self.classifier is not None:
            if survival or any(recipe.values()):
                raise OptionError(
                    "A forest takes a yes-or-no outcome, and no selection, penalty, shrinkage or "
                    "intercepts."
                )
            from sklearn.ensemble import RandomForestClassifier

            return cm.classifier(
                formula,
                data,
                RandomForestClassifier(_TREES, min_samples_leaf=_LEAST_LEAF),
                **common,
            )
        if survival:
            return cm.cox(formula, data, horizon=self.horizon, n_jobs=self.jobs, **common, **recipe)
        return cm.logistic(formula, data, n_jobs=self.jobs, **common, **recipe)

    def _penalty(self) -> "Penalty | None":
        if self.penalty in ("ridge", "lasso"):
            return (cm.Ridge if self.penalty == "ridge" else cm.Lasso)(self.strength)
        if self.strength is not None:
            raise OptionError("--strength is for --penalty ridge or lasso.")
        return None if self.penalty is None else cm.Firth(correct_intercept=self.penalty == "flic")


DEFAULT_MODELLING = Modelling()
