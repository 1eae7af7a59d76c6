"""What is assumed of the outcome when a study is planned."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import special

from clinmodels.errors import OptionError, check_share, option
from clinmodels.numerics.distributions import Z_95


@dataclass(frozen=True)
class PlannedBinary:
    prevalence: float

    @property
    def event_share(self) -> float:
        return self.prevalence

    @property
    def risk(self) -> float:
        return self.prevalence

    @property
    def null_log_likelihood(self) -> float:
        """Per patient."""
        return -float(special.entr([self.prevalence, 1 - self.prevalence]).sum())

    def size_for_margin(self, margin: float) -> float:
        return (Z_95 / margin) ** 2 * self.prevalence * (1 - self.prevalence)

    def r2_at(self, c_statistic: float) -> float:
        """Cox and Snell's, where scores are normal in each class (Riley and others 2021)."""
        gap = math.sqrt(2) * special.ndtri(c_statistic)
        nodes, weights = special.roots_hermitenorm(120)
        odds, shift = special.logit(self.prevalence), gap * (nodes + gap / 2)
        events, others = special.log_expit(shift + odds), special.log_expit(shift - odds)
        mixed = self.prevalence * events + (1 - self.prevalence) * others
        return -math.expm1(2 * (self.null_log_likelihood - np.average(mixed, weights=weights)))

    def __str__(self) -> str:
        return f"binary, with a prevalence of {self.prevalence:g}"


@dataclass(frozen=True)
class PlannedSurvival:
    """Times are taken as exponential."""

    rate: float
    follow_up: float
    horizon: float

    @property
    def event_share(self) -> float:
        return self.rate * self.follow_up

    @property
    def risk(self) -> float:
        return -math.expm1(-self.rate * self.horizon)

    @property
    def null_log_likelihood(self) -> float:
        """Per patient, with the mean follow-up as the unit of time."""
        return self.event_share * (math.log(self.event_share) - 1)

    def size_for_margin(self, margin: float) -> float:
        """Both ends of the rate's interval must give a risk within the margin."""
        free = 1 - self.risk
        gaps = []  # in the cumulative hazard
        if margin < self.risk:
            gaps.append(math.log1p(margin / free) if free else math.inf)
        if margin < free:
            gaps.append(-math.log1p(-margin / free))
        gap = min(gaps, default=math.inf)
        return (Z_95 * self.horizon / gap) ** 2 * self.rate / self.follow_up

    def __str__(self) -> str:
        return (
            f"time to an event, with a rate of {self.rate:g}, a mean follow-up of "
            f"{self.follow_up:g} and a risk of {self.risk:.3g} by time {self.horizon:g}"
        )


PlannedOutcome = PlannedBinary | PlannedSurvival


def planned_outcome(
    prevalence: float | None, rate: float | None, follow_up: float | None, horizon: float | None
) -> PlannedOutcome:
    if prevalence is not None and rate is None and follow_up is None and horizon is None:
        check_share("The prevalence", prevalence)
        return PlannedBinary(float(prevalence))
    if prevalence is not None or rate is None or follow_up is None or horizon is None:
        raise OptionError(
            f"Give either {option('prevalence', '--prevalence')}, for a binary outcome, or all of "
            f"{option('rate, follow_up and horizon', '--rate, --follow-up and --horizon')}, for a "
            "time to an event."
        )
    for name, value in (("rate", rate), ("mean follow-up", follow_up), ("horizon", horizon)):
        if not isinstance(value, Real) or not 0 < value < math.inf:
            raise OptionError(f"The {name} must be a number above 0, not {value!r}.")
    if rate * follow_up > 1:
        raise OptionError(
            f"A rate of {rate:g} over a mean follow-up of {follow_up:g} makes "
            f"{rate * follow_up:.3g} events per patient, and each can have only one. Give the "
            "rate per patient (0.065 for 6.5 per 100), in the follow-up's unit of time."
        )
    return PlannedSurvival(float(rate), float(follow_up), float(horizon))
