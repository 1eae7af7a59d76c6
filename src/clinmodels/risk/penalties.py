"""Penalties, as a user states them."""

from dataclasses import KW_ONLY, dataclass

from clinmodels.data.limits import LARGEST, MOST_ROUNDS
from clinmodels.errors import OptionError, check_count, check_flags, is_number, option


@dataclass(frozen=True)
class Firth:
    """Firth's penalty, which removes small-sample bias and gives finite effects under separation.

    It pulls risks toward one half. `correct_intercept` refits the intercept afterwards, so that
    the mean risk is the event rate again (FLIC; Puhr and others, 2017).

    >>> penalty = cm.Firth()
    """

    _: KW_ONLY
    correct_intercept: bool = False

    def __post_init__(self) -> None:
        check_flags(correct_intercept=self.correct_intercept)

    def __str__(self) -> str:
        return "Firth's penalty" + (", intercept refitted" if self.correct_intercept else "")


@dataclass(frozen=True)
class Tuned:
    strength: float | None = None
    folds: int = 10

    def __post_init__(self) -> None:
        check_count("folds", self.folds, least=2, most=MOST_ROUNDS)
        given = self.strength
        if given is not None and not (is_number(given) and 0 < given <= LARGEST):
            name = option("strength", "--strength")
            raise OptionError(f"{name} must be a positive number, not {given!r}.")

    def __str__(self) -> str:
        name = f"{type(self).__name__.lower()} penalty"
        if self.strength is None:
            return f"{name}, its strength chosen by {self.folds}-fold cross-validation"
        return f"{name} of strength {self.strength:g}"


class Ridge(Tuned):
    """Shrink all coefficients, by a penalty on their squares.

    `strength` is glmnet's lambda. Without it, the one with the least deviance in a
    cross-validation of that many `folds` is taken, afresh in every resample.

    >>> penalty = cm.Ridge()
    """


class Lasso(Tuned):
    """Shrink coefficients, some of them to 0, by a penalty on their sizes.

    The options are those of `Ridge`.

    >>> penalty = cm.Lasso(0.02)
    """


Penalty = Firth | Ridge | Lasso
