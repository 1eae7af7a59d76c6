"""What every risk model can do."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from clinmodels.data.tables import as_table
from clinmodels.document.blocks import Section
from clinmodels.document.files import PathLike
from clinmodels.document.result import Result
from clinmodels.errors import OptionError
from clinmodels.risk.fits import Development
from clinmodels.risk.predictor import Predictor, kinds_given
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.sample import Sample


@dataclass(frozen=True, repr=False, eq=False)
class RiskModel(Result):
    _predictor: Predictor

    @property
    @abstractmethod
    def recipe(self) -> Recipe: ...

    @property
    @abstractmethod
    def _name(self) -> str:
        """Such as 'logistic model'."""

    @abstractmethod
    def _rows(self, needed_by: str) -> tuple[Development, pd.DataFrame]:
        """The recipe with its rows, and the table that they came from; or a refusal."""

    @property
    def _size(self) -> tuple[int | None, int | None]:
        """The rows and the events that it was fitted to, where they are known."""
        cohort = self._rows("This")[0].cohort
        return len(cohort), int(cohort.outcome.events.sum())

    @abstractmethod
    def _redeveloped(self, recipe: Recipe, sample: Sample, data: pd.DataFrame, seed: int) -> Self:
        """The same kind of model, from other rows."""

    @abstractmethod
    def _sections(self) -> list[Section]:
        """The rows and the model, as other results show them."""

    @abstractmethod
    def save(self, path: PathLike, *, horizons: Iterable[float] = ()) -> None:
        """Write the equation as JSON, with no patient rows. `cm.load` opens it.

        A saved Cox model predicts at its own horizon, and at any further `horizons` given here.
        A classifier cannot be saved.

        >>> cm.logistic("low ~ age + lwt", cm.example("lbw")).save("model.json")
        """

    @property
    def terms(self) -> list[str]:
        """The names of the terms in the final model."""
        return self._predictor.terms.names

    def predict(
        self, data: Any, *, kind: str | None = None, horizon: float | None = None
    ) -> pd.Series:
        """Each row's risk, on the data's index. It is NaN where a predictor is missing.

        With centres, `kind` is "conditional" (the default), "average" or "marginal". A row from an
        unknown centre has no conditional prediction and gets the average one: `attrs["kinds"]`
        counts the rows of each kind, and `prediction_kinds` lists them. A Cox model gives the risk
        by its own `horizon`, or by the one given.

        >>> risks = cm.logistic("low ~ age + lwt", cm.example("lbw")).predict(cm.example("lbw"))
        """
        table, predictor = as_table(data), self._predictor
        horizon, centre_of = predictor.settle_horizon(horizon), predictor.centres_in(table, kind)
        found = predictor.predictions(
            predictor.values_in(table), centre_of, kind or "conditional", horizon
        )
        assert found.risks is not None
        risks = pd.Series(found.risks[0], table.index, name="risk")
        if predictor.has_centre_effects:
            counts = kinds_given(centre_of, kind).value_counts()
            risks.attrs["kinds"] = {name: int(count) for name, count in counts.items() if count}
        return risks

    def prediction_kinds(self, data: Any, *, kind: str | None = None) -> pd.Series:
        """The kind of prediction that `predict` gives each row, for a model with centres.

        >>> women = cm.example("contraception")
        >>> model = cm.logistic("use ~ age", women.query("district > 1"), cluster="district")
        >>> model.prediction_kinds(women).value_counts()
        """
        table = as_table(data)
        self._predictor.centres_in(table.iloc[:1], "average" if kind is None else kind)
        kinds = kinds_given(self._predictor.centres_in(table, kind), kind)
        return pd.Series(kinds, table.index, name="prediction")


def check_model(model: object, needed_by: str) -> None:
    if not isinstance(model, RiskModel):
        raise OptionError(
            f"{needed_by} needs a risk model, such as cm.logistic() returns, not "
            f"{type(model).__name__}."
        )
