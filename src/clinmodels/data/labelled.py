"""Files of statistical packages, whose columns and values carry labels."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from clinmodels.data.assumptions import assume
from clinmodels.data.cells import level_name
from clinmodels.data.columns import as_text, tidy
from clinmodels.data.limits import check_shape
from clinmodels.data.numerals import LONGEST_EXACT, cells_of, whole_numbers
from clinmodels.data.tables import ByColumn, with_columns
from clinmodels.errors import DataError, listing, option

ValueLabels = Mapping[str, Mapping[Any, str]]

PACKAGES = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}
_XPORT_RECORD = 80  # bytes; the format does not say how many rows there should be


def read_labelled(file: Path, encoding: str | None) -> tuple[pd.DataFrame, ValueLabels]:
    """The file's own missing codes (Stata's .a, SPSS's user-missing values) are missing."""
    import pyreadstat

    package, function = PACKAGES[file.suffix.lower()]
    read = getattr(pyreadstat, function)
    if _is_cut_short(file):
        raise DataError(f"{file.name} is cut short, so rows or labels are lost. Get a whole copy.")
    try:
        _, about = read(os.fspath(file), metadataonly=True, encoding=encoding)
        check_shape(file.name, about.number_rows or 0, about.number_columns)
        data, about = read(os.fspath(file), encoding=encoding)
        value_labels = about.variable_value_labels
        if catalog := _catalog(file):
            _, stored_formats = pyreadstat.read_sas7bcat(os.fspath(catalog), encoding=encoding)
            formats = stored_formats.value_labels
            used = about.variable_to_label.items()
            value_labels = {name: formats[form] for name, form in used if form in formats}
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise DataError(
            f"Cannot read {file.name} as {package} data ({error}). It may be damaged or of another "
            f"format; or name its encoding with {option('encoding=', '--encoding')}."
        ) from None
    stored = about.readstat_variable_types
    data = with_columns(data, [_plain(column, stored[name]) for name, column in data.items()])
    labels = about.column_names_to_labels.items()
    data.attrs["labels"] = ByColumn((name, text) for name, text in labels if text)
    if catalog and value_labels:
        assume(data, f"the value labels are those of {catalog.name}")
    return data, value_labels


def apply_labels(
    data: pd.DataFrame, value_labels: ValueLabels, categorical: Collection[str] = ()
) -> pd.DataFrame:
    """Turn each column whose every value has a label into categories, in the order of its codes.

    In a `categorical` column, a value without a label stands for itself.
    """
    all_codes, partly = ByColumn(), ByColumn()
    for name, labels in value_labels.items():
        codes = sorted(data[name].dropna().unique())
        texts = {code: labels.get(code, "").strip() or level_name(code) for code in codes}
        labelled = [code for code in codes if code in labels]
        if labelled and (len(labelled) == len(codes) or name in categorical):
            # Two codes that share a label stay two levels, as they are in Stata.
            uses = Counter(texts.values())
            levels = [t if uses[t] == 1 else f"{t} ({level_name(c)})" for c, t in texts.items()]
            if types.is_numeric_dtype(data[name]):
                all_codes[name] = dict(zip(levels, map(float, codes), strict=True))
            data[name] = pd.Categorical(data[name], codes).rename_categories(levels)
        elif labelled and types.is_numeric_dtype(data[name]):
            partly[name] = listing((f"{level_name(c)} = {texts[c]}" for c in labelled), most=3)
    if all_codes:
        data.attrs["codes"] = all_codes
    if partly:
        data.attrs["labelled numbers"] = partly
    return data


def _is_cut_short(file: Path) -> bool:
    """ReadStat misses this where a Stata file ends among its labels, or a transport file at all."""
    if file.suffix.lower() == ".xpt":
        return file.stat().st_size % _XPORT_RECORD > 0
    with file.open("rb") as stream:
        tagged = stream.read(11) == b"<stata_dta>"
        stream.seek(max(0, file.stat().st_size - 100))
        return tagged and b"</stata_dta>" not in stream.read()


def _catalog(file: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    beside = (file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat"))
    found = (catalog for catalog in beside if catalog.is_file())
    return next(found, None) if file.suffix.lower() == ".sas7bdat" else None


def _plain(column: pd.Series, stored: str) -> pd.Series:
    """The type that the same column would have in any other format."""
    if stored == "string":
        return as_text(tidy(cells_of(column)))
    kind = types.infer_dtype(column)
    if kind.startswith("date"):
        return pd.to_datetime(column)
    if kind == "time":
        return column
    values = column.to_numpy(float, na_value=np.nan)
    if stored == "float":  # single precision, in which 25.1 would be above 25.1
        values = np.array(pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()))
    known = values[~np.isnan(values)]
    if (np.abs(known) < LONGEST_EXACT).all() and (known % 1 == 0).all():
        return whole_numbers(pa.array(values, from_pandas=True).cast(pa.int64()))
    return pd.Series(values)
