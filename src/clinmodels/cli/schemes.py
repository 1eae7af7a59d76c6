"""The options that choose how a recipe is validated."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.resampling.schemes import Scheme
    from clinmodels.risk.models.base import RiskModel

# Each scheme's options, and what Python calls them.
_OPTIONS = {
    "bootstrap": {"reps": "reps", "method": "method", "intervals": "intervals", "inner": "inner"},
    "kfold": {"folds": "k", "repeats": "repeats"},
    "split": {"test_share": "test", "test_where": "where"},
    "centres": {},
}


@Parameter(name="*", group=Group.create_ordered("Validation"))
@dataclass(frozen=True)
class Validating:
    scheme: Literal["bootstrap", "kfold", "split", "centres"] | None = None
    """centres leaves out one centre at a time. The options below imply their own scheme."""
    reps: int | None = None
    """The number of bootstrap resamples (500)."""
    method: Literal["optimism", ".632", ".632+"] | None = None
    """How the bootstrap corrects (optimism)."""
    intervals: Literal["shifted", "two-stage"] | None = None
    """Of the bootstrap's corrected measures."""
    inner: int | None = None
    """With --intervals two-stage: the resamples of each resample (25)."""
    folds: int | None = None
    """The number of folds of a cross-validation (10)."""
    repeats: int | None = None
    """How often the folds are dealt afresh (1)."""
    test_share: float | None = None
    """Split off this share of the rows at random, as a test part (0.3)."""
    test_where: str | None = None
    """Split off the rows that meet a condition, such as "year >= 1990"."""
    unit: Literal["row", "cluster"] | None = None
    """With centres: ask about new patients in these centres (row), or about a new centre."""
    gaps: Literal["measured", "bedside"] = "measured"
    """With --impute: performance when all predictors are measured, or with gaps at the bedside."""
    scheduler: str | None = None
    """The address of a Dask scheduler. The model's columns are sent to its workers."""

    def scheme_for(self, *models: "RiskModel") -> "Scheme":
        from clinmodels.validation.internal.validating import default_scheme

        return self.chosen() or replace(default_scheme(*models), unit=self.unit)

    def chosen(self) -> "Scheme | None":
        """Call this before the work starts, to refuse options that contradict each other."""
        given = {
            option: scheme
            for scheme, own in _OPTIONS.items()
            for option in own
            if getattr(self, option) is not None
        }
        name: str | None = self.scheme or next(iter(given.values()), None)
        if name is None:
            return None
        stray = [option for option, scheme in given.items() if scheme != name]
        if stray or (name == "centres" and self.unit):
            raise OptionError(
                f"--{(stray or ['unit'])[0].replace('_', '-')} doesn't apply to --scheme {name}."
            )
        if name == "centres":
            return cm.LeaveOneClusterOut()
        options: dict[str, Any] = {
            _OPTIONS[name][option]: getattr(self, option) for option in given
        }
        return {"bootstrap": cm.Bootstrap, "kfold": cm.KFold, "split": cm.Split}[name](
            unit=self.unit, **options
        )


DEFAULT_VALIDATING = Validating()
