"""What the multi-centre study found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import (
    Block,
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Plot,
    Row,
    Section,
    Table,
)
from clinmodels.document.result import Result, view
from clinmodels.errors import plural
from clinmodels.studies.multicentre_population import Predictors
from clinmodels.studies.multicentre_repetition import MEASURES
from clinmodels.studies.multicentre_strategies import STRATEGIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCENARIO = ["event_rate", "icc", "centres", "patients"]

_READING = (
    "Means (SDs) over the repetitions. C, intercept and slope are taken inside each centre of the "
    "population, on the patients who were not drawn, and pooled by random-effects meta-analysis. "
    "A slope under 1 means risks that are too extreme, and an intercept under 0 risks that are too "
    "high. Conditional predictions use the average for a centre that was not drawn. Training C is "
    "the apparent one, over all the sample's centres together."
)


@dataclass(frozen=True, repr=False, eq=False)
class MulticentreStudy(Result):
    """Each strategy's performance in each scenario."""

    seed: int
    _predictors: Predictors
    _trees: int
    _table: pd.DataFrame

    @view
    def repetitions(self) -> pd.DataFrame:
        """A row for each scenario, repetition and strategy; NaN where a fit failed."""
        return self._table

    @view
    def summary(self) -> pd.DataFrame:
        """A row for each scenario and strategy: `reps`, `failed`, each measure's mean and `_sd`."""
        groups = self._table.groupby([*SCENARIO, "strategy"], observed=True)
        fitted = groups["train_c_statistic"].count()
        columns = {"reps": fitted, "failed": groups.size() - fitted}
        for measure in MEASURES:
            columns[measure], columns[f"{measure}_sd"] = (
                groups[measure].mean(),
                groups[measure].std(),
            )
        return pd.DataFrame(columns).reset_index()

    def _describe(self) -> Document:
        summary = self.summary
        opening: list[Block] = [self._facts(), Paragraph(_READING), Table("summary", summary, [])]
        sections = [Section("", opening)]
        for (rate, icc, centres, patients), part in summary.groupby(SCENARIO):
            title = (
                f"{centres:,} centres of {patients:,} patients, ICC {100 * icc:g}%, "
                f"event rate {100 * rate:g}%"
            )
            sections.append(Section(title, [_scenario_table(part), Paragraph(_failures(part))]))
        return Document("multicentre_study", "Strategies for data from several centres", sections)

    def _facts(self) -> Facts:
        numbers, predictors = self._table["repetition"], self._predictors
        reps = int(numbers.max())
        forests = int(numbers[self._table["strategy"] == "forest"].to_numpy().max(initial=0))
        forest = f"{self._trees:,} trees, in {plural(forests, 'repetition')}"
        described = (
            f"{predictors.continuous} normal and {predictors.binary} binary, each with a log odds "
            f"ratio of {predictors.effect:g}"
        )
        return Facts(
            [
                Fact("reps", reps, "Repetitions", f"{reps:,} of each scenario"),
                Fact("forest_reps", forests, "Forest", forest if forests else "not fitted"),
                Fact("trees", self._trees),
                Fact("predictors", vars(predictors), "Predictors", described),
                Fact("seed", self.seed, "Seed"),
            ]
        )

    def _plots(self) -> Mapping[str, Plot]:
        return {
            measure: Plot(
                f"{MEASURES[measure]}, by strategy and scenario. Boxes span the quartiles of the "
                "repetitions, and whiskers reach the last value within 1.5 box lengths.",
                partial(self._boxes, measure),
            )
            for measure in sorted(MEASURES, key=lambda name: name != "calibration_slope")
        }

    def _boxes(self, measure: str) -> "Figure":
        from clinmodels.studies.multicentre_figure import box_figure

        return box_figure(self._table.groupby(SCENARIO), measure)


def _scenario_table(part: pd.DataFrame) -> Table:
    columns = [
        _mean_column("C", "c_statistic"),
        _mean_column("Intercept", "calibration_intercept"),
        _mean_column("Slope", "calibration_slope"),
        _mean_column("Training C", "train_c_statistic"),
    ]
    return Table(None, part.set_index("strategy"), columns, "Strategy", STRATEGIES)


def _mean_column(heading: str, measure: str) -> Column:
    def cell(row: Row) -> str:
        mean, sd = cells.fixed(row[measure]), cells.fixed(row[f"{measure}_sd"])
        return f"{mean} ({sd})" if sd else mean

    return Column(heading, cell)


def _failures(part: pd.DataFrame) -> str:
    failed = part[part["failed"] > 0]
    models = [STRATEGIES[strategy].split(",")[0].lower() for strategy in failed["strategy"]]
    counts = dict(zip(models, failed["failed"], strict=True))
    listed = ", ".join(f"{model} {count:,}" for model, count in counts.items())
    return listed and f"Repetitions left out, as a model had no finite estimates: {listed}."
