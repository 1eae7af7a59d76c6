"""The options that lay out repeated measures and their growth model."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from clinmodels.cli.reading import items


@Parameter(name="*", group=Group.create_ordered("The growth model"))
@dataclass(frozen=True)
class Repeated:
    waves: tuple[str, ...] = ()
    """The column of each visit, with commas between; in long data, the visits to use."""
    times: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """When each wave was, with commas between (0,1,2,...)."""
    covariates: tuple[str, ...] = ()
    """What predicts a subject's level and slope, with commas between."""
    outcome: str | None = None
    """In long data, with a row for each visit: the measurement."""
    subject: str | None = None
    """In long data: the subject's identifier."""
    time: str | None = None
    """In long data: the time of the visit."""
    quadratic: bool = False
    """Fit a quadratic curve in place of a line."""
    equal_variances: bool = False
    """One residual variance for all waves."""

    def options(self) -> dict[str, Any]:
        return asdict(self) | {
            "waves": items(self.waves) or None,
            "times": items(self.times) or None,
            "covariates": items(self.covariates),
        }


DEFAULT_REPEATED = Repeated()
