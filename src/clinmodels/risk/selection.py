"""Rules for selecting terms, as a user states them."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from clinmodels.errors import OptionError, check_choice, check_flags, check_share, option, several

TEST_NAMES = {"wald": "Wald", "lr": "likelihood-ratio"}


@dataclass(frozen=True)
class _Rule:
    _: KW_ONLY
    test: str | None = None
    criterion: str | None = None
    keep: Sequence[str] = ()
    together: Sequence[Sequence[str]] = ()
    screen: float | None = None
    both_ways: bool = False

    def _settle(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check(self, p_remove: float | None, p_enter: float | None) -> None:
        check_flags(both_ways=self.both_ways)
        remove, enter = option("p_remove", "--pr"), option("p_enter", "--pe")
        criterion = option("criterion", "--criterion")
        for name, p in (
            (remove, p_remove),
            (enter, p_enter),
            (option("screen", "--screen"), self.screen),
        ):
            if p is not None:
                check_share(name, p)
        if self.test is not None:
            check_choice(option("test", "--test"), self.test, TEST_NAMES)
        if self.criterion is not None:
            check_choice(criterion, self.criterion, ("aic", "bic"))
            if p_remove is not None or p_enter is not None or self.test == "wald":
                raise OptionError(
                    f"{criterion} takes the place of p-values, so it cannot go with {remove}, "
                    f"{enter} or the Wald test."
                )
        elif p_remove is not None and p_enter is not None:
            if p_enter >= p_remove:
                raise OptionError(
                    f"{enter} ({p_enter:g}) must be smaller than {remove} ({p_remove:g}), or a "
                    "term could leave and enter for ever."
                )
            self._settle(both_ways=True)
        elif self.both_ways:
            raise OptionError(f"Selection both ways needs {remove} and {enter}, or {criterion}.")
        groups = list(self.together) if isinstance(self.together, Iterable) else [self.together]
        if any(isinstance(group, str) or not isinstance(group, Iterable) for group in groups):
            raise OptionError('together is a list of groups, as in together=[("race2", "race3")].')
        self._settle(
            test=self.test or ("wald" if self.criterion is None else "lr"),
            keep=tuple(map(str, several("keep", self.keep))),
            together=tuple(tuple(map(str, group)) for group in groups),
        )


@dataclass(frozen=True)
class Backward(_Rule):
    """Start from all candidates, and drop the worst term while its p is at least `p_remove`.

    `p_remove` is 0.1 by default. With `p_enter`, which must be smaller, dropped terms may return.
    `test` is "wald" (the default) or "lr"; `criterion` ("aic" or "bic") takes the place of
    p-values, and with `both_ways=True` lets terms return. The terms in `keep` always stay, each
    group in `together` moves as one, and `screen` first sets aside the terms whose univariable p
    is at least that.

    >>> rule = cm.Backward(p_remove=0.05, keep=["age"])
    """

    p_remove: float | None = None
    p_enter: float | None = None
    direction: ClassVar[str] = "backward"

    def __post_init__(self) -> None:
        if self.p_remove is None and self.criterion is None:
            self._settle(p_remove=0.1)
        self._check(self.p_remove, self.p_enter)


@dataclass(frozen=True)
class Forward(_Rule):
    """Start from no terms, and add the best while its p is below `p_enter`.

    `p_enter` is 0.05 by default. With `p_remove`, which must be larger, added terms may leave
    again. The other options are those of `Backward`.

    >>> rule = cm.Forward(criterion="bic")
    """

    p_enter: float | None = None
    p_remove: float | None = None
    direction: ClassVar[str] = "forward"

    def __post_init__(self) -> None:
        if self.p_enter is None and self.criterion is None:
            self._settle(p_enter=0.05)
        self._check(self.p_remove, self.p_enter)


Selection = Backward | Forward
