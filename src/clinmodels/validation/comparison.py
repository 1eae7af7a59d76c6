"""Two models, side by side."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Document, Fact, Facts, Paragraph, Plot, Section, Table
from clinmodels.document.result import Result, view
from clinmodels.measures import decisions
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.numerics.rubin import rubin
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.models.classifier import ClassifierModel
from clinmodels.risk.models.describing_data import cohort_facts
from clinmodels.validation.evaluation import Evaluation, Thresholds, curve_thresholds
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.wording import same_centres_note

_SIDES = ("a", "b")


class Comparison(Result):
    """Every difference is b less a."""

    @property
    @abstractmethod
    def _judged(self) -> "list[Evaluation] | list[Validation]":
        """Where the two models' predictions meet the same rows."""

    @property
    @abstractmethod
    def _cohort(self) -> Cohort: ...

    @abstractmethod
    def _estimates(self) -> list[pd.Series]: ...

    @abstractmethod
    def _differences(self) -> pd.DataFrame: ...

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    @view
    def measures(self) -> pd.DataFrame:
        """A row for each measure, corrected or on new data: `a`, `b` and their `difference`."""
        table = pd.concat(self._estimates(), axis=1, keys=_SIDES)
        return table.assign(difference=table["b"] - table["a"])

    @view
    def c_difference(self) -> pd.DataFrame:
        """The difference in C: `estimate`, `lower`, `upper`, and the paired test's `p`."""
        return self._differences()

    def net_benefit(self, thresholds: Thresholds | None = None) -> pd.DataFrame:
        """The decision curves of `a`, `b`, `treat_all` and `treat_none`.

        >>> a, b = (cm.logistic(f, cm.example("lbw")) for f in ("low ~ lwt", "low ~ lwt + ht"))
        >>> cm.compare(a, b, cm.Bootstrap(50)).net_benefit([0.2, 0.3])
        """
        assessments = self._assessments
        chosen = curve_thresholds(thresholds, assessments[1])
        first, second = (decisions.net_benefit(assessment, chosen) for assessment in assessments)
        return first.rename(columns={"model": "a"}).assign(b=second["model"]).iloc[:, [0, 3, 1, 2]]

    @property
    def _assessments(self) -> list[Assessment]:
        return [side._assessment for side in self._judged]

    def _paired(self, name: str) -> pd.DataFrame:
        """DeLong's test or, for a time to an event, its like from each row's influence."""
        (first, ours), (second, theirs) = (assessment.ranked for assessment in self._assessments)
        orders = [cohort_of(side).rows.argsort() for side in self._judged]
        gaps = theirs[:, orders[1]] - ours[:, orders[0]]
        pooled = rubin(second - first, np.vecdot(gaps, gaps))
        return pd.DataFrame(
            [[pooled.estimate, *pooled.limits, pooled.p]],
            [name],
            ["estimate", "lower", "upper", "p"],
            dtype=float,
        )

    def _row_facts(self, formulas: list[str], alone: list[int], shared: int) -> Facts:
        facts = [
            Fact(side, formula, f"Model {side}")
            for side, formula in zip(_SIDES, formulas, strict=True)
        ]
        facts += cohort_facts(self._cohort)
        text = (
            f"only the {shared:,} that both can use; alone, a has {alone[0]:,} and b has "
            f"{alone[1]:,}"
        )
        return Facts(
            [
                *facts,
                Fact("rows_alone", alone, "Rows compared" if max(alone) > shared else None, text),
            ]
        )

    def _difference_table(self, labels: Mapping[str, str], interval: str = "95% CI") -> Table:
        columns = [
            cells.number_column("b less a", "estimate"),
            cells.interval_column(interval),
            cells.number_column("p", "p", cells.p_value),
        ]
        return Table(
            "c_difference",
            self.c_difference,
            columns,
            labels=labels,
            caption="The difference in C.",
        )

    def _measure_table(self, caption: str) -> Table:
        columns = [
            cells.number_column(*pair)
            for pair in (("Model a", "a"), ("Model b", "b"), ("b less a", "difference"))
        ]
        return Table("measures", self.measures, columns, labels=MEASURE_LABELS, caption=caption)

    def _change_sentence(self, where: str) -> str:
        a, b, change = self.measures.loc["c_statistic"]
        return (
            f"{where}, C is {b:.3f} with model b and {a:.3f} with model a, a difference of "
            f"{change:z.3f}."
        )

    def _describe(self) -> Document:
        return Document(
            "comparison",
            f"Comparison of two models for {self._cohort.response.name}",
            self._sections(),
        )

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.measures.panels import draw_decisions, draw_roc
        from clinmodels.validation.figures import one_panel

        table = self.net_benefit()
        benefits = {f"Model {side}": table.rename(columns={side: "model"}) for side in _SIDES}
        curves = {f"Model {side}": a.roc for side, a in zip(_SIDES, self._assessments, strict=True)}
        apparent = (
            " They are apparent, not corrected for optimism."
            if isinstance(self._judged[0], Validation)
            else ""
        )
        return {
            "decision": Plot(
                f"The decision curves.{apparent}",
                lambda: one_panel(lambda axes: draw_decisions(axes, benefits), 4.6, 3.5),
            ),
            "roc": Plot(
                f"The ROC curves.{apparent}", lambda: one_panel(lambda axes: draw_roc(axes, curves))
            ),
        }


def named(model: RiskModel, *steps: str) -> str:
    """Enough to tell two models of one formula apart."""
    learner = [type(model.estimators[0]).__name__] if isinstance(model, ClassifierModel) else []
    return "; ".join([model.recipe.formula, *learner, *steps])


def cohort_of(side: Evaluation | Validation) -> Cohort:
    return side._cohort if isinstance(side, Evaluation) else side._development.cohort


@dataclass(frozen=True, repr=False, eq=False)
class ExternalComparison(Comparison):
    evaluations: tuple[Evaluation, Evaluation]
    _formulas: list[str]
    _alone: list[int]

    @property
    def _judged(self) -> list[Evaluation]:
        return list(self.evaluations)

    @property
    def _cohort(self) -> Cohort:
        return self.evaluations[0]._cohort

    def _estimates(self) -> list[pd.Series]:
        return [side.measures["estimate"] for side in self.evaluations]

    def _differences(self) -> pd.DataFrame:
        return self._paired("new_data")

    def _sections(self) -> list[Section]:
        first, second = self.evaluations
        seen = first._familiarity or second._familiarity
        note = same_centres_note(first._cohort) or same_centres_note(second._cohort)
        meaning = [seen, self._change_sentence("In these data"), first._imprecision]
        return [
            Section("", [self._row_facts(self._formulas, self._alone, len(self._cohort))]),
            Section("Performance", [self._measure_table("Performance on the new data.")]),
            Section(
                "Difference in C", [self._difference_table({"new_data": "Paired"}), Paragraph(note)]
            ),
            Section("What this means", [Paragraph(" ".join(meaning).strip())]),
        ]
