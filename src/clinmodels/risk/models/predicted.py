"""The risks of a table's rows, with an account of those that need a second look."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.data.expressions import Values
from clinmodels.data.terms import Terms
from clinmodels.document import cells
from clinmodels.document.blocks import Document, Fact, Facts, Plot, Section
from clinmodels.document.result import Result
from clinmodels.errors import listing, plural, quoted
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.open_levels import references_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Predicted(Result):
    risks: pd.DataFrame
    _facts: list[Fact]

    @classmethod
    def of(
        cls, model: RiskModel, data: pd.DataFrame, kind: str | None, horizon: float | None
    ) -> "Predicted":
        predictor, risks = model._predictor, model.predict(data, kind=kind, horizon=horizon)
        table, values = risks.to_frame(), predictor.values_in(data)
        missing = {name: int(np.isnan(column).sum()) for name, column in values.items()}
        when = predictor.settle_horizon(horizon)
        facts = [
            Fact("formula", model.recipe.formula, "Model"),
            Fact("horizon", when, "Horizon" if when else None, cells.exact(when or 0)),
            Fact("n", len(data), "Rows", f"{len(data):,}, of which {risks.count():,} have a risk"),
            Fact("mean_risk", risks.mean(), "Mean risk", cells.fixed(risks.mean())),
            _counts("missing", missing, "No risk, for lack of"),
            *coding_facts(predictor.terms, data, values),
            _counts("predictions", risks.attrs.get("kinds", {}), "Predictions"),
        ]
        if predictor.has_centre_effects:
            table["prediction"] = model.prediction_kinds(data, kind=kind).array
        return cls(table, facts)

    def _describe(self) -> Document:
        return Document("predictions", "Predicted risks", [Section("", [Facts(self._facts)])])

    def _plots(self) -> Mapping[str, Plot]:
        return {"risks": Plot("The predicted risks.", self._histogram)}

    def _histogram(self) -> "Figure":
        from clinmodels.document.figures import new_figure

        with new_figure(4.6, 3.2) as figure:
            axes = figure.subplots()
            axes.hist(self.risks["risk"].dropna(), 30, edgecolor="white", linewidth=0.5)
            axes.set(xlim=(0, None), xlabel="Predicted risk", ylabel="Patients")
        return figure


def coding_facts(terms: Terms, data: pd.DataFrame, values: Values) -> list[Fact]:
    """What would betray a table in other units or codes than the model's."""
    outside = {
        v.name: int(((values[v.name] < v.limits[0]) | (values[v.name] > v.limits[1])).sum())
        for v in terms.variables
        if v.limits
    }
    references = references_in(terms, data)
    text = "; ".join(f"{name} = {quoted(levels)}" for name, levels in references.items())
    return [
        _counts("outside", outside, "Outside the model's range"),
        Fact("references", references, "Taken as the reference" if text else None, text),
    ]


def _counts(key: str, counts: Mapping[str, int], label: str) -> Fact:
    found = {name: count for name, count in counts.items() if count}
    text = listing(f"{name} ({plural(count, 'row')})" for name, count in found.items())
    return Fact(key, found, label if found else None, text)
