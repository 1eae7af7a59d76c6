"""The completed data sets, and how their chains behaved."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from clinmodels.data.tables import source_of
from clinmodels.data.variables import Variable
from clinmodels.document import cells
from clinmodels.document.blocks import Block, Document, Fact, Facts, Paragraph, Plot, Section, Table
from clinmodels.document.result import Result, view
from clinmodels.errors import (
    DataError,
    OptionError,
    check_flags,
    listing,
    option,
    plural,
    suggestion,
)
from clinmodels.missing.columns import arrange
from clinmodels.missing.convergence import autocorrelations, r_hat, r_hat_limit
from clinmodels.missing.imputers import Chained, Imputer, MultivariateNormal, column_names
from clinmodels.missing.unmeasured import unmeasured_notes
from clinmodels.numerics.arrays import Matrix, Vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12
_CAPTIONS = {
    "distributions": "Observed values, and the values that each imputation put in the gaps.",
    "trace": "The mean and standard deviation of each chain's imputed values, round by round.",
    "autocorrelation": "Autocorrelation of the imputed values' mean in the chains' second half.",
}


class Draws(NamedTuple):
    cells: Matrix  # (m, gaps)
    means: Matrix  # (m, rounds), of the imputed values
    spreads: Matrix


@dataclass(frozen=True, repr=False, eq=False)
class Imputed(Result):
    """Analyse each of the `datasets`, then combine the analyses with `cm.pool`."""

    imputer: Imputer
    seed: int
    _data: pd.DataFrame
    _variables: Sequence[Variable]
    _values: Mapping[str, Vector]
    _draws: Mapping[str, Draws]
    _aside: Mapping[str, str]  # why a column could not enter the model
    _unfilled: Mapping[str, int]  # the gaps of each column outside the model

    @property
    def datasets(self) -> list[pd.DataFrame]:
        """The m completed tables, with the rows, columns, labels and types of the original."""
        tables = [self._data.copy(deep=False) for _ in range(self.imputer.m)]
        for place, name in enumerate(map(str, self._data.columns)):
            if name in self._draws:
                given = self._data.iloc[:, place]
                filled = _filled(given, self._values[name], self._draws[name].cells)
                for table, column in zip(tables, filled, strict=True):
                    table.isetitem(place, column)
        return tables

    def stacked(self, original: bool = False) -> pd.DataFrame:
        """The data sets one below another, numbered in the columns `_imputation` and `_row`.

        With `original`, the incomplete table comes first as number 0, as R and Stata need it.

        >>> long = cm.impute(cm.example("airquality"), seed=1).stacked()
        """
        check_flags(original=original)
        for name in {"_imputation", "_row"}.intersection(self._data.columns):
            raise DataError(f"The data already have a column {name!r}. Rename it.")
        tables = [self._data] * original + self.datasets
        number, row = np.divmod(np.arange(len(tables) * len(self._data)), len(self._data))
        table = pd.concat(tables, ignore_index=True)
        table.insert(0, "_row", row + 1)
        table.insert(0, "_imputation", number + (not original))
        return table

    @view
    def diagnostics(self) -> pd.DataFrame:
        """A row for each imputed column: `imputed` (cells), `method`, `observed_mean`,
        `imputed_mean`, `outside_range` (a share), `r_hat` and `autocorrelation` (at lag 1)."""
        normal = isinstance(self.imputer, MultivariateNormal)
        levels = {c.name: c.levels for c in arrange(self._variables, self._values, normal)[0]}
        numbers = {variable.name for variable in self._variables if variable.levels is None}
        matched = isinstance(self.imputer, Chained) and self.imputer.donors
        method, rows = {0: "matching" if matched else "normal", 2: "logistic"}, []
        for name, draws in self._draws.items():
            values, number = self._values[name], name in numbers
            outside = (draws.cells < np.nanmin(values)) | (draws.cells > np.nanmax(values))
            rows.append(
                (
                    draws.cells.shape[1],
                    method.get(levels[name], "multinomial"),
                    np.nanmean(values) if number else np.nan,
                    draws.cells.mean() if number else np.nan,
                    outside.mean(),
                    np.fmax(r_hat(draws.means), r_hat(draws.spreads)),
                    next(iter(autocorrelations(draws.means, 1)), np.nan),
                )
            )
        headings = ["imputed", "method", "observed_mean", "imputed_mean", "outside_range"]
        return pd.DataFrame(rows, list(self._draws), [*headings, "r_hat", "autocorrelation"])

    def _describe(self) -> Document:
        names = [variable.name for variable in self._variables]
        facts = [
            Fact("n", len(self._data), "Rows", f"{len(self._data):,}"),
            Fact("m", self.imputer.m),
            Fact("method", str(self.imputer), "Method"),
            Fact("columns", names, "In the model", listing(names, most=40)),
            Fact("seed", self.seed, "Seed"),
            Fact("still_missing", {name: gaps for name, gaps in self._unfilled.items() if gaps}),
        ]
        columns = [
            cells.number_column("Imputed", "imputed", cells.count),
            cells.text_column("Method", "method"),
            cells.number_column("Observed mean", "observed_mean", cells.significant),
            cells.number_column("Imputed mean", "imputed_mean", cells.significant),
            cells.number_column("R-hat", "r_hat", partial(cells.fixed, digits=2)),
        ]
        table = Table("diagnostics", self.diagnostics, columns, "Column", caption="Imputed columns")
        blocks: list[Block] = [table, *map(Paragraph, self._notes())]
        return Document(
            "imputation",
            f"Multiple imputation of {source_of(self._data)}",
            [Section("", [Facts(facts)]), Section("Imputed columns", blocks)],
        )

    def _notes(self) -> list[str]:
        notes = [] if self._draws else ["No column in the model has a gap, so nothing was imputed."]
        for name, gaps in self._unfilled.items():
            why = f"{self._aside[name]}, so it " if name in self._aside else ""
            kept = f" and keeps its {plural(gaps, 'gap')}" if gaps else ""
            if why or kept:
                notes.append(f"Column {name!r} {why}is not in the model{kept}.")
        if centre := arrange(self._variables, self._values)[1]:
            notes.append(f"The {centre.levels:,} levels of {centre.name!r} have random intercepts.")
        notes += unmeasured_notes(self._variables, self._values)
        table = self.diagnostics
        if outside := list(table.index[table["outside_range"] > 0.05]):
            notes.append(
                f"Over 5% of the values imputed for {listing(outside)} lie outside the observed "
                "range. Matching imputes only values that were observed."
            )
        limits = [r_hat_limit(draws.means, 2 * len(table)) for draws in self._draws.values()]
        if unsettled := list(table.index[table["r_hat"] > limits]):
            rounds = "sweeps" if isinstance(self.imputer, Chained) else "steps"
            notes.append(
                f"R-hat is high for {listing(unsettled)}, so the chains may not have settled. Look "
                f"at the trace plot, and raise {option(f'{rounds}=', f'--{rounds}')} or leave out "
                "a column that the others determine, such as a total."
            )
        return notes

    def _plots(self) -> Mapping[str, Plot]:
        kinds = _CAPTIONS.items() if self._draws else ()
        return {kind: Plot(caption, partial(self._figure, kind)) for kind, caption in kinds}

    def _figure(self, kind: str, /, columns: str | Iterable[str] | None = None) -> "Figure":
        """By default, of the twelve columns with the most gaps."""
        from clinmodels.missing.chain_figures import FIGURES, Panel

        most = sorted(self._draws, key=lambda name: -self._draws[name].cells.size)[:_MOST_PANELS]
        names = column_names(() if columns is None else columns) or [
            name for name in self._draws if name in most
        ]
        for name in set(names).difference(self._draws):
            raise OptionError(f"Column {name!r} was not imputed. {suggestion(name, self._draws)}")
        variables = {variable.name: variable for variable in self._variables}
        return FIGURES[kind]([Panel(variables[n], self._values[n], *self._draws[n]) for n in names])


def _filled(given: pd.Series, values: Vector, imputed: Matrix) -> list[object]:
    """The column as each imputation completes it."""
    gaps = np.isnan(values)
    if given.dtype != np.float64:
        # Copying a cell that holds the same value keeps whatever type the column has.
        seen = np.flatnonzero(~gaps)
        distinct, first = np.unique(values[seen], return_index=True)
        places = np.searchsorted(distinct, imputed).clip(max=len(distinct) - 1)
        if (distinct[places] == imputed).all():
            rows = np.tile(np.arange(len(values)), (len(imputed), 1))
            rows[:, gaps] = seen[first[places]]
            return [given.take(sources).set_axis(given.index) for sources in rows]
    numbers = np.tile(values, (len(imputed), 1))
    numbers[:, gaps] = imputed
    return list(numbers)
