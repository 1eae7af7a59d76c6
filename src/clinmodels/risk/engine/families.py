"""Which family a cohort and its intercepts call for."""

from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.family import Family, Logistic
from clinmodels.risk.engine.intercepts import FixedIntercepts, RandomIntercepts


def family_of(cohort: Cohort, intercepts: str) -> Family:
    outcome = cohort.outcome
    if isinstance(outcome, SurvivalOutcome):
        return Cox(outcome)
    if intercepts == "common" or cohort.centres is None:
        return Logistic(outcome.events)
    kind = RandomIntercepts if intercepts == "random" else FixedIntercepts
    return kind(outcome.events, cohort.centres)
