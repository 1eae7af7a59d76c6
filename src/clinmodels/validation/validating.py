"""Internal validation: the entry point for every scheme."""

from clinmodels.errors import OptionError, check_count, option
from clinmodels.resampling.schemes import Bootstrap
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.model import RiskModel
from clinmodels.validation.bootstrap import validate_by_bootstrap
from clinmodels.validation.result import Validation


def validate(
    model: RiskModel,
    scheme: Bootstrap | None = None,
    *,
    seed: int | None = None,
    groups: int = 10,
    n_jobs: int | None = None,
) -> Validation:
    """Replay the model's whole recipe on resamples, to see how it will do on new patients.

    The default is 500 bootstrap resamples. `groups` is for the Hosmer-Lemeshow test. The same
    `seed` gives the same result for any `n_jobs`.

    >>> check = cm.validate(model, cm.Bootstrap(1000), seed=159)
    """
    if not isinstance(model, RiskModel):
        raise OptionError(
            f"validate needs a model, such as cm.logistic() returns, not {type(model).__name__}."
        )
    scheme = Bootstrap() if scheme is None else scheme
    if not isinstance(scheme, Bootstrap):
        raise OptionError(f"The scheme must be such as cm.Bootstrap(500), not {scheme!r}.")
    check_count(option("groups", "--groups"), groups, least=3)
    return validate_by_bootstrap(model, scheme, settle_seed(seed), groups, n_jobs)
