"""How much of a table is missing, in which patterns, and whether by chance."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinmodels.data.tables import as_table, source_of
from clinmodels.document import cells
from clinmodels.document.blocks import (
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Plot,
    Section,
    Table,
)
from clinmodels.document.result import Result, view
from clinmodels.errors import OptionError, listing, plural
from clinmodels.missing.associations import associations
from clinmodels.missing.little import LittleTest, little_test
from clinmodels.missing.survey import Survey, names_in, survey
from clinmodels.numerics.patterns import distinct_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SHOWN = 12
_share = partial(cells.percent, digits=1)


def missingness(
    data: Any, *, columns: str | Iterable[str] | None = None, exclude: str | Iterable[str] = ()
) -> "Missingness":
    """Count a table's gaps, group its rows by pattern, and test what the gaps depend on.

    >>> gaps = cm.missingness(cm.example("airquality"))
    >>> gaps.little["p"]
    """
    data = as_table(data)
    excluded = names_in(data, exclude)
    named = names_in(data, data.columns if columns is None else columns)
    if not (names := [name for name in named if name not in excluded]):
        raise OptionError("No column is left to look at. Name at least one.")
    return Missingness(len(data), source_of(data), survey(data.copy(), names))


@dataclass(frozen=True, repr=False, eq=False)
class Missingness(Result):
    """The gaps of a table."""

    n: int
    _source: str
    _survey: Survey

    @property
    def complete(self) -> int:
        """The number of rows with no gap."""
        return int(self.n - np.any(list(self._survey.gaps.values()), axis=0).sum())

    @view
    def counts(self) -> pd.DataFrame:
        """A row for each column: `observed`, `missing` and the `share` missing."""
        missing = pd.Series({name: gaps.sum() for name, gaps in self._survey.gaps.items()})
        table = pd.DataFrame({"observed": self.n - missing, "missing": missing})
        return table.assign(share=missing / self.n)

    @view
    def patterns(self) -> pd.DataFrame:
        """A row for each pattern, commonest first: the columns `missing`, `rows` and `share`."""
        names = np.array(list(self._survey.gaps), object)
        flags, pattern = distinct_rows(np.column_stack(list(self._survey.gaps.values())))
        rows = np.bincount(pattern)
        order = np.lexsort([flags.sum(axis=1), -rows])
        lacking = [tuple(names[row]) for row in flags[order]]
        return pd.DataFrame(
            {"missing": lacking, "rows": rows[order], "share": rows[order] / self.n}
        )

    @view
    def little(self) -> pd.Series:
        """Little's test: `statistic`, `df` and `p`, all NaN where the data allow none."""
        found = (np.nan,) * 3 if isinstance(self._little, str) else self._little[:3]
        return pd.Series(found, ["statistic", "df", "p"], float)

    @view
    def predictors(self) -> pd.DataFrame:
        """A test of each `column`'s gaps against each `predictor`: `n`, `statistic`, `df`, `p`,
        Holm's `p_adjusted`, and the direction or level with `more_missing`."""
        return associations(self._survey)

    @cached_property
    def _little(self) -> LittleTest | str:
        found = self._survey
        numbers = [v.name for v in found.variables if len(v.levels or ()) <= 2]
        return little_test({name: found.values[name] for name in numbers})

    def _describe(self) -> Document:
        complete = f"{self.complete:,} ({_share(self.complete / self.n)})"
        facts = [
            Fact("n", self.n, "Rows", f"{self.n:,}"),
            Fact("complete", self.complete, "Complete rows", complete),
            Fact("little", self.little),
        ]
        tables = {"counts": self.counts, "patterns": self.patterns, "predictors": self.predictors}
        sections = [Section("", [Facts(facts), *(Table(k, t, ()) for k, t in tables.items())])]
        if self.complete < self.n:
            sections += [self._count_section(), self._pattern_section(), self._chance_section()]
        return Document("missingness", f"Missing values in {self._source}", sections)

    def _count_section(self) -> Section:
        lacking = self.counts["missing"] > 0
        table = self.counts[lacking].sort_values("missing", ascending=False, kind="stable")
        columns = [
            cells.number_column("Observed", "observed", cells.count),
            cells.number_column("Missing", "missing", cells.count),
            cells.number_column("Share", "share", _share),
        ]
        rest = "" if lacking.all() else f"No gaps: {listing(lacking.index[~lacking], most=20)}."
        shown = Table(None, table, columns, "Column", caption="Missing values by column")
        return Section("Columns", [shown, Paragraph(rest)])

    def _pattern_section(self) -> Section:
        table, rare = self.patterns[:_MOST_SHOWN], self.patterns[_MOST_SHOWN:]
        columns = [
            cells.number_column("Rows", "rows", cells.count),
            cells.number_column("Share", "share", _share),
            Column("Missing", lambda row: listing(row["missing"], 5) or "nothing", numeric=False),
        ]
        rest = f"Not shown: {plural(len(rare), 'rarer pattern')}." if len(rare) else ""
        shown = Table(None, table, columns, None, caption="Patterns of missing values")
        return Section("Patterns", [shown, Paragraph(rest)])

    def _chance_section(self) -> Section:
        clear = self.predictors[self.predictors["p_adjusted"] < 0.05]
        columns = [
            cells.text_column("Gaps in", "column"),
            Column(
                "Are commoner where", lambda r: f"{r['predictor']} is {r['more_missing']}", False
            ),
            cells.number_column("Adjusted p", "p_adjusted", cells.p_value),
        ]
        shown = Table(None, clear[:_MOST_SHOWN], columns, None, caption="What predicts the gaps")
        more = len(clear) - _MOST_SHOWN
        rest = f"Not shown: {plural(more, 'weaker association')}." if more > 0 else ""
        if len(clear) or self.little["p"] < 0.05:
            meaning = (
                "The gaps don't seem to fall completely at random, so an analysis of the complete "
                "rows may be biased. Put the columns that predict them in the imputation model."
            )
        else:
            meaning = "These tests don't show that the gaps depend on the observed values."
        caveat = "No test can tell whether gaps depend on the missing values themselves."
        after = [Paragraph(rest), Paragraph(f"{meaning} {caveat}")]
        return Section("Are the gaps random?", [Paragraph(self._little_text()), shown, *after])

    def _little_text(self) -> str:
        test = self._little
        if isinstance(test, str):
            return f"Little's test is not given: {test}."
        left = [name for name in self._survey.gaps if name not in test.columns]
        without = f", without {listing(left)}" if left else ""
        return (
            f"Little's test{without}: chi-square {test.statistic:.1f} on {test.df:,} df, "
            f"{cells.p_equals(test.p)}."
        )

    def _plots(self) -> Mapping[str, Plot]:
        caption = "The commonest patterns of missing values, and the share missing in each column."
        return {"patterns": Plot(caption, self._pattern_figure)}

    def _pattern_figure(self) -> "Figure":
        from clinmodels.missing.pattern_figure import pattern_figure

        return pattern_figure(self.counts, self.patterns)
