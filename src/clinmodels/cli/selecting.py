"""The options that select a risk model's terms."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.reading import items
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.risk.selection import Selection


@Parameter(name="*", group=Group.create_ordered("Selection"))
@dataclass(frozen=True)
class Selecting:
    select: Literal["backward", "forward"] | None = None
    """Select terms step by step. --pr alone means backward, and --pe alone forward."""
    pr: float | None = None
    """Drop a term while its p is at least this (0.1 for backward)."""
    pe: float | None = None
    """Add a term while its p is below this (0.05 for forward)."""
    test: Literal["wald", "lr"] | None = None
    """The test of a term: Wald's (the default), or the likelihood ratio."""
    criterion: Literal["aic", "bic"] | None = None
    """Select by a criterion in place of p-values."""
    both_ways: bool = False
    """With --criterion, let terms both leave and enter."""
    keep: tuple[str, ...] = ()
    """Terms that always stay, with commas between."""
    together: tuple[str, ...] = ()
    """Terms that move as one, such as race2,race3. Repeat it for more groups."""
    screen: float | None = None
    """First set aside the terms whose univariable p is at least this."""

    def rule(self) -> "Selection | None":
        if self == DEFAULT_SELECTING:
            return None
        if self.select is None and self.pr is None and self.pe is None and self.criterion is None:
            raise OptionError(
                "--test, --keep, --together, --screen and --both-ways adjust a selection, so give "
                "--select, --pr, --pe or --criterion too."
            )
        forward = self.select == "forward" or (
            self.select is None and self.pr is None and self.pe is not None
        )
        return (cm.Forward if forward else cm.Backward)(
            p_remove=self.pr,
            p_enter=self.pe,
            test=self.test,
            criterion=self.criterion,
            both_ways=self.both_ways,
            keep=items(self.keep),
            together=[items((group,)) for group in self.together],
            screen=self.screen,
        )


DEFAULT_SELECTING = Selecting()
