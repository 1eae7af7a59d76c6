"""What the study of missing data found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import (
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
from clinmodels.growth.describing import precise
from clinmodels.growth.result import LatentGrowth
from clinmodels.numerics.arrays import Batch
from clinmodels.studies.dropout import Dropout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = {"listwise": "Listwise", "fiml": "FIML", "imputation": "Imputation"}
INDICES = ("n", "chi2", "rmsea", "improper")
_CELL = ["scenario", "method"]


@dataclass(frozen=True, repr=False, eq=False)
class MissingnessStudy(Result):
    """Each method's estimates after dropout, against those of the complete `universe`."""

    universe: LatentGrowth
    seed: int
    _scenarios: tuple[Dropout, ...]
    _imputer: str
    _records: Batch  # (repetitions, scenarios, methods, the estimates, their SEs and the indices)

    @view
    def repetitions(self) -> pd.DataFrame:
        """Every `estimate` and `se`, with percent `bias` and `se_bias`; NaN if a fit failed."""
        truth = self.universe.parameters
        found = np.split(self._records[..., : -len(INDICES)], 2, axis=-1)
        columns = dict(zip(("estimate", "se"), found, strict=True))
        for bias, name in (("bias", "estimate"), ("se_bias", "se")):
            columns[bias] = 100 * (columns[name] / truth[name].to_numpy() - 1)
        flat = {name: column.ravel() for name, column in columns.items()}
        return pd.DataFrame(flat, self._index(parameter=list(truth.index)))

    @view
    def parameters(self) -> pd.DataFrame:
        """By scenario, method and parameter, the means of `repetitions`, and the Monte Carlo
        errors `bias_error` and `se_bias_error`."""
        groups = self.repetitions.groupby([*_CELL, "parameter"], sort=False)
        errors = groups[["bias", "se_bias"]].sem().add_suffix("_error")
        return groups.mean().join(errors)

    @view
    def fit(self) -> pd.DataFrame:
        """By scenario and method, the mean `n`, `chi2` and `rmsea`, and the numbers of `improper`
        and `failed` fits."""
        indices = self._records[..., -len(INDICES) :].reshape(-1, len(INDICES))
        table = pd.DataFrame(indices, self._index(), INDICES)
        groups = table.assign(failed=table["n"].isna()).groupby(_CELL, sort=False)
        counts = groups[["improper", "failed"]].sum().astype(int)
        return groups[["n", "chi2", "rmsea"]].mean().join(counts)

    def _index(self, **more: list[str]) -> pd.MultiIndex:
        levels = {
            "repetition": range(1, len(self._records) + 1),
            "scenario": [scenario.name for scenario in self._scenarios],
            "method": list(METHODS),
            **more,
        }
        return _product(levels)

    def _describe(self) -> Document:
        universe = self.universe
        facts = [
            Fact("n", universe.n, "Complete subjects", str(universe._fit.problem.panel.account)),
            Fact("reps", len(self._records), "Repetitions"),
            Fact("imputation", self._imputer, "Imputation"),
            Fact("seed", self.seed, "Seed"),
            Fact("universe_fit", universe.fit),
        ]
        estimate = cells.number_column("Estimate", "estimate", precise)
        se = cells.number_column("SE", "se", cells.significant)
        truth = Table("universe", universe.parameters[["estimate", "se"]], [estimate, se])
        improper = "This solution is improper, so the variances' biases mean little."
        biases = [_bias_column("Bias, %", "bias"), _bias_column("Bias of SE, %", "se_bias")]
        by_parameter = self.parameters.reset_index()
        tables = [
            Section(name, [_table(None, rows, [estimate, se, *biases])])
            for name, rows in by_parameter.groupby("parameter", sort=False)
            if name in self._headline
        ]
        sections = [
            Section("", [Facts(facts), Paragraph(self._design())]),
            Section("Complete data", [truth, Paragraph(improper if universe.improper else "")]),
            *tables,
            Section("Fit", [self._fit_table(), Table("parameters", by_parameter, [])]),
        ]
        return Document("missingness_study", "Three ways to handle dropout, compared", sections)

    @property
    def _headline(self) -> list[str]:
        """The parameters that are printed: the mean curve, the effects, and one covariance."""
        names = self.universe.parameters.index
        return [*(n for n in names if not n.startswith(("var(", "cov("))), "cov(intercept,slope)"]

    def _design(self) -> str:
        waves = self.universe.means.index
        withheld = self._scenarios[-1].withheld
        drawn = {
            "MCAR": "all subjects",
            "MAR": f"the upper half of {waves[0]}",
            "MNAR": f"the upper half of {withheld or waves[-1]}, which the analysis "
            + ("never sees" if withheld else "then lacks for them"),
        }
        used = dict.fromkeys(scenario.mechanism for scenario in self._scenarios)
        return (
            "A share of the subjects drop out, each at a random wave after the first. They are "
            f"drawn {'; '.join(f'under {name} from {drawn[name]}' for name in used)}. Bias is the "
            "mean percent difference from the complete data, with its Monte Carlo error in "
            "brackets; it is unstable for a parameter near 0. Failed fits are left out."
        )

    def _fit_table(self) -> Table:
        fit = self.universe.fit
        columns = [
            cells.number_column("N", "n", cells.count),
            cells.number_column("Chi-square", "chi2", lambda value: cells.fixed(value, 2)),
            cells.number_column("RMSEA", "rmsea"),
            cells.number_column("Improper", "improper", cells.count),
            cells.number_column("Failed", "failed", cells.count),
        ]
        caption = (
            f"Mean fit on {fit['df']:.0f} df. The complete data have chi-square {fit['chi2']:.2f} "
            f"and RMSEA {fit['rmsea']:.3f}."
        )
        return _table("fit", self.fit.reset_index(), columns, caption)

    def _plots(self) -> Mapping[str, Plot]:
        caption = (
            "Percent difference from the complete data, of estimates (above) and their standard "
            "errors (below): the mean and the middle 90% of the repetitions."
        )
        return {"bias": Plot(caption, self._bias_figure)}

    def _bias_figure(self, parameters: tuple[str, ...] = ("intercept", "slope")) -> "Figure":
        from clinmodels.studies.missingness_figure import bias_figure

        return bias_figure(self.repetitions, parameters, METHODS)


def _product(levels: Mapping[str, Sequence[object]]) -> pd.MultiIndex:
    """With each level's codes in the order given, so that `.loc` finds the index sorted."""
    codes = np.indices([len(level) for level in levels.values()]).reshape(len(levels), -1)
    return pd.MultiIndex([list(level) for level in levels.values()], codes, names=list(levels))


def _table(key: str | None, rows: pd.DataFrame, columns: list[Column], caption: str = "") -> Table:
    method = Column("Method", lambda row: METHODS[row["method"]], numeric=False)
    shown = [cells.text_column("Dropout", "scenario"), method, *columns]
    return Table(key, rows, shown, stub=None, caption=caption)


def _bias_column(heading: str, key: str) -> Column:
    def cell(row: Row) -> str:
        error = cells.fixed(row[f"{key}_error"], 1)
        return cells.fixed(row[key], 1) + (f" ({error})" if error else "")

    return Column(heading, cell)
