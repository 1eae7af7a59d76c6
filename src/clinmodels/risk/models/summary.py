"""Everything that a paper says of a fitted model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Document, Paragraph, Plot, Section, Table
from clinmodels.document.result import Result
from clinmodels.risk.models import describing
from clinmodels.risk.models.regression import RegressionModel


@dataclass(frozen=True, repr=False, eq=False)
class ModelSummary(Result):
    _model: RegressionModel
    _adjusted: pd.DataFrame
    _unadjusted: pd.DataFrame

    def _describe(self) -> Document:
        model = self._model
        sections = [Section(f"{describing.ratio_name(model)}s", self._ratio_blocks())]
        if model.strength is None:
            sections += [
                _tests("anova", model.anova(), "Each term, dropped from the model"),
                _tests("sequential_anova", model.anova("sequential"), "Each term, added in order"),
            ]
            if model.horizon is not None and model.terms:
                sections.append(
                    _tests(
                        "proportional_hazards",
                        model.proportional_hazards,
                        "Tests of proportional hazards",
                    )
                )
        document = model._describe()
        return replace(document, sections=[*document.sections, *sections])

    def _ratio_blocks(self) -> list[Block]:
        limits = ["ratio", "lower", "upper"]
        both = pd.concat(
            [self._unadjusted[limits].add_prefix("alone_"), self._adjusted[limits]], axis=1
        )
        columns = [*cells.ratio_columns("Unadjusted", "alone_"), *cells.ratio_columns("Adjusted")]
        caption = (
            f"{describing.ratio_name(self._model)}s of each predictor alone, and in the final "
            "model."
        )
        return [
            Table(None, both, columns, caption=caption),
            Table("ratios", self._adjusted, []),
            Table("unadjusted_ratios", self._unadjusted, []),
            Paragraph(" ".join(self._adjusted["sentence"])),
        ]

    def _report(self) -> Document:
        return describing.with_equation(self._model, super()._report())

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.risk.models.figures import forest_figure

        plots = dict(self._model._plots())
        if "forest" in plots:
            draw = partial(forest_figure, self._adjusted, describing.ratio_name(self._model))
            plots["forest"] = replace(plots["forest"], draw=draw)
        return plots


def _tests(key: str, table: pd.DataFrame, title: str) -> Section:
    columns = [
        cells.number_column("df", "df", cells.count),
        cells.number_column("Chi-square", "chi2", partial(cells.fixed, digits=2)),
        cells.number_column("p", "p", cells.p_value),
    ]
    if "deviance" in table:
        columns.append(
            cells.number_column("Deviance left", "deviance", partial(cells.fixed, digits=2))
        )
    return Section(title, [Table(key, table, columns, "Term")])
