"""Internal validation: the entry point for every scheme."""

from clinmodels.data.limits import MOST_GROUPS
from clinmodels.errors import OptionError, check_count, option
from clinmodels.resampling.schemes import Bootstrap, KFold, LeaveOneClusterOut, Scheme, Split
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.classifier import Classification
from clinmodels.risk.fits import Use
from clinmodels.risk.gaps import at_bedside
from clinmodels.risk.models.base import RiskModel, check_model
from clinmodels.risk.recipe import check_kind
from clinmodels.validation.internal.bootstrap import validate_by_bootstrap
from clinmodels.validation.internal.centres import validate_by_centres
from clinmodels.validation.internal.folds import validate_by_folds
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.internal.split import validate_by_split


def validate(
    model: RiskModel,
    scheme: Scheme | None = None,
    *,
    seed: int | None = None,
    groups: int = 10,
    gaps: str = "measured",
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Validation:
    """Replay the model's whole recipe on resamples, to see how it will do on new patients.

    The default is 500 bootstrap resamples or, for a classifier, 10-fold cross-validation five
    times over. `groups` is for the Hosmer-Lemeshow test. With imputation, `gaps` asks for the
    performance when all predictors are "measured", or with gaps at the "bedside". The same `seed`
    gives the same result for any `n_jobs`, and on the Dask cluster at the address `scheduler`.

    >>> model = cm.logistic("low ~ age + lwt + smoke", cm.example("lbw"), select=cm.Backward())
    >>> check = cm.validate(model, cm.Bootstrap(1000), seed=159)
    """
    check_model(model, "validate")
    scheme = default_scheme(model) if scheme is None else scheme
    plan = plan_of(model, scheme, settle_seed(seed), groups, gaps, n_jobs, scheduler)
    return carry_out(model, scheme, plan)


def plan_of(
    model: RiskModel,
    scheme: Scheme,
    seed: int,
    groups: int,
    gaps: str,
    n_jobs: int | None,
    scheduler: str | None,
) -> Plan:
    check_kind("The scheme", scheme, Bootstrap, KFold, Split, LeaveOneClusterOut)
    check_count(option("groups", "--groups"), groups, least=3, most=MOST_GROUPS)
    development = model._rows("validate")[0]
    unit = "cluster" if isinstance(scheme, LeaveOneClusterOut) else scheme.unit
    if unit == "cluster" and development.cohort.clusters is None:
        raise OptionError(
            "This scheme works on centres, so the model must name their column with "
            f"{option('cluster=', '--cluster')}."
        )
    grouping = development.grouping(unit)
    kind = (
        "conditional"
        if grouping.centre_of is not None and not grouping.whole_centres
        else "average"
    )
    use = Use(kind, at_bedside(gaps, development.recipe.impute))
    return Plan(development, grouping, use, seed, groups, n_jobs, scheduler, development.batch_size)


def carry_out(model: RiskModel, scheme: Scheme, plan: Plan) -> Validation:
    match scheme:
        case Bootstrap():
            return validate_by_bootstrap(model, scheme, plan)
        case KFold():
            return validate_by_folds(model, scheme, plan)
        case Split():
            return validate_by_split(model, scheme, plan)
        case LeaveOneClusterOut():
            return validate_by_centres(model, scheme, plan)


def default_scheme(*models: RiskModel) -> KFold | Bootstrap:
    """The optimism bootstrap fails for learners that memorise their rows."""
    learner = any(isinstance(model._rows("validate")[0], Classification) for model in models)
    return KFold(10, 5) if learner else Bootstrap()
