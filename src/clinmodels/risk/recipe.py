"""Everything that turns data into a model, as a value that validation can replay."""

from dataclasses import dataclass

from clinmodels.errors import OptionError, as_given, check_choice, option
from clinmodels.missing.imputers import Imputer, check_imputer
from clinmodels.risk.penalties import Firth, Lasso, Penalty, Ridge, Tuned
from clinmodels.risk.selection import TEST_NAMES, Backward, Forward, Selection

INTERCEPTS = {
    "random": "a random intercept for each {}",
    "fixed": "a fixed intercept for each {}",
    "common": "one intercept, whatever the {}",
}


@dataclass(frozen=True)
class Recipe:
    formula: str
    select: Selection | None = None
    penalty: Penalty | None = None
    shrink: str | None = None
    impute: Imputer | None = None
    cluster: str | None = None
    intercepts: str = "common"

    def __post_init__(self) -> None:
        check_kind("select", self.select, Backward, Forward)
        check_kind("penalty", self.penalty, Firth, Ridge, Lasso)
        check_imputer(self.impute)
        if self.shrink is not None:
            check_choice(option("shrink", "--shrink"), self.shrink, ("heuristic", "bootstrap"))
        check_choice(option("intercepts", "--intercepts"), self.intercepts, INTERCEPTS)
        self._check_combination()

    def _check_combination(self) -> None:
        penalty, rule = self.penalty, self.select
        if self.cluster is None and self.intercepts != "common":
            raise OptionError(
                f"{self.intercepts.capitalize()} intercepts need centres: name their column with "
                f"{option('cluster=', '--cluster')}."
            )
        if isinstance(penalty, Tuned) and rule is not None:
            raise OptionError(
                f"Selection cannot go with a {type(penalty).__name__.lower()} penalty, under which "
                "terms have no valid tests. Use one of them; the lasso selects by itself."
            )
        if penalty is not None and self.intercepts == "random":
            fixed = option('intercepts="fixed"', "--intercepts fixed")
            raise OptionError(f"A penalty cannot go with random intercepts. Use {fixed}.")
        if self.impute is not None and isinstance(penalty, Lasso):
            raise OptionError(
                "The lasso cannot go with imputation, as each imputed set would keep other terms. "
                "Use a ridge penalty, or selection by p-values."
            )
        if self.impute is not None and rule is not None and rule.criterion is not None:
            raise OptionError(
                f"Selection by {rule.criterion.upper()} cannot go with imputation, as imputed sets "
                "have no one likelihood. Select by p-values; 0.157 is close to AIC."
            )

    @property
    def steps(self) -> list[str]:
        """Each step in words, in the order in which they run."""
        steps = [
            self.impute and str(self.impute),
            self.cluster and INTERCEPTS[self.intercepts].format(self.cluster),
            self.penalty and str(self.penalty),
            *(_selection_steps(self.select) if self.select else []),
            self.shrink and f"uniform shrinkage by the {self.shrink} factor",
        ]
        return [step for step in steps if step]


def check_kind(name: str, value: object, *kinds: type) -> None:
    if value is not None and not isinstance(value, kinds):
        choices = " or ".join(f"cm.{kind.__name__}()" for kind in kinds)
        raise OptionError(f"{name} must be {choices}, not {as_given(value)}.")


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
