"""Everything that turns data into a model, as a value that validation can replay."""

from dataclasses import dataclass

from clinmodels.errors import OptionError
from clinmodels.risk.selection import TEST_NAMES, Backward, Forward, Selection


@dataclass(frozen=True)
class Recipe:
    formula: str
    select: Selection | None = None

    def __post_init__(self) -> None:
        if self.select is not None and not isinstance(self.select, Backward | Forward):
            raise OptionError(
                f"select must be cm.Backward(...) or cm.Forward(...), not {self.select!r}."
            )

    @property
    def steps(self) -> list[str]:
        """Each step in words, in the order in which they run."""
        return _selection_steps(self.select) if self.select else []


def _selection_steps(rule: Selection) -> list[str]:
    steps = [f"univariable screening at p < {rule.screen:g}"] if rule.screen else []
    if rule.criterion:
        details = [f"by {rule.criterion.upper()}" + (", both ways" if rule.both_ways else "")]
    else:
        details = [f"{TEST_NAMES[str(rule.test)]} tests"]
        details += [f"drop at p >= {rule.p_remove:g}"] if rule.p_remove else []
        details += [f"add at p < {rule.p_enter:g}"] if rule.p_enter else []
    details += [f"keeping {', '.join(rule.keep)}"] if rule.keep else []
    return [*steps, f"{rule.direction} selection ({', '.join(details)})"]
