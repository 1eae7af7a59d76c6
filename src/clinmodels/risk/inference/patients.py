"""Typical patients, each unlike the others in one predictor, as contrasts of a fit."""

from collections.abc import Mapping, Sequence

import numpy as np

from clinmodels.document import cells
from clinmodels.errors import OptionError
from clinmodels.numerics.arrays import Mask, Matrix, Vector
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.sample import Sample


def typical_values(sample: Sample) -> dict[str, float]:
    """A number's median, and a category's reference level."""
    typical = {
        variable.name: variable.codes[0]
        if variable.levels
        else float(np.nanquantile(sample.cohort.values[variable.name], 0.5, method="lower"))
        for variable in sample.terms.variables
    }
    parts = [part for term in sample.terms for part in term.components if part.levels]
    return typical | {part.subject: part.codes[0] for part in parts if part.subject in typical}


def patient_rows(
    regression: Regression,
    kept: Mask,
    typical: Mapping[str, float],
    changed: str | Sequence[str],
    values: Vector | Sequence[float],
) -> Matrix:
    """The linear predictors of typical patients, each with its value in the `changed` predictor."""
    sample, names = regression.sample, np.broadcast_to(changed, len(values))
    patients = {
        variable.name: np.where(names == variable.name, values, typical[variable.name])
        for variable in sample.terms.variables
    }
    raw = np.stack(list(sample.terms.columns(patients)), axis=1)
    rows = np.zeros((len(values), regression.fitter.empty.shape[1]))
    rows[:, 0] = 1
    scaled = (raw - sample.scaling.centre) / sample.scaling.scale
    rows[:, 1 : sample.width] = np.where(kept @ sample.terms.membership, scaled, 0)
    if not (finite := np.isfinite(rows).all(axis=1)).all():
        first = int(finite.argmin())
        raise OptionError(
            f"The model cannot be computed for {names[first]} = {cells.exact(values[first])}."
        )
    return rows
