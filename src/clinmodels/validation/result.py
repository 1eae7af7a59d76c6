"""What every scheme's result has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from clinmodels.document.blocks import Block, Document, Plot, Section
from clinmodels.document.result import Result, view
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.outcomes import Measures
from clinmodels.risk import describing as model_describing
from clinmodels.risk.fits import Development
from clinmodels.risk.model import RiskModel
from clinmodels.validation import describing
from clinmodels.validation.trials import Trials, measure_fits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """How a model's whole recipe performs on rows that it was not fitted to."""

    _model: RiskModel
    seed: int
    _groups: int
    _trials: Trials

    @property
    @abstractmethod
    def _method(self) -> str:
        """The scheme's name, for a title."""

    @abstractmethod
    def _measures(self) -> pd.DataFrame: ...

    @abstractmethod
    def _scheme_blocks(self) -> list[Block]:
        """What the scheme did and found."""

    @view
    def measures(self) -> pd.DataFrame:
        """A row for each measure: `apparent`, `optimism`, `corrected`, `lower` and `upper`."""
        return self._measures()

    @view
    def selection(self) -> pd.Series:
        """The share of the resamples whose model has each term."""
        shares = self._trials.included[self._trials.usable].mean(axis=0)
        return pd.Series(shares, self._development.sample.terms.names, name="selected")

    @view
    def hosmer_lemeshow(self) -> pd.Series | None:
        """The test on the development rows: `statistic`, `df`, `p` and `groups`."""
        return self._assessment.hosmer_lemeshow(self._groups, lost=2)

    @property
    def heuristic_shrinkage(self) -> float:
        return self._model.heuristic_shrinkage

    @view
    def resamples(self) -> pd.DataFrame:
        """A row for each resample: its status, and its measures in training and in testing."""
        return self._trials.table()

    @property
    def _development(self) -> Development:
        return self._model._development

    @cached_property
    def _assessment(self) -> Assessment:
        return self._development.sample.outcome.assess(self._development.fits.predict())

    @cached_property
    def _apparent(self) -> Measures:
        development = self._development
        return measure_fits(development, development.fits, development.whole).train

    def _describe(self) -> Document:
        sections = [
            *model_describing.model_sections(self._model),
            describing.apparent_section(self),
            Section(self._method, self._scheme_blocks()),
            describing.selection_section(self),
            describing.meaning_section(self),
        ]
        outcome = self._development.sample.response.name
        return Document("validation", f"{self._method} of a logistic model for {outcome}", sections)

    def _plots(self) -> Mapping[str, Plot]:
        caption = (
            "Discrimination and calibration on the development data: the ROC curve (A), predicted "
            "risks by outcome (B), and observed against predicted risk by group (C)."
        )
        return {"summary": Plot(caption, self._summary)}

    def _summary(self) -> "Figure":
        from clinmodels.validation.figures import summary_figure

        return summary_figure(self)


def measure_table(apparent: Measures, corrected: Measures) -> pd.DataFrame:
    """With empty limits."""
    rows = {name: (apparent[name].item(), corrected[name].item()) for name in apparent}
    table = pd.DataFrame(list(rows.values()), list(rows), ["apparent", "corrected"])
    table.insert(1, "optimism", table["apparent"] - table["corrected"])
    return table.assign(lower=float("nan"), upper=float("nan"))
