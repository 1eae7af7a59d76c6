"""What a model without its rows knows of its making."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clinmodels.risk.equation import Equation
from clinmodels.risk.inference.contrasts import bare_ratios
from clinmodels.risk.recipe import Recipe


@dataclass(frozen=True)
class Record:
    origin: Literal["developed", "published", "recalibrated"]
    recipe: Recipe
    coefficients: pd.DataFrame
    covariance: pd.DataFrame | None = None
    n: int | None = None
    events: int | None = None
    log_likelihood: float | None = None
    notes: tuple[str, ...] = ()


def bare_table(equation: Equation) -> pd.DataFrame:
    """The coefficients, with no errors."""
    table = bare_ratios(equation.names, np.asarray(equation.coefficients))
    return table if equation.hazard is None else table.iloc[1:]
