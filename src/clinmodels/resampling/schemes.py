"""The ways to validate, as a user chooses them."""

from dataclasses import KW_ONLY, dataclass

from clinmodels.data.limits import MOST_FOLDS, MOST_REPS, MOST_ROUNDS
from clinmodels.errors import OptionError, check_choice, check_count, check_share, option


def _check_unit(unit: str | None) -> None:
    if unit is not None:
        check_choice(option("unit", "--unit"), unit, ("row", "cluster"))


@dataclass(frozen=True)
class Bootstrap:
    """Estimate the optimism from `reps` resamples, drawn with replacement.

    With centres, `unit` is "cluster" to ask about a new centre (the default with ten or more), or
    "row" to ask about new patients in these centres. `intervals` is "shifted", or "two-stage",
    which corrects each resample by `inner` resamples of its own. `method` is "optimism", ".632"
    or ".632+".

    >>> scheme = cm.Bootstrap(1000, intervals="two-stage")
    """

    reps: int = 500
    unit: str | None = None
    _: KW_ONLY
    intervals: str = "shifted"
    method: str = "optimism"
    inner: int = 25

    def __post_init__(self) -> None:
        check_count(option("reps", "--reps"), self.reps, most=MOST_REPS)
        check_count(option("inner", "--inner"), self.inner, least=5, most=MOST_ROUNDS)
        _check_unit(self.unit)
        intervals = option("intervals", "--intervals")
        check_choice(intervals, self.intervals, ("shifted", "two-stage"))
        check_choice(option("method", "--method"), self.method, ("optimism", ".632", ".632+"))
        if self.intervals == "two-stage" and self.method != "optimism":
            raise OptionError(
                f"Two-stage intervals are for the optimism bootstrap, not {self.method}."
            )
        if self.intervals == "two-stage" and self.reps < 40:
            raise OptionError(f"Two-stage intervals need at least 40 resamples, not {self.reps}.")


@dataclass(frozen=True)
class KFold:
    """Cross-validation in `k` stratified folds, dealt afresh for each of the `repeats`.

    `unit` is as for `Bootstrap`.

    >>> scheme = cm.KFold(10, repeats=20)
    """

    k: int = 10
    repeats: int = 1
    unit: str | None = None

    def __post_init__(self) -> None:
        check_count(option("k", "--folds"), self.k, least=2, most=MOST_FOLDS)
        check_count(option("repeats", "--repeats"), self.repeats, most=MOST_ROUNDS)
        _check_unit(self.unit)


@dataclass(frozen=True)
class Split:
    """Develop on one part of the rows and evaluate on the other.

    The test part is a stratified random share `test` (0.3 by default), or the rows that meet the
    condition `where`. `unit` is as for `Bootstrap`.

    >>> scheme = cm.Split(where="age >= 25")
    """

    test: float | None = None
    where: str | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        share, condition = option("test", "--test-share"), option("where", "--test-where")
        _check_unit(self.unit)
        if self.where is None:
            object.__setattr__(self, "test", 0.3 if self.test is None else self.test)
            check_share(share, self.test)
        elif self.test is not None:
            raise OptionError(f"A split takes {share} or {condition}, but not both.")


@dataclass(frozen=True)
class LeaveOneClusterOut:
    """Test on each centre in turn, with the model of all the others.

    >>> scheme = cm.LeaveOneClusterOut()
    """


Scheme = Bootstrap | KFold | Split | LeaveOneClusterOut
