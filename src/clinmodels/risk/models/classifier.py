"""A scikit-learn classifier as a risk model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import pandas as pd

from clinmodels.data.tables import as_table
from clinmodels.document.blocks import Document, Fact, Facts, Section
from clinmodels.document.files import PathLike
from clinmodels.errors import FormulaError, OptionError
from clinmodels.missing.imputers import Imputer
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.classifier import Classification, Committee
from clinmodels.risk.developing import sample_of
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.models.describing_data import data_section
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.sample import Sample


@dataclass(frozen=True, repr=False, eq=False)
class ClassifierModel(RiskModel):
    _development: Classification
    _data: pd.DataFrame

    @classmethod
    def of(cls, development: Classification, data: pd.DataFrame) -> "ClassifierModel":
        cohort, (estimators,) = development.cohort, development.fits.estimators
        centres = cohort.clusters.variable if cohort.clusters else None
        committee = Committee(cohort.response, development.sample.terms, centres, estimators)
        return cls(committee, development, data.copy(deep=False))

    @property
    def recipe(self) -> Recipe:
        return self._development.recipe

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._development.sample)

    @property
    def estimators(self) -> list[Any]:
        """The fitted estimator; with imputation, one for each imputed set."""
        return list(self._development.fits.estimators[0])

    def save(self, path: PathLike, *, horizons: Iterable[float] = ()) -> NoReturn:
        raise OptionError("A classifier cannot be saved: it is code, and may hold patients' rows.")

    @property
    def _name(self) -> str:
        return "classifier"

    def _rows(self, needed_by: str) -> tuple[Classification, pd.DataFrame]:
        return self._development, self._data

    def _redeveloped(
        self, recipe: Recipe, sample: Sample, data: pd.DataFrame, seed: int
    ) -> "ClassifierModel":
        return self.of(replace(self._development, recipe=recipe, sample=sample, seed=seed), data)

    def _sections(self) -> list[Section]:
        estimator = " ".join(repr(self._development.estimator).split())
        facts = Facts([Fact("estimator", estimator, "Estimator"), Fact("terms", self.terms)])
        return [data_section(self._development, seeded=True), Section("Model", [facts])]

    def _describe(self) -> Document:
        title = f"Classifier for {self._predictor.response.name}"
        return Document("classifier", title, self._sections())


def classifier(
    formula: str,
    data: Any,
    estimator: Any,
    *,
    event: object = None,
    impute: Imputer | None = None,
    cluster: str | None = None,
    seed: int | None = None,
) -> ClassifierModel:
    """Fit a copy of a scikit-learn classifier or pipeline, which `validate` can then replay.

    It gets the formula's columns as a DataFrame, with dummies for factors. A `random_state` that
    is not set follows the `seed`. `cluster` is no predictor: it tells validation the centres.

    >>> from sklearn.ensemble import RandomForestClassifier
    >>> model = cm.classifier("low ~ age + lwt + race", cm.example("lbw"), RandomForestClassifier())
    """
    if isinstance(estimator, type) or not all(
        hasattr(estimator, n) for n in ("predict_proba", "get_params")
    ):
        raise OptionError(
            "The estimator must be a scikit-learn classifier with predict_proba, such as "
            f"RandomForestClassifier(), not {estimator!r}."
        )
    from sklearn.base import clone

    recipe, table = Recipe(formula, impute=impute, cluster=cluster), as_table(data)
    sample = sample_of(recipe, table, event, survival=False)
    if not len(sample.terms):
        raise FormulaError("A classifier needs at least one predictor.")
    return ClassifierModel.of(
        Classification(recipe, sample, settle_seed(seed), clone(estimator)), table
    )
