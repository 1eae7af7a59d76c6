"""A model as a file: its equation and its record, which check themselves when opened."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from clinmodels.data.events import Event
from clinmodels.data.follow_up import FollowUp
from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.document.files import PathLike
from clinmodels.document.plain import plain
from clinmodels.document.saved import Form, SavedFile, write_saved
from clinmodels.errors import DataError, Error, OptionError, as_list
from clinmodels.missing.imputers import Chained, MultivariateNormal
from clinmodels.risk.centres import CentreEffects
from clinmodels.risk.equation import Equation, Hazard
from clinmodels.risk.models.record import Record
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.risk.penalties import Firth, Lasso, Ridge
from clinmodels.risk.probes import fingerprint
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.responses import Unread
from clinmodels.risk.selection import Backward, Forward

KIND = "risk model"
_STEPS = {
    kind.__name__: kind
    for kind in (Backward, Forward, Firth, Ridge, Lasso, Chained, MultivariateNormal)
}
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class SavedStep(Form):
    kind: str
    options: dict[str, Any]


@dataclass(frozen=True)
class SavedRecipe(Form):
    formula: str
    select: SavedStep | None
    penalty: SavedStep | None
    shrink: str | None
    impute: SavedStep | None
    cluster: str | None
    intercepts: str


@dataclass(frozen=True)
class SavedEffects(Form):
    effects: Numbers
    errors: Numbers
    adjusted: tuple[bool, ...]
    sd: float | None


@dataclass(frozen=True)
class SavedHazard(Form):
    horizon: float
    times: Numbers
    multiples: Numbers


@dataclass(frozen=True)
class SavedTable(Form):
    """JSON has no NaN or infinity, so they are written as text."""

    rows: tuple[str, ...]
    columns: dict[str, tuple[float | Literal["nan", "inf", "-inf"], ...]]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "SavedTable":
        columns: dict[str, Any] = {
            str(name): tuple(v if np.isfinite(v) else str(v) for v in column.tolist())
            for name, column in table.items()
        }
        return cls(tuple(table.index), columns)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {name: [float(v) for v in column] for name, column in self.columns.items()},
            list(self.rows),
            dtype=float,
        )


@dataclass(frozen=True)
class SavedModel(Form):
    origin: Literal["developed", "published", "recalibrated"]
    recipe: SavedRecipe
    outcome: Event | FollowUp | Unread
    terms: Terms
    coefficients: dict[str, float]
    centres: Variable | None
    centre_effects: SavedEffects | None
    hazard: SavedHazard | None
    table: SavedTable
    covariance: SavedTable | None
    n: int | None
    events: int | None
    log_likelihood: float | None
    notes: tuple[str, ...]
    checks: Numbers  # what `fingerprint` gave when it was saved


def save_model(model: RegressionModel, path: PathLike, horizons: Iterable[float]) -> None:
    equation, record = at_horizons(model._predictor, horizons), model._record()
    effects, hazard = equation.effects, equation.hazard
    recipe = {
        name: SavedStep(type(step).__name__, plain(asdict(step)))
        if type(step) in _STEPS.values()
        else step
        for name, step in vars(record.recipe).items()
    }
    saved = SavedModel(
        record.origin,
        SavedRecipe(**recipe),  # type: ignore[arg-type]
        equation.response,
        equation.terms,
        dict(zip(equation.names, equation.coefficients.tolist(), strict=True)),
        equation.centres,
        None
        if effects is None
        else SavedEffects(
            tuple(effects.effects[0].tolist()),
            tuple(effects.errors[0].tolist()),
            tuple((effects.adjusted[0] > 0).tolist()),
            model.cluster_sd,
        ),
        None
        if hazard is None
        else SavedHazard(
            float(hazard.horizon), tuple(hazard.times.tolist()), tuple(hazard.multiples.tolist())
        ),
        SavedTable.of(record.coefficients),
        None if record.covariance is None else SavedTable.of(record.covariance),
        record.n,
        record.events,
        record.log_likelihood,
        record.notes,
        tuple(fingerprint(equation, record).tolist()),
    )
    write_saved(path, KIND, saved)


def at_horizons(equation: Equation, horizons: Iterable[float]) -> Equation:
    """Without the times of the events, which are patients' own."""
    hazard, wanted = equation.hazard, as_list(horizons)
    if hazard is None:
        if wanted:
            raise OptionError("Only a Cox model has horizons.")
        return equation
    known = [hazard.horizon] if hazard.stepwise else hazard.times.tolist()
    times, multiples = np.transpose(
        sorted({time: hazard.at(time) for time in [*known, *wanted]}.items())
    )
    return replace(equation, hazard=Hazard(hazard.horizon, times, multiples, stepwise=False))


def load_model(file: SavedFile) -> RegressionModel:
    if file.kind != KIND:
        raise DataError(f"{file.name} holds a saved {file.kind!r}, and no risk model.")
    saved = file.parse(SavedModel)
    try:
        equation, record = _equation(saved), _record(saved)
        found = fingerprint(equation, record)
        sound = list(saved.coefficients) == equation.names and found.shape == np.shape(saved.checks)
        model = RegressionModel(equation, record)
        model._describe()
    except (Error, ArithmeticError, LookupError, TypeError, ValueError):
        sound = False  # parts that don't fit together
    if not (sound and np.allclose(found, saved.checks, rtol=1e-10, atol=0)):
        raise file.damaged("it no longer gives the risks that it gave when it was saved")
    return model


def _equation(saved: SavedModel) -> Equation:
    effects = hazard = None
    if (own := saved.centre_effects) is not None:
        ones, sd = np.ones((1, len(own.effects))), None if own.sd is None else np.array([own.sd])
        effects = CentreEffects(
            np.array([own.effects]),
            np.array([own.errors]),
            ones,
            sd,
            np.array([own.adjusted], float),
        )
    if (baseline := saved.hazard) is not None:
        hazard = Hazard(
            baseline.horizon, np.array(baseline.times), np.array(baseline.multiples), stepwise=False
        )
    coefficients = np.array(list(saved.coefficients.values()))
    return Equation(saved.outcome, saved.terms, saved.centres, coefficients, effects, hazard)


def _record(saved: SavedModel) -> Record:
    recipe: dict[str, Any] = {
        name: _STEPS[step.kind](**step.options) if isinstance(step, SavedStep) else step
        for name, step in vars(saved.recipe).items()
    }
    covariance = None if saved.covariance is None else saved.covariance.table()
    known = (saved.n, saved.events, saved.log_likelihood, saved.notes)
    return Record(saved.origin, Recipe(**recipe), saved.table.table(), covariance, *known)
