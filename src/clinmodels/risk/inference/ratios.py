"""Each predictor's effect as a comparison of two patients, in numbers and in words."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clinmodels.data.limits import LARGEST
from clinmodels.data.tables import fold
from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.document import cells
from clinmodels.errors import OptionError, listing, option, suggestion
from clinmodels.numerics.arrays import Mask, Matrix, Vector
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.inference.contrasts import bare_ratios, contrast_table, final_contrasts
from clinmodels.risk.inference.patients import patient_rows, typical_values


class Change(NamedTuple):
    predictor: str
    name: str  # of its row
    words: str  # the subject of its sentence
    start: float
    end: float


def ratio_table(regression: Regression, per: Mapping[str, Any], adjusted: bool) -> pd.DataFrame:
    sample = regression.sample
    steps, typical = _steps(sample.terms, per), typical_values(sample)
    if adjusted:
        table = partial(final_contrasts, regression)
        return _ratios(regression, regression.fits.included[0], steps, typical, table)
    tables = []
    for variable in sample.terms.variables:
        alone = np.array([term.variables == (variable.name,) for term in sample.terms])
        if alone.any():
            own = regression.of_terms(sample.terms.only(alone))
            table = partial(contrast_table, own, own.full)
            tables.append(_ratios(own, alone[alone], steps, typical, table))
    return pd.concat(tables) if tables else _no_ratios()


def _ratios(
    regression: Regression,
    kept: Mask,
    steps: Mapping[str, Any],
    typical: Mapping[str, float],
    table_of: Callable[[Matrix, list[str]], pd.DataFrame],
) -> pd.DataFrame:
    terms, values = regression.sample.terms.only(kept), regression.cohort.values
    changes = [
        change
        for variable in terms.variables
        for change in _changes(variable, terms, values[variable.name], steps.get(variable.name))
    ]
    if not changes:
        return _no_ratios()
    predictors, names, words, *sides = map(list, zip(*changes, strict=True))
    starts, ends = (patient_rows(regression, kept, typical, predictors, side) for side in sides)
    table = table_of(ends - starts, names)
    measure = "odds" if regression.cohort.is_binary else "hazard"
    sentences = [
        _sentence(subject, row, measure, _held_at(predictor, terms, typical))
        for subject, row, predictor in zip(words, table.to_dict("records"), predictors, strict=True)
    ]
    return table.assign(predictor=predictors, sentence=sentences)


def _no_ratios() -> pd.DataFrame:
    return bare_ratios([], np.empty(0)).assign(predictor="", sentence="")


def _steps(terms: Terms, per: Mapping[str, Any]) -> dict[str, Any]:
    name = option("per", "--per")
    numbers = {fold(v.name): v.name for v in terms.variables if not v.levels}
    for predictor, step in per.items():
        if fold(predictor) not in numbers:
            raise OptionError(
                f"{name} names {predictor!r}, which is not a numeric predictor. "
                + suggestion(predictor, numbers.values())
            )
        ends = tuple(step) if isinstance(step, tuple | list) else (0, step)
        numeric = all(isinstance(end, Real) and abs(float(end)) <= LARGEST for end in ends)
        if not (numeric and len(set(ends)) == len(ends) == 2):
            raise OptionError(
                f"{name} needs an increment or two different values for {predictor!r}, not "
                f"{step!r}."
            )
    return {numbers[fold(predictor)]: step for predictor, step in per.items()}


def _changes(variable: Variable, terms: Terms, values: Vector, step: Any) -> list[Change]:
    name = variable.name
    parts = [p for term in terms for p in term.components if name in p.expression.columns]

    def between(start: float, end: float) -> Change:
        first, second = _written(variable, start), _written(variable, end)
        return Change(
            name, f"{name}: {second} vs {first}", f"{name} = {second}, against {first},", start, end
        )

    if variable.levels:
        reference, *others = next(
            (p.codes for p in parts if p.subject == name and p.levels), variable.codes
        )
        return [between(reference, code) for code in others]
    if isinstance(step, tuple | list):
        return [between(*map(float, step))]
    low, lower, middle, upper, high = np.nanquantile(
        values, [0, 0.25, 0.5, 0.75, 1], method="lower"
    )
    if step is None and not ((values > low) & (values < high)).any():
        return [between(low, high)]
    if all(part.expression.column is not None and not part.knots for part in parts):
        size = cells.exact(step or 1)
        return [Change(name, f"{name}: per {size}", f"Each rise of {size} in {name}", 0, step or 1)]
    if step is not None:
        return [between(middle, middle + step)]
    only = parts[0].expression
    if (
        {part.expression for part in parts} == {only}
        and only.columns == (name,)
        and not parts[0].knots
    ):
        results = only.evaluate({name: values})
        if np.isin(results[~np.isnan(results)], (0, 1)).all():  # such as I(age >= 65)
            start, end = (values[np.argmax(results == result)] for result in (0, 1))
            return [Change(name, f"{parts[0].subject}: yes vs no", parts[0].subject, start, end)]
    return [between(lower, upper) if lower < upper else between(low, high)]


def _written(variable: Variable, value: float) -> str:
    return variable.level_of(value) if variable.levels else cells.exact(value)


def _held_at(name: str, terms: Terms, typical: Mapping[str, float]) -> str:
    """The values of the predictors that this one's effect depends on."""
    partners = {n for term in terms if name in term.variables for n in term.variables}
    held = [
        f"{other.name} = {_written(other, typical[other.name])}"
        for other in terms.variables
        if other.name in partners - {name}
    ]
    return f", where {listing(held)}" if held else ""


def _sentence(words: str, row: Mapping[Any, float], measure: str, where: str) -> str:
    value = row["ratio"]
    if not math.isfinite(row["estimate"]):
        return f"{words} separates the outcome, so it has no finite {measure} ratio."
    if not 0 < value < math.inf:
        return (
            f"{words} is far beyond these data. Name a smaller step with {option('per', '--per')}."
        )
    effect = f"{cells.percent(abs(value - 1))} {'higher' if value > 1 else 'lower'} {measure}"
    times, interval = cells.ratio(value, row["lower"], row["upper"])
    effect = f"{times} times the {measure}" if value >= 2 else effect
    detail = f"ratio {times}" + (f", 95% CI {interval}" if interval else "")
    return f"{words} goes with {effect}{where} ({detail})."
