"""Why a sample cannot give a model, said in terms of its columns and levels."""

import numpy as np

from clinmodels.data.cells import level_name
from clinmodels.data.terms import Term
from clinmodels.document.cells import plural
from clinmodels.errors import FitError, SeparationError, option, quoted
from clinmodels.risk.replay import ONLY, Regression
from clinmodels.risk.sample import Sample


def check_candidates(regression: Regression) -> None:
    """Refuse too few rows, and columns that are constant or that others determine."""
    sample = regression.sample
    names, columns = sample.terms.column_names, sample.design.columns[1:]
    if len(sample) <= len(names) + 1:
        raise FitError(
            f"{plural(len(sample), 'row')} cannot determine {plural(len(names) + 1, 'parameter')}. "
            f"Rows used: {sample.account}."
        )
    everything = np.ones((1, 1 + len(names)), bool)
    estimable = regression.fitter.aliasing.estimable(ONLY, everything)[0, 1:]
    if estimable.all():
        return
    place = int(estimable.argmin())
    if not columns[place].any():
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
    weights = np.abs(np.linalg.lstsq(columns[:place].T, columns[place])[0])
    others = [names[other] for other in np.flatnonzero(weights > 1e-4 * weights.max())]
    raise FitError(
        f"{names[place]!r} follows exactly from {quoted(others)} in the rows used, so their "
        "effects cannot be told apart. Take one of them out of the formula."
    )


def check_final(regression: Regression) -> None:
    """Refuse a final model that did not converge, or has an infinite coefficient."""
    solution, sample = regression.fits.solution, regression.sample
    if not solution.converged[0]:
        raise FitError(
            "The fit did not converge. Look for extreme values or nearly identical predictors, or "
            "try fewer terms."
        )
    if not solution.diverged[0]:
        return
    infinite = solution.infinite[0, 1 : sample.design.width]
    terms = sample.terms.only(sample.terms.membership @ infinite)
    firth = option("penalty=cm.Firth()", "--penalty firth")
    for term in terms:
        if cause := _pure_level(sample, term):
            raise SeparationError(
                f"{cause}, so its effect is infinite. Use {firth}, or merge levels."
            )
    for term in terms:
        if cause := _cut_point(sample, term):
            raise SeparationError(
                f"{cause}, so the effect of {term.name} is infinite. Check that it is not part of "
                f"the outcome, and use {firth} if it belongs in the model."
            )
    raise SeparationError(
        f"The outcome is separated by {quoted(terms.names)}: for some patients it follows with "
        f"certainty, so the effects are infinite. Use {firth}, or fewer terms."
    )


def _pure_level(sample: Sample, term: Term) -> str:
    """A level, or a cell of an interaction, in which everyone has the same outcome."""
    values = np.stack([part.expression.evaluate(sample.values) for part in term.components], axis=1)
    for part, column in zip(term.components, values.T, strict=True):
        if not part.levels and len(np.unique(column)) > 2:
            return ""
    cells, cell_of, sizes = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    events = np.bincount(cell_of, sample.outcome.events)
    for cell, size, count in zip(cells, sizes, events, strict=True):
        if count in (0, size):
            levels = " and ".join(
                f"{part.subject} = "
                + (repr(part.levels[part.codes.index(code)]) if part.levels else level_name(code))
                for part, code in zip(term.components, cell, strict=True)
            )
            who = "The one patient" if size == 1 else f"All {size:,} patients"
            return f"{who} with {levels} had {sample.response.stated(bool(count))}"
    return ""


def _cut_point(sample: Sample, term: Term) -> str:
    if len(term.components) > 1 or term.components[0].levels:
        return ""
    part = term.components[0]
    values = part.expression.evaluate(sample.values)
    for happened in (True, False):
        high = sample.outcome.events == happened
        if (cut := values[~high].max()) <= values[high].min():
            return (
                f"Every patient with {part.subject} above {cut:g} had "
                f"{sample.response.stated(happened)}, and none below {values[high].min():g} did"
            )
    return ""
