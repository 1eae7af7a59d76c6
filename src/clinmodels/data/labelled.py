"""Files of statistical packages, whose columns and values carry labels."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.errors import DataError

ValueLabels = Mapping[str, Mapping[float, str]]


def read_stata(file: Path) -> tuple[pd.DataFrame, ValueLabels]:
    import pyreadstat

    try:
        data, about = pyreadstat.read_dta(str(file))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(f"{file.name} is not a Stata file, or is damaged ({error}).") from None
    data.attrs["labels"] = {
        name: text for name, text in about.column_names_to_labels.items() if text
    }
    return data, about.variable_value_labels


def apply_labels(data: pd.DataFrame, value_labels: ValueLabels) -> pd.DataFrame:
    """Turn each column whose every value has a label into categories, in the order of its codes."""
    all_codes = {}
    for name, labels in value_labels.items():
        codes = sorted(data[name].dropna().unique())
        if codes and all(code in labels for code in codes):
            # Two codes that share a label stay two levels, as they are in Stata.
            uses = Counter(labels[code].strip() for code in codes)
            levels = [
                text if uses[text := labels[code].strip()] == 1 else f"{text} ({level_name(code)})"
                for code in codes
            ]
            data[name] = pd.Categorical(data[name], codes).rename_categories(levels)
            all_codes[name] = dict(zip(levels, map(float, codes), strict=True))
    if all_codes:
        data.attrs["codes"] = all_codes
    return data
