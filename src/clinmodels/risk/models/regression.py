"""A logistic or Cox model as users hold it: an equation and, if it was fitted here, its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Document, Plot, Section
from clinmodels.document.files import PathLike
from clinmodels.document.result import view
from clinmodels.errors import OptionError, check_flags
from clinmodels.resampling.runner import one_blas_thread
from clinmodels.risk.engine.checks import check_candidates, check_final
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.equation import Equation
from clinmodels.risk.inference import coefficients, deviance, ratios
from clinmodels.risk.inference.hazards import hazards_table
from clinmodels.risk.models import describing
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.models.record import Record
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.sample import Sample

if TYPE_CHECKING:
    from clinmodels.risk.models.summary import ModelSummary


@dataclass(frozen=True, repr=False, eq=False)
class RegressionModel(RiskModel):
    _predictor: Equation
    _source: Regression | Record
    _data: pd.DataFrame | None = None

    @classmethod
    def of(cls, regression: Regression, data: pd.DataFrame) -> "RegressionModel":
        with one_blas_thread():  # the others would go on spinning, beside a validation's workers
            check_candidates(regression)
            check_final(regression)
        # pandas copies on write, so this copy is private without costing memory.
        return cls(coefficients.equation_of(regression), regression, data.copy(deep=False))

    @property
    def recipe(self) -> Recipe:
        return self._source.recipe

    @property
    def n(self) -> int | None:
        """The number of rows used; None for a published model."""
        return self._source.n if isinstance(self._source, Record) else len(self._source.sample)

    @view
    def log_likelihood(self) -> float | None:
        """Of the final equation, without any penalty; with imputation, the mean over the sets."""
        source = self._source
        return (
            source.log_likelihood if isinstance(source, Record) else deviance.log_likelihood(source)
        )

    @view
    def coefficients(self) -> pd.DataFrame:
        """A row for each column: `estimate`, `se`, `z`, `p`, and the `ratio` with its limits."""
        source = self._source
        return (
            source.coefficients if isinstance(source, Record) else coefficients.final_table(source)
        )

    @view
    def covariance(self) -> pd.DataFrame | None:
        """Of the coefficients that have standard errors."""
        source = self._source
        return source.covariance if isinstance(source, Record) else coefficients.covariance(source)

    @view
    def full_coefficients(self) -> pd.DataFrame:
        """The coefficients of the model with all candidates, before selection and shrinkage."""
        return coefficients.full_table(self._tested("full_coefficients"))

    @view
    def steps(self) -> pd.DataFrame:
        """The path of selection: `action` ("screen", "drop" or "add"), `term` and `p`."""
        regression = self._rows("steps")[0]
        rows = [
            (step.action, regression.units.names[unit], p)
            for step in regression.fits.steps
            for unit, p in zip(step.units, step.p, strict=True)
        ]
        return pd.DataFrame(rows, columns=["action", "term", "p"])

    @view
    def fit(self) -> pd.Series:
        """`log_likelihood`, `null_deviance`, `deviance`, `aic`, `bic`, `lr_chi2`, `df` and `p`."""
        return deviance.fit_summary(self._rows("fit")[0])

    @view
    def heuristic_shrinkage(self) -> float:
        """(LR chi-square - df) / LR chi-square of the model with all candidates; at least 0."""
        return deviance.heuristic_shrinkage(self._rows("heuristic_shrinkage")[0])

    @property
    def shrinkage(self) -> float | None:
        """The factor that the recipe's `shrink` applied."""
        factor = self._rows("shrinkage")[0].fits.factor
        return None if factor is None else float(factor[0])

    @property
    def strength(self) -> float | None:
        """Of a ridge or lasso penalty: glmnet's lambda."""
        strength = self._rows("strength")[0].fits.strength
        return None if strength is None else float(strength[0])

    def anova(self, kind: str = "terms", *, test: str = "lr") -> pd.DataFrame:
        """The test of each term: `df`, `chi2` and `p`.

        By default each is dropped from the final model in turn (R's drop1); "sequential" adds them
        in order (R's anova). `test` is "lr" or "wald".

        >>> cm.logistic("low ~ age + lwt + race", cm.example("lbw")).anova("sequential")
        """
        return deviance.anova(self._tested("anova"), kind, test)

    def ratios(
        self, per: Mapping[str, Any] | None = None, *, adjusted: bool = True
    ) -> pd.DataFrame:
        """Odds or hazard ratios as a reader wants them, each with a `sentence`.

        A curved effect is read from the lower to the upper quartile. `per` gives a predictor an
        increment, or two values to compare. Unless `adjusted`, each candidate is fitted alone.

        >>> model = cm.logistic("low ~ rcs(age, 3) + lwt + race", cm.example("lbw"))
        >>> table = model.ratios({"lwt": 10, "age": (20, 30)})
        """
        check_flags(adjusted=adjusted)
        if not isinstance(per, Mapping | None):
            raise OptionError('per gives each predictor its increment, as in {"lwt": 10}.')
        return ratios.ratio_table(self._rows("ratios")[0], per or {}, adjusted)

    def summary(self, per: Mapping[str, Any] | None = None) -> "ModelSummary":
        """The model with its deviance tables, its unadjusted ratios, and each ratio in words.

        >>> cm.logistic("low ~ age + lwt + race", cm.example("lbw")).summary({"lwt": 10})
        """
        from clinmodels.risk.models.summary import ModelSummary

        return ModelSummary(self, self.ratios(per), self.ratios(per, adjusted=False))

    @view
    def proportional_hazards(self) -> pd.DataFrame:
        """For a Cox model, the test of each term and of all (R's cox.zph): `chi2`, `df`, `p`."""
        if self._predictor.hazard is None:
            raise OptionError("Only a Cox model assumes proportional hazards.")
        return hazards_table(self._tested("proportional_hazards"))

    @property
    def horizon(self) -> float | None:
        return self._predictor.settle_horizon(None)

    @property
    def baseline_survival(self) -> float | None:
        """For a Cox model, the survival at the horizon where every column is 0."""
        equation = self._predictor
        return (
            None
            if equation.hazard is None
            else float(np.exp(-np.exp(min(equation.coefficients[0], 50))))
        )

    @property
    def cluster_sd(self) -> float | None:
        """The SD of random intercepts."""
        effects = self._predictor.effects
        return None if effects is None or effects.sd is None else float(effects.sd[0])

    @property
    def icc(self) -> float | None:
        """The share of the latent variance that lies between centres."""
        sd = self.cluster_sd
        return None if sd is None else sd**2 / (sd**2 + np.pi**2 / 3)

    @view
    def cluster_effects(self) -> pd.DataFrame | None:
        """Each centre's intercept less the average one: `estimate`, `se`, `lower`, `upper`."""
        effects, centres = self._predictor.effects, self._predictor.centres
        return effects.table(centres) if effects and centres else None

    def save(self, path: PathLike, *, horizons: Iterable[float] = ()) -> None:
        from clinmodels.risk.saved import save_model

        save_model(self, path, horizons)

    @property
    def _name(self) -> str:
        return f"{self._predictor.family} model"

    def _rows(self, needed_by: str) -> tuple[Regression, pd.DataFrame]:
        if isinstance(self._source, Record) or self._data is None:
            raise OptionError(
                f"{needed_by} needs the rows that the model was developed on, and a saved, "
                "published or recalibrated model is only an equation. It can predict, and be "
                "evaluated on data."
            )
        return self._source, self._data

    @property
    def _size(self) -> tuple[int | None, int | None]:
        source = self._source
        return (source.n, source.events) if isinstance(source, Record) else super()._size

    def _tested(self, needed_by: str) -> Regression:
        regression = self._rows(needed_by)[0]
        if regression.fits.strength is not None:
            raise OptionError(f"{needed_by} rests on tests, which ridge and lasso fits don't have.")
        return regression

    def _redeveloped(
        self, recipe: Recipe, sample: Sample, data: pd.DataFrame, seed: int
    ) -> "RegressionModel":
        return self.of(
            replace(self._rows("This")[0], recipe=recipe, sample=sample, seed=seed), data
        )

    def _record(self) -> Record:
        if isinstance(self._source, Record):
            return self._source
        known = (self.coefficients, self.covariance, *self._size, self.log_likelihood)
        return Record("developed", self.recipe, *known, (describing.interval_note(self._source),))

    def _sections(self) -> list[Section]:
        return describing.model_sections(self)

    def _describe(self) -> Document:
        title = f"{self._name[0].upper()}{self._name[1:]} for {self._predictor.response.name}"
        sections = [*self._sections(), *describing.fit_sections(self)]
        return Document(self._predictor.family.lower(), title, sections)

    def _report(self) -> Document:
        if isinstance(self._source, Record):
            return describing.with_equation(self, super()._report())
        return self.summary()._report()

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.risk.models.figures import model_plots

        return model_plots(self)
