"""What a reference holds: a chart for each measure and group. This is also the saved form."""

from dataclasses import dataclass

from clinmodels.data.variables import Variable
from clinmodels.document.saved import Form
from clinmodels.errors import OptionError, check_choice, listing, option
from clinmodels.reference.curves import Curves, Numbers, Splines


@dataclass(frozen=True)
class Quantity(Form):
    """A column of the patients' data."""

    name: str
    label: str

    def __str__(self) -> str:
        return self.label or self.name


@dataclass(frozen=True)
class Groups(Form):
    name: str
    label: str
    levels: tuple[str, ...]
    codes: Numbers
    coded: bool  # the codes are the data's own, and not just the levels' positions

    @property
    def variable(self) -> Variable:
        return Variable(self.name, self.label, self.levels, self.codes, self.coded)


@dataclass(frozen=True)
class FitSummary(Form):
    n: int
    wild: int  # further rows that were set aside
    deviance: float
    edf: Numbers  # of L, M and S
    edf_along: tuple[Numbers, ...]  # of each, by covariate


@dataclass(frozen=True)
class Chart(Form):
    group: str | None
    curves: Curves
    first_only: Splines | None  # beside fitted surfaces, the curves in the first covariate alone
    summary: FitSummary | None  # a published table has none


@dataclass(frozen=True)
class Measure(Form):
    quantity: Quantity
    abnormal_below: float | None  # centiles
    abnormal_above: float | None
    charts: tuple[Chart, ...]  # in the order of the groups' levels

    @property
    def name(self) -> str:
        return self.quantity.name


@dataclass(frozen=True)
class Atlas(Form):
    covariates: tuple[Quantity, ...]
    by: Groups | None
    measures: tuple[Measure, ...]
    notes: tuple[str, ...]  # on how a published table was read
    # Where nobody stated the unit of the patients' ages: each longer one, in the table's unit.
    longer_units: tuple[tuple[str, float], ...] = ()

    @property
    def names(self) -> list[str]:
        """The covariates'."""
        return [covariate.name for covariate in self.covariates]

    @property
    def subject(self) -> str:
        by = listing([*self.names, *([self.by.name] if self.by else [])])
        return f"{listing(measure.name for measure in self.measures)} by {by}"

    @property
    def all_normal(self) -> bool:
        return all(chart.curves.model == "normal" for _, chart in self.chosen())

    def chosen(
        self, measure: str | None = None, group: object = None
    ) -> list[tuple[Measure, Chart]]:
        """The charts of one measure or all, for one group or all."""
        if measure is not None:
            check_choice("The measure", measure, [each.name for each in self.measures])
        if group is not None:
            if self.by is None:
                raise OptionError(
                    f"This reference has no groups: it needs {option('by=', '--by')}."
                )
            group = self.by.variable.level_of(self.by.variable.code_of(group))
        return [
            (each, chart)
            for each in self.measures
            for chart in each.charts
            if measure in (None, each.name) and group in (None, chart.group)
        ]

    def title_of(self, measure: Measure, chart: Chart) -> str:
        return measure.name + (f", {self.by.name} = {chart.group}" if self.by else "")
