"""A reference: fitted, loaded or published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
from scipy import special

from clinmodels.data.rows import RowAccount
from clinmodels.data.tables import as_table
from clinmodels.document.blocks import Document, Plot, Section
from clinmodels.document.files import TABLE_SUFFIXES, PathLike, check_output
from clinmodels.document.result import Result, view
from clinmodels.document.sheets import save_table
from clinmodels.errors import OptionError, check_choice, check_flags
from clinmodels.reference import describing, diagnostics, fit_record, scoring
from clinmodels.reference.bands import centile_band
from clinmodels.reference.charts import Atlas, Chart, Measure
from clinmodels.reference.fitting import Fitted
from clinmodels.reference.options import CENTILES, Abnormal, Shown, checked_centiles, checked_limits
from clinmodels.reference.tables import centile_table, given_values

Key = tuple[str, str | None]  # a chart's measure and group


@dataclass(frozen=True, repr=False, eq=False)
class Reference(Result):
    """Centiles of one or more measures. Only a reference just fitted has its rows."""

    _atlas: Atlas
    _fits: Mapping[Key, Fitted] = field(default_factory=dict)
    _accounts: Mapping[str, RowAccount] = field(default_factory=dict)
    _failures: Mapping[str, str] = field(default_factory=dict)
    _shown: Shown = field(default_factory=Shown)

    @property
    def measures(self) -> tuple[str, ...]:
        return tuple(measure.name for measure in self._atlas.measures)

    @property
    def failures(self) -> dict[str, str]:
        """Why each measure that has no chart could not be fitted."""
        return dict(self._failures)

    def __getitem__(self, measure: str) -> "Reference":
        """The reference of one measure alone, as in `reference["hr"]`."""
        if measure in self._failures:
            raise OptionError(self._failures[measure])
        check_choice("The measure", measure, self.measures)
        one = (self._atlas.measures[self.measures.index(measure)],)
        fits = {key: fitted for key, fitted in self._fits.items() if key[0] == measure}
        return replace(self, _atlas=replace(self._atlas, measures=one), _fits=fits, _failures={})

    def showing(
        self, at: Any = None, *, centiles: Sequence[float] = CENTILES, bands: bool = False
    ) -> "Reference":
        """The same reference, with these defaults for its printout, tables, charts and report.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.showing(range(2, 19), centiles=[5, 50, 95]).report("bmi.html")
        """
        check_flags(bands=bands)
        given = given_values(at, self._atlas.names)
        shown = Shown(given or None, tuple(checked_centiles(centiles)), bands)
        if given:
            centile_table(self._atlas, given, shown.centiles)  # refuses values off the chart
        if bands:
            self._titled()  # refuses a reference without its rows
        return replace(self, _shown=shown)

    def with_limits(self, abnormal: Abnormal) -> "Reference":
        """The same reference with other abnormal limits: two centiles, or two for each measure.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.with_limits((None, 97)).score(cm.example("dutch_bmi").head())
        """
        limits = checked_limits(abnormal, self.measures)
        measures = [Measure(m.quantity, *limits[m.name], m.charts) for m in self._atlas.measures]
        return replace(self, _atlas=replace(self._atlas, measures=tuple(measures)))

    def lms(self, data: pd.DataFrame) -> pd.DataFrame:
        """`L`, `M` and `S` at each row's covariates; NaN outside the covered region.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.lms(cm.example("dutch_bmi").head())
        """
        return scoring.parameters(self._atlas, as_table(data))

    def score(self, data: pd.DataFrame) -> pd.DataFrame:
        """Each row's `z`, `centile`, `percent_of_median` and data-quality `flag`.

        With many measures, each name starts with the measure's, as in `hr_z`.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.score(cm.example("dutch_bmi").head())
        """
        return scoring.scores(self._atlas, as_table(data))

    def table(
        self,
        at: Any = None,
        *,
        centiles: Sequence[float] | None = None,
        bands: bool | None = None,
        path: PathLike | None = None,
        **covariates: Any,
    ) -> pd.DataFrame:
        """L, M, S and centiles at chosen values of the covariates, or else at round ones.

        Values are given by name, or in `at`: the first covariate's, or a mapping by name. `bands`
        adds each centile's 95% limits, and `path` writes the table as .csv or .xlsx too.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.table(age=range(2, 19), centiles=[5, 50, 95], path="centiles.xlsx")
        """
        target = None if path is None else check_output(path, TABLE_SUFFIXES)
        if at is not None and covariates:
            raise OptionError("Give the covariates' values by name or in at=, not both.")
        wanted = checked_centiles(self._shown.centiles if centiles is None else centiles)
        values = (covariates or self._shown.at) if at is None else at
        table = centile_table(self._atlas, values, wanted)
        bands = self._shown.bands if bands is None else bands
        check_flags(bands=bands)
        if bands:
            table = table.join(self._bands(table, wanted))
        if target is not None:
            save_table(table, target)
        return table

    def save(self, path: PathLike) -> None:
        """Write the reference as JSON, with no patient's values, for `cm.load`.

        >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"))
        >>> reference.save("bmi.json")
        """
        from clinmodels.reference.saved import save_reference

        save_reference(self._atlas, path)

    @view
    def fits(self) -> pd.DataFrame:
        """A row for each chart: `n`, `scale`, `edf_L`, `edf_M`, `edf_S`, `deviance` and more."""
        table = fit_record.fit_table(self._atlas)
        if table.empty:
            raise OptionError("A published table holds no record of its fit.")
        return table

    @property
    def n(self) -> int:
        """The measurements that were fitted, over all measures and groups."""
        return int(self.fits["n"].sum())

    @property
    def deviance(self) -> float:
        """-2 times the log-likelihood, over all measures and groups."""
        return float(self.fits["deviance"].sum())

    @view
    def shares(self) -> pd.DataFrame:
        """A row for each chart: the share of its rows below each usual centile."""
        found = {title: diagnostics.shares_below(f.z) for title, f in self._titled().items()}
        return pd.DataFrame(found).T

    @view
    def q_tests(self) -> pd.DataFrame:
        """Royston and Wright's tests of the mean, variance, skewness and kurtosis of z by age."""
        found = {title: diagnostics.q_tests(fitted) for title, fitted in self._titled().items()}
        return pd.concat(found, names=["chart"])

    @view
    def second_covariate(self) -> pd.DataFrame:
        """A row for each chart: `bic_gain`, `held_out_gain`, `held_out_se` and `helps`."""
        if len(self._atlas.covariates) < 2:
            raise OptionError("This reference has one covariate.")
        found = {title: diagnostics.second_covariate(f) for title, f in self._titled().items()}
        rows = [{**vars(gain), "helps": gain.helps} for gain in found.values()]
        return pd.DataFrame(rows, list(found))

    def _fitted(self, measure: Measure, chart: Chart) -> Fitted:
        if not self._fits:
            raise OptionError(
                "Bands and diagnostics need the rows that were fitted, and a saved or published "
                "reference has none. Fit it again from the data."
            )
        return self._fits[measure.name, chart.group]

    def _titled(self) -> dict[str, Fitted]:
        return {self._atlas.title_of(*pair): self._fitted(*pair) for pair in self._atlas.chosen()}

    def _bands(self, table: pd.DataFrame, centiles: Sequence[float]) -> pd.DataFrame:
        points, groups = scoring.locate(self._atlas, table)
        parts = []
        for measure in self._atlas.measures:
            for place, chart in enumerate(measure.charts):
                rows = (table["measure"] == measure.name).to_numpy() & (groups == place)
                fitted, part = self._fitted(measure, chart).whole, {}
                for c in centiles:
                    limits = centile_band(fitted, points[:, rows], special.ndtri(c / 100))
                    part[f"P{c:g}_lower"], part[f"P{c:g}_upper"] = limits
                parts.append(pd.DataFrame(part, table.index[rows]))
        return pd.concat(parts)

    @cached_property
    def _document(self) -> Document:
        return describing.document(self)

    def _describe(self) -> Document:
        return self._document

    def _report(self) -> Document:
        sections = [*self._document.sections, fit_record.methods_section(self)]
        for name in self.measures:
            plots = [plot for plot in self[name]._plots().values() if plot.in_report]
            if len(self.measures) > 1 and not self._shown.at:
                sections.append(describing.centile_section(self[name]._atlas, self._shown))
            sections.append(Section(f"Figures for {name}", plots))
        return replace(self._document, sections=sections)

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.reference.figures import plots

        return plots(self)
