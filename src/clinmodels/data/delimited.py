"""CSV and other delimited text."""

import csv
import io
from pathlib import Path

import pandas as pd

from clinmodels.errors import DataError, option

_MISSING = ["", "NA", "N/A", "NaN", "nan", ".", "#N/A"]


def read_delimited(file: Path, encoding: str | None) -> pd.DataFrame:
    text = _decode(file, encoding)
    header = text.lstrip().splitlines()[0] if text.strip() else ""
    try:
        delimiter = csv.Sniffer().sniff(header, ",;\t").delimiter
    except csv.Error:
        delimiter = ","  # one column
    try:
        data = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=delimiter,
            na_values=_MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise DataError(f"{file.name} is not a table: {str(error).strip()}.") from None
    if not isinstance(data.index, pd.RangeIndex):
        raise DataError(f"The rows of {file.name} have more cells than its header has names.")
    return data.rename(columns=str.strip)


def _decode(file: Path, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(file.read_bytes(), cp_isolation=allowed).best()
    if match is None:
        raise DataError(
            f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Name its "
            f"encoding, as in {option('encoding=', '--encoding ')}gb18030 for a Chinese file."
        )
    return str(match)
