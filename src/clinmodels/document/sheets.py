"""Tables as CSV or Excel files, in which users' text can never run as a formula."""

import io
import math
from datetime import date
from itertools import chain, count
from pathlib import Path

import numpy as np
import pandas as pd

from clinmodels.document.delimited import write_csv
from clinmodels.document.files import replacing
from clinmodels.errors import OutputError

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXCEL_WHOLE = 10**15


def save_table(table: pd.DataFrame, target: Path, decimal: str = ".") -> None:
    """Without the index."""
    with replacing(target) as scratch:
        if target.suffix.lower() == ".xlsx":
            scratch.write_bytes(_workbook(table))
            return
        # Without the byte-order mark, Excel would take the text for the local encoding.
        with scratch.open("w", encoding="utf-8-sig", newline="") as stream:
            write_csv(table, stream, decimal)


def side_by_side(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The added columns follow the table's own, and give way where a name is taken: `z_2`."""
    taken, names = {str(name).casefold() for name in table.columns}, []
    for name in added.columns:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        names.append(next(choice for choice in choices if choice.casefold() not in taken))
        taken.add(names[-1].casefold())
    return pd.concat([table, added.set_axis(names, axis=1)], axis=1)


def _workbook(table: pd.DataFrame) -> bytes:
    """Column by column, as pandas' own loop over the cells would double the time."""
    import xlsxwriter

    for size, most, what in zip(
        table.shape, (_EXCEL_ROWS, _EXCEL_COLUMNS), ("rows", "columns"), strict=True
    ):
        if size > most:
            raise OutputError(f"Excel holds {most:,} {what}, not {size:,}. Use .csv.")
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "in_memory": True,  # on a full disk, XlsxWriter would leave its parts behind
    }
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet()
        for place, (name, column) in enumerate(table.items()):
            cells = column.astype(object).where(column.notna(), None)
            if sheet.write_column(0, place, map(_stored, [name, *cells])):
                raise OutputError(
                    f"Column {name!r} has a text of over {_EXCEL_CHARACTERS:,} characters, which "
                    "Excel cannot hold. Use .csv."
                )
    return buffer.getvalue()


def _stored(cell: object) -> object:
    """Whatever Excel has no type for becomes text, as does an identifier that it would round."""
    match cell:
        case float():
            return cell if math.isfinite(cell) else str(cell)
        case int() | np.integer():
            return cell if abs(int(cell)) < _EXCEL_WHOLE else str(cell)
        case None | str() | date():
            return cell
    return str(cell)
