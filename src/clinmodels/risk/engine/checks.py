"""Why a sample cannot give a model, said in terms of its columns and levels."""

import numpy as np

from clinmodels.data.cells import level_name
from clinmodels.data.expressions import Values
from clinmodels.data.terms import Term
from clinmodels.errors import FitError, SeparationError, option, plural, quoted
from clinmodels.numerics.aliasing import Aliasing
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.engine.replay import ONLY, Regression
from clinmodels.risk.penalties import Tuned
from clinmodels.risk.responses import event_of


def check_candidates(regression: Regression) -> None:
    """Refuse too few rows, and columns that are constant or that others determine."""
    sample, fitter = regression.sample, regression.fitter
    names = sample.terms.column_names
    if (constant := np.isinf(sample.scaling.scale)).any():
        place = int(constant.argmax())
        term = sample.terms.terms[int(sample.terms.membership[:, place].argmax())]
        if len(term.components) > 1 and any(part.levels for part in term.components):
            raise FitError(
                f"No patient has a value for {names[place]!r}, so the interaction {term.name} "
                "cannot be estimated. Merge levels, or take it out of the formula."
            )
        raise FitError(
            f"{names[place]!r} is the same in every row used, so it cannot predict anything. "
            "Take it out of the formula."
        )
    if isinstance(regression.recipe.penalty, Tuned):
        return
    if len(sample) <= sample.width:
        raise FitError(
            f"{plural(len(sample), 'row')} cannot determine {plural(sample.width, 'parameter')}. "
            f"Rows used: {sample.cohort.account}."
        )
    if not fitter.aliasing.affected.any():
        return
    member, everything = ONLY + fitter.aliasing.affected.argmax(), np.ones((1, sample.width), bool)
    design = fitter.design.take(member)
    estimable = Aliasing.among_rows(design, regression.whole.train).estimable(ONLY, everything)[0]
    if estimable.all():
        place = int(fitter.aliasing.estimable(member, everything)[0, 1:].argmin())
        if not sample.cohort.is_binary:
            raise FitError(
                f"{names[place]!r} adds information only in patients who were censored before the "
                "first event, so its effect cannot be estimated. Take it out of the formula."
            )
        random = option('intercepts="random"', "--intercepts random")
        raise FitError(
            f"{names[place]!r} does not vary within the centres that have both outcomes, so fixed "
            f"intercepts absorb it. Take it out of the formula, or use {random}."
        )
    place, gram = int(estimable.argmin()), design.gram(regression.whole.train)[0]
    weights = np.abs(np.linalg.lstsq(gram[:place, :place], gram[place, :place])[0])[1:]
    others = [names[other] for other in np.flatnonzero(weights > 1e-4 * weights.max(initial=0))]
    raise FitError(
        f"{names[place - 1]!r} follows exactly from {quoted(others)} in the rows used, so their "
        "effects cannot be told apart. Take one of them out of the formula."
    )


def check_final(regression: Regression) -> None:
    """Refuse a final model that did not converge, is infinite, or would be shrunk to nothing."""
    solution, factor = regression.fits.solution, regression.fits.factor
    if not solution.converged[0]:
        raise FitError(
            "The fit did not converge. Look for extreme values or nearly identical predictors, or "
            "try fewer terms."
        )
    if solution.diverged[0]:
        raise _separation(regression)
    if factor is not None and not factor[0] > 0:
        raise FitError(
            f"The {regression.recipe.shrink} shrinkage factor is 0: the candidates predict no "
            "better than noise would, so shrinking would leave no model."
        )


def _separation(regression: Regression) -> SeparationError:
    sample, cohort = regression.sample, regression.cohort
    infinite = regression.fits.solution.infinite[0, 1 : sample.width]
    terms = sample.terms.only(sample.terms.membership @ infinite)
    if not len(terms):
        return SeparationError(
            "The centres alone separate the outcome: nearly every one has only events or none, so "
            "the SD between them is infinite. Check that the outcome is not a trait of the centre."
        )
    firth = option("penalty=cm.Firth()", "--penalty firth")
    if regression.recipe.intercepts == "random":
        firth += " with fixed or common intercepts"
    for each in range(cohort.sets):
        values = {name: v[each] if v.ndim > 1 else v for name, v in regression.values.items()}
        for term in terms:
            if cause := _pure_level(cohort, values, term):
                return SeparationError(
                    f"{cause}, so its effect is infinite. Use {firth}, or merge levels."
                )
        for term in terms if cohort.is_binary else ():
            if cause := _cut_point(cohort, values, term):
                return SeparationError(
                    f"{cause}, so the effect of {term.name} is infinite. Check that it is not part "
                    f"of the outcome, and use {firth} if it belongs in the model."
                )
    what = "it follows" if cohort.is_binary else "the order of the events follows"
    return SeparationError(
        f"The outcome is separated by {quoted(terms.names)}: for some patients {what} with "
        f"certainty, so the effects are infinite. Use {firth}, or fewer terms."
    )


def _pure_level(cohort: Cohort, values: Values, term: Term) -> str:
    """A level, or a cell of an interaction, in which everyone has the same outcome."""
    columns = np.stack([part.expression.evaluate(values) for part in term.components], axis=1)
    for part, column in zip(term.components, columns.T, strict=True):
        if not part.levels and len(np.unique(column)) > 2:
            return ""
    cells, cell_of, sizes = np.unique(columns, axis=0, return_inverse=True, return_counts=True)
    events = np.bincount(cell_of, cohort.outcome.events)
    for cell, size, count in zip(cells, sizes, events, strict=True):
        if count == 0 or (count == size and cohort.is_binary):
            levels = " and ".join(
                f"{part.subject} = "
                + (repr(part.levels[part.codes.index(code)]) if part.levels else level_name(code))
                for part, code in zip(term.components, cell, strict=True)
            )
            who = "The one patient" if size == 1 else f"All {size:,} patients"
            return f"{who} with {levels} had {event_of(cohort.response).stated(bool(count))}"
    return ""


def _cut_point(cohort: Cohort, values: Values, term: Term) -> str:
    if len(term.components) > 1 or term.components[0].levels:
        return ""
    part = term.components[0]
    column = part.expression.evaluate(values)
    for happened in (True, False):
        high = cohort.outcome.events == happened
        if (cut := column[~high].max()) <= column[high].min():
            return (
                f"Every patient with {part.subject} above {cut:g} had "
                f"{event_of(cohort.response).stated(happened)}, and none below "
                f"{column[high].min():g} did"
            )
    return ""
