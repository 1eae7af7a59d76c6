"""The account of which rows an analysis used, and why it left out the others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.assumptions import assumed_of
from clinmodels.data.expressions import Values
from clinmodels.data.tables import source_of
from clinmodels.errors import DataError, listing
from clinmodels.numerics.arrays import Mask


@dataclass(frozen=True)
class RowAccount:
    source: str  # the file's name, if there was one
    condition: str  # that chose the rows, if any
    given: int
    used: int
    missing: Mapping[str, int]  # of the rows left out, how many lack each column
    assumed: tuple[str, ...] = ()  # in reading the file and the columns used
    part: str = ""  # of the rows used, after a split

    @property
    def left_out(self) -> int:
        return self.given - self.used

    def __str__(self) -> str:
        text = f"{self.used:,}"
        text += f" from {self.source}" if self.source else ""
        text += f" where {self.condition}" if self.condition else ""
        if self.left_out:
            text += f"; {self.left_out:,} of {self.given:,} left out for {_gaps(self.missing)}"
        else:
            text += "; none left out"
        text += f"; {self.part}" if self.part else ""
        return f"{text} (assumed: {'; '.join(self.assumed)})" if self.assumed else text


def complete_rows(data: pd.DataFrame, values: Values) -> tuple[Mask, RowAccount]:
    """The rows that have all these values."""
    complete, missing = np.ones(len(data), bool), {}
    for name, column in values.items():
        gaps = np.isnan(column)
        if gaps.any():
            complete &= ~gaps
            missing[name] = int(gaps.sum())
    if not complete.any():
        raise DataError(f"No row of {source_of(data)} is complete, because of {_gaps(missing)}.")
    source = data.attrs.get("source", "")
    condition = data.attrs.get("where", "")
    used, assumed = int(complete.sum()), assumed_of(data, values)
    return complete, RowAccount(source, condition, len(data), used, missing, assumed)


def _gaps(missing: Mapping[str, int]) -> str:
    worst_first = sorted(missing.items(), key=lambda item: -item[1])
    return "missing " + listing(f"{name} ({count:,})" for name, count in worst_first)
