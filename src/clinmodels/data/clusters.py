"""Which centre each row belongs to."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.data.cells import as_categories
from clinmodels.data.numerals import numbers_in
from clinmodels.data.spellings import level_key
from clinmodels.data.tables import codes_of, column_name, column_of
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError
from clinmodels.numerics.arrays import Indices


@dataclass(frozen=True)
class Clusters:
    variable: Variable  # its levels are the centres
    of: Indices  # each row's place among the levels, or -1 where it is missing

    @classmethod
    def read(cls, data: pd.DataFrame, column: str) -> "Clusters":
        variable, codes = read_variable(data, column, categorical=True)
        return cls(variable, pd.Index(variable.codes).get_indexer(codes))

    @property
    def names(self) -> tuple[str, ...]:
        return self.variable.levels or ()

    def __len__(self) -> int:
        return len(self.names)

    def __bool__(self) -> bool:
        """True also with no centres: a column without a label still names the centres."""
        return True

    def take(self, rows: Indices) -> "Clusters":
        """With only the centres that those rows have."""
        of = self.of[rows]
        present = np.flatnonzero(np.bincount(of + 1, minlength=len(self) + 1)[1:])
        variable = replace(
            self.variable,
            levels=tuple(self.names[place] for place in present),
            codes=tuple(self.variable.codes[place] for place in present),
        )
        return Clusters(variable, np.where(of < 0, -1, np.searchsorted(present, of)))


def known_centres(centres: Variable, data: pd.DataFrame) -> Indices:
    """Each row's place among a model's centres, or -1. A centre is known by its name or code."""
    theirs = as_categories(column_of(data, centres.name))
    ours = centres.levels or ()
    names = {level_key(name): place for place, name in enumerate(ours)}
    names |= {name: place for place, name in enumerate(ours)}
    codes = {code: place for place, code in enumerate(centres.codes)} if centres.coded else {}
    labelled = codes_of(data, column_name(data, centres.name))
    pairs = list(zip(theirs.categories, numbers_in(theirs.categories), strict=True))
    by_name = np.array([names.get(n, names.get(level_key(n), -1)) for n, _ in pairs], np.intp)
    by_code = np.array([codes.get(labelled.get(n, number), -1) for n, number in pairs], np.intp)
    if not labelled and (clash := (by_name >= 0) & (by_code >= 0) & (by_name != by_code)).any():
        if (by_name < 0).sum() == (by_code < 0).sum():
            place = int(clash.argmax())
            raise DataError(
                f"{centres.name} = {theirs.categories[place]} is both the name of one of the "
                f"model's centres and the code of centre {ours[by_code[place]]}. Give a file with "
                "the value labels."
            )
        by_name = by_code = min(by_name, by_code, key=lambda places: (places < 0).sum())
    return np.append(np.where(by_name < 0, by_code, by_name), -1)[theirs.codes]
