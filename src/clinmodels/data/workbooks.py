"""A sheet of an Excel or OpenDocument workbook, as a table of text."""

import datetime as dt
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from clinmodels.data.assumptions import assume
from clinmodels.data.layout import HEAD, find_header, table_below
from clinmodels.data.limits import check_bytes, check_shape
from clinmodels.data.numerals import LONGEST_EXACT, STORED_POINT
from clinmodels.data.tables import fold
from clinmodels.errors import DataError, option, quoted, suggestion


def read_workbook(file: Path, sheet: str | int | None, header: int | None) -> pd.DataFrame:
    """`attrs['dated']` names the columns with cells that the workbook stores as dates."""
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                check_bytes(file.name, sum(part.file_size for part in archive.infolist()))
        with file.open("rb") as stream:  # by its content, as many an .xls is really an .xlsx
            book = calamine.CalamineWorkbook.from_filelike(stream)
        names = [
            about.name
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
            and (about.visible == calamine.SheetVisibleEnum.Visible or about.name == sheet)
        ]
        chosen = names if sheet is None else [_named(file, names, sheet)]
        merges = file.suffix.lower() != ".ods"
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in chosen]
        sheets = [found for found in sheets if found.height]
    except calamine.PasswordError:
        raise DataError(f"{file.name} has a password. Save a copy without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise DataError(
            f"{file.name} is not a workbook, or is damaged ({error}). If it opens in Excel, save "
            "it again as .xlsx."
        ) from None
    found = _data_sheet(file, sheets)
    values = _values(file, found)
    rows = [[_text(value) for value in row] for row in values]
    place = find_header(file.name, rows[: HEAD + (header or 0)], header)
    columns = [pa.array(cells[1:], pa.string()) for cells in zip(*rows[place:], strict=True)]
    data = table_below(file.name, rows[place], columns, rows[:place])
    data.attrs["dated"] = [
        " ".join(name.split())
        for name, *cells in zip(rows[place], *values[place + 1 :], strict=True)
        if any(isinstance(cell, dt.date) for cell in cells)
    ]
    if len(sheets) > 1 or (sheet is not None and str(sheet) != found.name):
        assume(data, f"the sheet is {found.name!r}")
    return data


def _named(file: Path, names: list[str], sheet: str | int) -> str:
    """By its name or, failing that, its number from 1."""
    numbered = {str(place): name for place, name in enumerate(names, 1)}
    known = numbered | {fold(name): name for name in names}
    if fold(sheet) not in known:
        raise DataError(f"{file.name} has no sheet {sheet!r}. {suggestion(sheet, names)}")
    return known[fold(sheet)]


def _data_sheet(file: Path, sheets: list[Any]) -> Any:
    """The largest, since notes and codebooks are small, unless another has the same columns."""
    if not sheets:
        raise DataError(f"There are no rows in {file.name}.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(sheets) == 1:
        return largest
    names = _names(file, largest)
    twins = [sheet.name for sheet in sheets if 2 * len(names & _names(file, sheet)) > len(names)]
    if len(twins) > 1:
        raise DataError(
            f"The sheets {quoted(twins)} of {file.name} hold tables alike. Name one, as in "
            f"{option(f'sheet={twins[0]!r}', f'--sheet {twins[0]!r}')}."
        )
    return largest


def _names(file: Path, sheet: Any) -> set[str]:
    rows = [[_text(value) for value in row] for row in sheet.to_python(nrows=HEAD)]
    if not any(cell.strip() for row in rows for cell in row):
        return set()
    return {fold(name) for name in rows[find_header(file.name, rows, None)]} - {""}


def _values(file: Path, sheet: Any) -> list[list[object]]:
    """The cells from A1. One that is merged down several rows belongs to each of them."""
    check_shape(file.name, sheet.end[0] + 1, sheet.end[1] + 1)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    merged = () if file.suffix.lower() == ".ods" else sheet.merged_cell_ranges
    for (top, left), (bottom, right) in merged:
        if left == right < len(values[0]):
            for row in values[top + 1 : bottom + 1]:
                row[left] = values[top][left]
    return values


def _text(value: object) -> str:
    match value:
        case str():
            return value
        case float() if value.is_integer() and abs(value) < LONGEST_EXACT * 1000:
            return str(int(value))
        case float():
            return repr(value).replace(".", STORED_POINT)
    return str(getattr(value, "value", value))  # an error such as #DIV/0! has its text as a value
