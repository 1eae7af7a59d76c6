"""Which family a cohort and its intercepts call for."""

from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.numerics.segments import Centres
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.family import Family, Logistic
from clinmodels.risk.engine.intercepts import FixedIntercepts, RandomIntercepts


def family_of(cohort: Cohort, intercepts: str) -> Family:
    outcome, clusters = cohort.outcome, cohort.clusters
    if isinstance(outcome, SurvivalOutcome):
        return Cox(outcome)
    if clusters is None or intercepts == "common":
        return Logistic(outcome.events)
    kind = RandomIntercepts if intercepts == "random" else FixedIntercepts
    return kind(outcome.events, Centres(clusters.of, len(clusters)))
