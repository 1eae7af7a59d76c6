"""The smallest sample in which to develop a risk model (Riley and others 2019, 2020)."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.data.limits import MOST_CELLS
from clinmodels.document.blocks import Document, Fact, Facts, Paragraph, Plot, Section, Table
from clinmodels.document.cells import count, fixed, number_column, significant
from clinmodels.document.result import Result, view
from clinmodels.errors import OptionError, check_count, check_share
from clinmodels.risk.planned_outcomes import PlannedBinary, PlannedOutcome, planned_outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_R2 = 0.15  # Nagelkerke's, which Riley and others (2020) advise when nothing is known


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """`n` patients, with `events` expected among them, meet all the `criteria`."""

    parameters: int
    r2_cox_snell: float
    shrinkage: float
    optimism: float
    margin: float
    _outcome: PlannedOutcome
    _basis: str  # where the R² comes from

    @property
    def n(self) -> int:
        return max(self._sizes(self.r2_cox_snell).values())

    @property
    def events(self) -> int:
        return self._events(self.n)

    @property
    def events_per_parameter(self) -> float:
        return self.n * self._outcome.event_share / self.parameters

    @property
    def max_r2(self) -> float:
        """The Cox-Snell R² of a perfect model."""
        return _max_r2(self._outcome)

    @property
    def r2_nagelkerke(self) -> float:
        return self.r2_cox_snell / self.max_r2

    @view
    def criteria(self) -> pd.DataFrame:
        """The patients (`n`) and `events` that `shrinkage`, `optimism` and `margin` each need."""
        sizes = pd.Series(self._sizes(self.r2_cox_snell))
        return pd.DataFrame({"n": sizes, "events": sizes.map(self._events)})

    def _events(self, n: int) -> int:
        return math.ceil(round(n * self._outcome.event_share, 9))

    def _sizes(self, r2: float) -> dict[str, int]:
        def for_shrinkage(factor: float) -> float:
            return self.parameters / ((factor - 1) * math.log1p(-r2 / factor))

        sizes = {
            "shrinkage": for_shrinkage(self.shrinkage),
            "optimism": for_shrinkage(r2 / (r2 + self.optimism * self.max_r2)),
            "margin": self._outcome.size_for_margin(self.margin),
        }
        return {name: max(1, math.ceil(size)) for name, size in sizes.items()}

    def _labels(self) -> dict[str, str]:
        return {
            "shrinkage": f"Shrinkage factor of at least {self.shrinkage:g}",
            "optimism": f"Optimism in Nagelkerke's R² of at most {self.optimism:g}",
            "margin": f"Overall risk estimated to within {self.margin:g}",
        }

    def _describe(self) -> Document:
        r2 = (
            f"Cox-Snell {significant(self.r2_cox_snell)} of a possible {significant(self.max_r2)}; "
            f"Nagelkerke {significant(self.r2_nagelkerke)}{self._basis}"
        )
        assumed = [
            Fact("outcome", asdict(self._outcome), "Outcome", str(self._outcome)),
            Fact("parameters", self.parameters, "Candidate parameters"),
            Fact("r2_cox_snell", self.r2_cox_snell, "Expected R²", r2),
            *(
                Fact(name, getattr(self, name))
                for name in ("r2_nagelkerke", "max_r2", "shrinkage", "optimism", "margin")
            ),
            *(Fact(name, getattr(self, name)) for name in ("n", "events", "events_per_parameter")),
        ]
        columns = [number_column("Patients", "n", count), number_column("Events", "events", count)]
        criteria = Table("criteria", self.criteria, columns, "Criterion", self._labels())
        answer = Paragraph(
            f"The study needs at least {self.n:,} patients, with {self.events:,} events "
            f"({fixed(self.events_per_parameter, 1)} per candidate parameter)."
        )
        section = Section("", [Facts(assumed), criteria, answer])
        return Document("sample_size", "Sample size for developing a risk model", [section])

    def _plots(self) -> Mapping[str, Plot]:
        caption = "The patients that each criterion needs, if the model is weaker or stronger."
        return {"sensitivity": Plot(caption, self._draw)}

    def _draw(self) -> "Figure":
        from clinmodels.document.figures import new_figure

        highest = min(1.5 * self.r2_cox_snell, 0.99 * min(self.max_r2, self.shrinkage))
        grid = np.linspace(self.r2_cox_snell / 2, max(highest, self.r2_cox_snell), 80)
        sizes = pd.DataFrame([self._sizes(r2) for r2 in grid])
        with new_figure(5.2, 3.8) as figure:
            axes = figure.subplots()
            for name, label in self._labels().items():
                axes.plot(grid / self.max_r2, sizes[name], label=label)
            point = (self.r2_nagelkerke, self.n)
            axes.plot(*point, "o", color="black")
            axes.annotate(count(self.n), point, xytext=(5, 5), textcoords="offset points")
            axes.set(xlabel="Expected Nagelkerke R²", ylabel="Patients needed", ylim=(0, None))
            figure.legend(loc="outside lower center")
        return figure


def sample_size(
    parameters: int,
    *,
    prevalence: float | None = None,
    rate: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
    c_statistic: float | None = None,
    r2_cox_snell: float | None = None,
    r2_nagelkerke: float | None = None,
    shrinkage: float = 0.9,
    optimism: float = 0.05,
    margin: float = 0.05,
) -> SampleSize:
    """How many patients it takes to develop a risk model, by Riley's three criteria.

    Parameters
    ----------
    parameters
        The number of candidate parameters, before any selection and without the intercept.
    prevalence
        For a binary outcome: the share of patients with the event.
    rate, follow_up, horizon
        For a time to an event, in one unit of time: the events per patient and unit, the mean
        time until the event or censoring, and the time at which risks are wanted.
    c_statistic, r2_cox_snell, r2_nagelkerke
        One of them: how well the model is expected to do on new patients. With none,
        Nagelkerke's R² is taken as 0.15. The C statistic serves only for a binary outcome.
    shrinkage, optimism, margin
        The criteria: the lowest shrinkage factor, the highest optimism in Nagelkerke's R², and
        the highest margin of error in the overall risk.

    Examples
    --------
    >>> import clinmodels as cm
    >>> cm.sample_size(24, prevalence=0.174, r2_cox_snell=0.288).n
    662
    >>> cm.sample_size(30, rate=0.065, follow_up=2.07, horizon=2, r2_cox_snell=0.051).n
    5143
    """
    check_count("The number of parameters", parameters, most=MOST_CELLS)
    for name, value in (("shrinkage", shrinkage), ("optimism", optimism), ("margin", margin)):
        check_share(f"The {name}", value)
    outcome = planned_outcome(prevalence, rate, follow_up, horizon)
    r2, basis = _expected_r2(outcome, c_statistic, r2_cox_snell, r2_nagelkerke)
    if r2 >= shrinkage:
        raise OptionError(
            f"The shrinkage ({shrinkage:g}) must exceed the Cox-Snell R² ({r2:.3g}). It is the "
            "factor that multiplies the coefficients, so 0.9 means shrinking them by 10%."
        )
    if r2 + optimism * _max_r2(outcome) >= _max_r2(outcome):
        raise OptionError(
            f"Nagelkerke's R² ({r2 / _max_r2(outcome):.3g}) and its optimism ({optimism:g}) must "
            "add up to less than 1, which is a perfect model's."
        )
    size = SampleSize(int(parameters), r2, shrinkage, optimism, margin, outcome, basis)
    try:
        size._sizes(r2)
    except (ArithmeticError, ValueError):
        raise OptionError("No number of patients meets criteria so extreme. Check them.") from None
    return size


def _max_r2(outcome: PlannedOutcome) -> float:
    return -math.expm1(2 * outcome.null_log_likelihood)


def _expected_r2(
    outcome: PlannedOutcome, c: float | None, cox_snell: float | None, nagelkerke: float | None
) -> tuple[float, str]:
    """Cox and Snell's, and the words that say where it comes from."""
    highest = _max_r2(outcome)
    if sum(value is not None for value in (c, cox_snell, nagelkerke)) > 1:
        raise OptionError("Give only one of the C statistic, the Cox-Snell R² and Nagelkerke's R².")
    if c is not None:
        if not isinstance(outcome, PlannedBinary):
            raise OptionError("For a time to an event, give an R² in place of the C statistic.")
        if not isinstance(c, Real) or not 0.5001 <= c < 1:
            raise OptionError(f"The C statistic must lie between 0.5 and 1, not {c!r}.")
        return outcome.r2_at(c), f", from a C statistic of {c:g}"
    if cox_snell is not None:
        check_share("The Cox-Snell R²", cox_snell)
        if cox_snell >= highest:
            raise OptionError(
                f"With this outcome the Cox-Snell R² cannot reach {highest:.3g}, so "
                f"{cox_snell:g} is impossible. Is it Nagelkerke's R²?"
            )
        return float(cox_snell), ""
    if nagelkerke is None:
        return _USUAL_R2 * highest, ", assumed because none was given"
    check_share("Nagelkerke's R²", nagelkerke)
    return nagelkerke * highest, ""
