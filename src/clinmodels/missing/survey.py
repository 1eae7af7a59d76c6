"""A whole table as the variables that can enter a model of its gaps, and the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from clinmodels.data.tables import column_name, column_of
from clinmodels.data.variables import Variable, read_variable
from clinmodels.missing.columns import MOST_FIXED_LEVELS
from clinmodels.missing.imputers import column_names
from clinmodels.numerics.arrays import Mask, Vector


@dataclass(frozen=True)
class Survey:
    variables: Sequence[Variable]
    values: Mapping[str, Vector]
    gaps: Mapping[str, Mask]  # of every column, the ones set aside too
    aside: Mapping[str, str]  # why, as in 'holds dates'


def names_in(data: pd.DataFrame, names: object) -> list[str]:
    """The table's own spelling of the columns that a user has named."""
    return list(dict.fromkeys(column_name(data, name) for name in column_names(names)))


def survey(data: pd.DataFrame, names: Sequence[str]) -> Survey:
    variables, values, gaps, aside = [], {}, {}, {}
    for name in names:
        column = column_of(data, name)
        gaps[name] = column.isna().to_numpy()
        if gaps[name].all():
            aside[name] = "has no observed value"
        elif types.infer_dtype(column).startswith(("date", "time", "period")):
            aside[name] = "holds dates or times"
        else:
            variable, numbers = read_variable(data, name)
            gaps[name] = np.isnan(numbers)
            observed = numbers[~gaps[name]]
            levels = len(pd.unique(observed)) if variable.levels else 0
            if levels > max(MOST_FIXED_LEVELS, 0.9 * len(observed)):
                aside[name] = "looks like an identifier or free text"
            else:
                variables.append(variable)
                values[name] = numbers
    return Survey(variables, values, gaps, aside)
