"""The methods of a paper, written from the recipe."""

from typing import TYPE_CHECKING

from clinmodels.document import cells
from clinmodels.errors import listing, plural
from clinmodels.risk.classifier import Classification
from clinmodels.risk.fits import Development
from clinmodels.risk.gaps import imputed_apart
from clinmodels.risk.responses import event_of

if TYPE_CHECKING:
    from clinmodels.validation.internal.result import Validation


def methods_paragraphs(check: "Validation") -> list[str]:
    development = check._development
    return [
        " ".join([*_model(development), _gaps(check), *_steps(development)]),
        " ".join([check._procedure, *_measures(check)]),
    ]


def _model(development: Development) -> list[str]:
    cohort, terms = development.cohort, development.sample.terms
    outcome = event_of(cohort.response).stated()
    if isinstance(development, Classification):
        model = f"the risk of {outcome} with scikit-learn's {type(development.estimator).__name__}"
    elif cohort.outcome.horizon is None:
        model = f"the risk of {outcome} by logistic regression"
    else:
        horizon = cells.exact(cohort.outcome.horizon)
        model = (
            f"the risk of {outcome} by time {horizon} with a Cox model, using Efron's rule for "
            "tied times"
        )
    sentences = [f"We modelled {model}, in {plural(len(cohort), 'patient')}."]
    if len(terms):
        sentences.append(
            f"The candidate terms were {listing(terms.names, len(terms))} "
            f"({plural(len(terms.column_names), 'parameter')})."
        )
    if splines := {
        part.subject: len(part.knots) for term in terms for part in term.components if part.knots
    }:
        curved = listing(
            (f"{name} ({knots} knots)" for name, knots in splines.items()), len(splines)
        )
        sentences.append(
            f"We used restricted cubic splines for {curved}, with the knots fixed once from all "
            "rows."
        )
    return sentences


def _gaps(check: "Validation") -> str:
    cohort = check._development.cohort
    left_out = (
        f"We left out {plural(cohort.account.left_out, 'patient')} with missing values."
        if cohort.account.left_out
        else ""
    )
    if cohort.imputer is None:
        return left_out or "No value that the model needs was missing."
    outcome = "the outcome" if cohort.is_binary else "the event and the Nelson-Aalen hazard"
    held = listing(["all candidates", outcome, *(["the centre"] if cohort.clusters else [])])
    made = f"For missing predictors we made {cohort.imputer}. The imputation model held {held}."
    if imputed_apart(cohort):
        made += (
            " Patients with and without the event were imputed apart, to keep curves and "
            "interactions."
        )
    return f"{left_out} {made}".strip()


def _steps(development: Development) -> list[str]:
    recipe = development.recipe
    steps = recipe.steps[recipe.impute is not None :]
    sentences = [f"The model was developed with {listing(steps, len(steps))}."] if steps else []
    if recipe.intercepts == "random":
        sentences.append(
            "The random intercepts were integrated out by adaptive Gauss-Hermite quadrature."
        )
    if development.cohort.sets > 1 and not isinstance(development, Classification):
        tests = (
            ", and terms were selected by pooled tests, so that all imputed sets share one model"
            if recipe.select
            else ""
        )
        sentences.append(f"Estimates were pooled by Rubin's rules{tests}.")
    return sentences


def _measures(check: "Validation") -> list[str]:
    cohort, plan = check._development.cohort, check._plan
    c = "the C statistic (with DeLong's interval)" if cohort.is_binary else "Harrell's C"
    brier = (
        "the Brier score"
        if cohort.is_binary
        else "the Brier score at the horizon, weighted for censoring"
    )
    sentences = [
        f"We measured discrimination by {c}, calibration by its slope and intercept, and overall "
        f"accuracy by Nagelkerke's R2 and {brier}."
    ]
    if check._without_each_centre:
        sentences.append("Where a jackknife over the centres gave a wider interval, we used that.")
    if cohort.imputer is not None:
        sentences.append(
            "Predictions for patients with gaps were averaged over imputations that did not use "
            "the outcome."
            if plan.use.bedside
            else "Imputation was repeated after resampling; performance was measured in each "
            "imputed set and then pooled."
        )
    if check.model._predictor.has_centre_effects:
        used = (
            "each patient's own centre" if plan.use.kind == "conditional" else "the average centre"
        )
        sentences.append(f"Every prediction that was judged used the intercept of {used}.")
    return sentences
