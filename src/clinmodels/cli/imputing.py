"""The options that choose an imputer, in every verb that imputes."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.reading import items
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.missing.imputers import Imputer

_ONLY_FOR = {"sweeps": "chained", "donors": "chained", "steps": "normal"}


@Parameter(name="*", group=Group.create_ordered("Imputation"))
@dataclass(frozen=True)
class Imputing:
    impute: Literal["chained", "normal"] | None = None
    """Fill the gaps by chained equations, or from a multivariate normal model."""
    imputations: Annotated[int | None, Parameter(alias="-m")] = None
    """The number of completed data sets (20; in a simulation, 5)."""
    auxiliary: tuple[str, ...] = ()
    """Further columns that inform the imputations, with commas between."""
    sweeps: int | None = None
    """Chained: the rounds of each chain (10)."""
    donors: int | None = None
    """Chained: how many of the nearest rows a number is drawn from (5). With 0, and always in a
    growth model, it is drawn from its regression."""
    steps: int | None = None
    """Normal: the steps of each chain (100)."""

    def imputer(self, default: str | None = None, m: int = 20) -> "Imputer | None":
        """A verb that always imputes gives its `default` for --impute."""
        method = self.impute or default
        given = {name: value for name, value in asdict(self).items() if value not in (None, ())}
        for name in given:
            if method is None:
                raise OptionError(f"--{name} adjusts an imputation, so give --impute too.")
            if _ONLY_FOR.get(name, method) != method:
                raise OptionError(f"--{name} is for --impute {_ONLY_FOR[name]}.")
        if method is None:
            return None
        kind = cm.Chained if method == "chained" else cm.MultivariateNormal
        settings = {name: given[name] for name in _ONLY_FOR if name in given}
        return kind(given.get("imputations", m), auxiliary=items(self.auxiliary), **settings)


DEFAULT_IMPUTING = Imputing()
