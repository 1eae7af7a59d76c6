"""Tables as CSV or Excel files, in which users' text can never run as a formula."""

import io
import re
from itertools import chain, count
from pathlib import Path
from typing import IO

import pandas as pd
from pandas.api import types

from clinmodels.document.files import replacing
from clinmodels.errors import OutputError

_MOST_EXCEL_ROWS = 1_048_575
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_INERT = re.compile(r"\s*([-+]?[\d.,]*([eE][-+]?\d+)?|[-+/]+)\s*")  # a number, or a grade: ++


def save_table(table: pd.DataFrame, target: Path, separator: str = ",") -> None:
    """Without the index."""
    if target.suffix.lower() == ".xlsx" and len(table) > _MOST_EXCEL_ROWS:
        raise OutputError(f"Excel holds {_MOST_EXCEL_ROWS:,} rows, not {len(table):,}. Use .csv.")
    with replacing(target) as scratch:
        if target.suffix.lower() == ".csv":
            # Without the byte-order mark, Excel would take the text for the local encoding.
            with scratch.open("w", encoding="utf-8-sig", newline="") as stream:
                write_csv(table, stream, separator)
        else:
            options = {
                "strings_to_formulas": False,
                "strings_to_urls": False,
                "remove_timezone": True,
                "in_memory": True,  # on a full disk, XlsxWriter would leave its parts behind
            }
            buffer = io.BytesIO()
            table.to_excel(
                buffer, index=False, engine="xlsxwriter", engine_kwargs={"options": options}
            )
            scratch.write_bytes(buffer.getbuffer())


def with_columns(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The added columns follow the table's own, and give way where a name is taken: `z_2`."""
    taken, names = {str(name).casefold() for name in table.columns}, []
    for name in added.columns:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        names.append(next(choice for choice in choices if choice.casefold() not in taken))
        taken.add(names[-1].casefold())
    return pd.concat([table, added.set_axis(names, axis=1)], axis=1)


def write_csv(table: pd.DataFrame, stream: IO[str], separator: str = ",") -> None:
    safe = table.rename(columns=_defused)
    for place, kind in enumerate(table.dtypes):
        if types.is_string_dtype(kind) or isinstance(kind, pd.CategoricalDtype):
            column = table.iloc[:, place]
            changes = {
                cell: _defused(cell) for cell in column.unique() if _defused(cell) is not cell
            }
            if changes:
                safe.isetitem(place, column.astype(object).replace(changes))
    safe.to_csv(stream, sep=separator, index=False, lineterminator="\n")


def _defused(cell: object) -> object:
    """CSV has no types, so text that starts like a formula gets a spreadsheet's mark for text."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _INERT.fullmatch(cell):
        return f"'{cell}"
    return cell
