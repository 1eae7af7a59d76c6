"""The reference levels that a paper's table leaves unnamed."""

import pandas as pd

from clinmodels.data.cells import as_categories, level_name
from clinmodels.data.numerals import numbers_in
from clinmodels.data.spellings import level_key
from clinmodels.data.tables import codes_of, column_name, column_of
from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.errors import DataError, quoted

REFERENCE = "(reference)"  # the one level that has no coefficient
OTHER = "(other)"  # every level but those that a comparison names


def with_references_named(terms: Terms, data: pd.DataFrame) -> pd.DataFrame:
    """The table with those levels renamed, where it leaves no doubt which they are."""
    for variable in _open(terms):
        renamed, data = _renamed(variable, data)[0], data.copy(deep=False)
        data[column_name(data, variable.name)] = renamed
    return data


def references_in(terms: Terms, data: pd.DataFrame) -> dict[str, list[str]]:
    """The table's levels that stand in for those."""
    return {
        variable.name: spare for variable in _open(terms) if (spare := _renamed(variable, data)[1])
    }


def _open(terms: Terms) -> list[Variable]:
    return [v for v in terms.variables if v.levels and v.levels[0] in (REFERENCE, OTHER)]


def _renamed(variable: Variable, data: pd.DataFrame) -> tuple[pd.Categorical, list[str]]:
    unnamed, *named = levels = variable.levels or ()
    theirs = as_categories(column_of(data, variable.name))
    known = {level_key(level): place for place, level in enumerate(levels)}
    codes = codes_of(data, column_name(data, variable.name))
    spellings = [
        [level_key(level) for level in theirs.categories],
        [
            level_name(codes.get(n, x))
            for n, x in zip(theirs.categories, numbers_in(theirs.categories), strict=True)
        ],
    ]
    keys = max(spellings, key=lambda names: sum(name in known for name in names))
    spare = [level for level, key in zip(theirs.categories, keys, strict=True) if key not in known]
    absent = [level for level in named if level_key(level) not in keys]
    advice = "Name all the levels, giving the reference a coefficient of 0."
    if spare and absent:
        raise DataError(
            f"The model has {variable.name} = {quoted(absent)}, which is not in the data, and the "
            f"data have {quoted(spare)}, which is not in the model. If that is no mistake: {advice}"
        )
    if len(spare) > 1 and unnamed == REFERENCE:
        raise DataError(
            f"The levels {quoted(spare)} of {variable.name!r} have no coefficient, and only one "
            f"can be the reference. {advice}"
        )
    places = pd.Series([*(known.get(key, 0) for key in keys), -1]).to_numpy()
    return pd.Categorical.from_codes(places[theirs.codes], levels), spare
