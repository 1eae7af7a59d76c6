"""Published tables know male and female, and patients' files often say M and F."""

import numpy as np
import pandas as pd

from clinmodels.data.cells import as_categories
from clinmodels.data.tables import column_of, fold
from clinmodels.reference.charts import Groups

SEXES = ("male", "female")
_SEX_OF = {
    **dict.fromkeys(("m", "male", "boy", "boys", "man", "men", "männlich", "hombre", "男"), "male"),
    **dict.fromkeys(
        ("f", "female", "girl", "girls", "woman", "women", "weiblich", "mujer", "女"), "female"
    ),
}


def sex_named(text: object) -> str | None:
    return _SEX_OF.get(fold(text))


def with_sexes_named(data: pd.DataFrame, by: Groups) -> pd.DataFrame:
    """The column of groups in the reference's own words, if they are sexes."""
    if not set(by.levels) <= set(SEXES):
        return data
    column = as_categories(column_of(data, by.name))
    names = np.array([*(sex_named(level) or level for level in column.categories), None])
    named = pd.DataFrame({by.name: names[column.codes]}, data.index)
    named.attrs = data.attrs
    return named
