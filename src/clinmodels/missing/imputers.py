"""The ways to impute, as a user chooses them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from clinmodels.data.limits import MOST_IMPUTATIONS, MOST_ROUNDS
from clinmodels.errors import OptionError, as_given, as_list, check_count, listing, option


@dataclass(frozen=True)
class Chained:
    """Impute `m` times by chained equations: each column in turn, from all the others.

    Numbers are imputed by predictive mean matching among the nearest `donors`, and categories by
    logistic or multinomial regression. With `donors=0`, a number is drawn from its normal
    regression, and so can lie beyond the values observed. Each imputation ends its own chain of
    `sweeps` rounds.
    `auxiliary` names columns that inform the imputations without entering the analysis.

    >>> imputer = cm.Chained(m=40, auxiliary=["albumin"])
    """

    m: int = 20
    _: KW_ONLY
    auxiliary: Sequence[str] = ()
    sweeps: int = 10
    donors: int = 5

    def __post_init__(self) -> None:
        _settle(self)
        check_count(option("sweeps", "--sweeps"), self.sweeps, most=MOST_ROUNDS)
        check_count(option("donors", "--donors"), self.donors, least=0)

    def __str__(self) -> str:
        matching = f"predictive mean matching with {self.donors} donors"
        return (
            f"{self.m} imputations by chained equations ({self.sweeps} sweeps; "
            f"{matching if self.donors else 'normal regression'} for numbers, logistic or "
            f"multinomial regression for categories){_helped_by(self.auxiliary)}"
        )


@dataclass(frozen=True)
class MultivariateNormal:
    """Impute `m` times from a multivariate normal model, by data augmentation.

    Each imputation ends its own chain of `steps`, which starts at the EM estimate. Imputed numbers
    can lie outside the observed range. Categories, and numbers with just two values, are then
    drawn by logistic or multinomial regression. `auxiliary` names columns that inform the
    imputations without entering the analysis.

    >>> imputer = cm.MultivariateNormal(m=40, steps=200)
    """

    m: int = 20
    _: KW_ONLY
    auxiliary: Sequence[str] = ()
    steps: int = 100

    def __post_init__(self) -> None:
        _settle(self)
        check_count(option("steps", "--steps"), self.steps, most=MOST_ROUNDS)

    def __str__(self) -> str:
        return (
            f"{self.m} imputations from a multivariate normal model (data augmentation, each chain "
            f"{self.steps} steps from the EM estimate){_helped_by(self.auxiliary)}"
        )


Imputer = Chained | MultivariateNormal


def check_imputer(imputer: object) -> None:
    if not isinstance(imputer, Imputer | None):
        raise OptionError(
            f"The imputer must be cm.Chained() or cm.MultivariateNormal(), not {as_given(imputer)}."
        )


def column_names(names: object) -> tuple[str, ...]:
    """One name or several, each once."""
    return tuple(dict.fromkeys(map(str, as_list(names))))


def _settle(imputer: Imputer) -> None:
    # One imputation would pass the imputed values off as measured.
    check_count(option("m", "--imputations"), imputer.m, least=2, most=MOST_IMPUTATIONS)
    object.__setattr__(imputer, "auxiliary", column_names(imputer.auxiliary))


def _helped_by(auxiliary: Sequence[str]) -> str:
    if not auxiliary:
        return ""
    role = "an auxiliary variable" if len(auxiliary) == 1 else "auxiliary variables"
    return f", with {listing(auxiliary, most=len(auxiliary))} as {role}"
