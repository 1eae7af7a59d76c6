"""The type of each column of a file that stores only text."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clinmodels.data.assumptions import assume
from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.numerals import (
    STORED_POINT,
    Cells,
    Marks,
    cells_of,
    first_cells,
    marks_in,
    numbers_in,
    plain_numbers,
    respelt,
)
from clinmodels.data.spellings import TRUTHS
from clinmodels.data.tables import source_of, with_columns
from clinmodels.errors import DataError, listing, option

_PADDING = " \t\r\n\0\u00a0\u2009\u202f\u200b\u3000\ufeff"
# Missing only among numbers: 'null' is also a genotype.
_NO_NUMBER = ["NULL", "null", "Nan", "Na", *(f".{letter}" for letter in ascii_lowercase)]


def tidy(cells: Cells) -> Cells:
    """Without stray spaces, and null where the text spells a missing value."""
    return _without(pc.utf8_trim(cells, _PADDING), MISSING_SPELLINGS)


def as_text(cells: Cells) -> pd.Series:
    return pd.Series(pd.array(cells, dtype="str"))


def settle_types(
    data: pd.DataFrame, decimal: str | None, categorical: Collection[int]
) -> pd.DataFrame:
    """Columns of text as numbers or true/false where every cell is one, and otherwise as text.

    `categorical` gives the positions of columns whose cells are names, whatever they look like.
    """
    stored = [cells_of(column) for _, column in data.items()]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        texts, plain, shown = zip(*pool.map(_survey, stored), strict=True)
    marks = [Marks() if place in categorical else found for place, found in enumerate(shown)]
    doubt = decimal is None
    decimal = decimal or _decimal_mark(data, texts, marks)

    from_workbook = "separator" not in data.attrs  # which stores numbers among its text

    def settled(place: int) -> pd.Series:
        cells, numbers = texts[place], plain[place]
        if numbers is None or (decimal == "," and marks[place].open):
            if from_workbook:
                cells = pc.replace_substring(cells, STORED_POINT, decimal)
            numbers = _written_numbers(cells, decimal)
        if numbers is None or (place in categorical and _merges_codes(cells, numbers)):
            return _words(cells)
        return numbers if numbers.count() or cells.null_count == len(cells) else _words(cells)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = list(pool.map(settled, range(len(texts))))
    grouped = [
        name
        for name, found in zip(data.columns, marks, strict=True)
        if found.open and decimal not in found.open and found.shown <= {decimal}
    ]
    typed = with_columns(data, columns)
    if decimal == "," or grouped or not doubt:
        typed.attrs["decimal"] = decimal
    if doubt and decimal == ",":
        assume(typed, "decimal commas")
    if doubt and grouped:
        assume(typed, f"marks between thousands in {listing(grouped)}")
    return typed


def _survey(cells: Cells) -> tuple[Cells, pd.Series | None, Marks]:
    """The cells, the numbers that they are to a program, and what they show of a decimal mark."""
    numbers = plain_numbers(cells)
    if numbers is None:
        numbers = plain_numbers(cells := tidy(cells))
    whole = numbers is not None and _undivided(cells, numbers)
    return cells, numbers, Marks() if whole else marks_in(cells)


def _written_numbers(cells: Cells, decimal: str) -> pd.Series | None:
    for part in (first_cells(cells), cells):
        numbers = plain_numbers(respelt(_without(part, _NO_NUMBER), decimal))
        if numbers is None:
            break
    return numbers


def _undivided(cells: Cells, numbers: pd.Series) -> bool:
    """Whether no cell has a decimal point. Whole numbers with gaps are floats too."""
    if numbers.dtype.kind == "i":
        return True
    return not any(pc.any(pc.match_substring(part, ".")).as_py() for part in (cells[:99], cells))


def _decimal_mark(data: pd.DataFrame, texts: Sequence[Cells], marks: list[Marks]) -> str:
    """The mark that the file's numbers show, which must settle every number like 2.913."""
    separator = data.attrs.get("separator")
    votes = Counter(mark for found in marks for mark in found.shown)
    commas = votes[","] > votes["."] or (votes[","] > 0 and separator == ";")
    decimal = "," if commas else "."
    for name, cells, found in zip(data.columns, texts, marks, strict=True):
        if not found.open or len(found.shown) == 1:
            continue
        # A comma between cells suggests a point in numbers, but not for 2.913 among hundreds.
        usual = separator == "," and "." in found.open
        if len(votes) == 1 and not (usual and commas):
            continue
        if usual and not commas and not _among_hundreds(cells):
            continue
        small, large = (
            float(found.open.replace(",", ".")),
            found.open.replace(",", "").replace(".", ""),
        )
        mark, other = (",", ".") if "," in found.open else (".", ",")
        raise DataError(
            f"Column {name!r} of {source_of(data)} has {found.open}, which could be about "
            f"{small:.0f} or {large}. Name the decimal mark: {_decimal_option(mark)} for the "
            f"first, {_decimal_option(other)} for the second."
        )
    return decimal


def _decimal_option(mark: str) -> str:
    return option(f'cm.read(..., decimal="{mark}")', f'--decimal "{mark}"')


def _among_hundreds(cells: Cells) -> bool:
    texts = pd.Index(as_text(pc.unique(cells).drop_null()))
    sizes, pointed = np.abs(numbers_in(texts)), texts.str.contains(".", regex=False)
    return bool((sizes[~pointed] >= 100).any() and (sizes[pointed] < 100).all())


def _merges_codes(cells: Cells, numbers: pd.Series) -> bool:
    """As the diagnoses 250.1 and 250.10 would merge. Only 1 and 1.0 are surely the same."""
    fractions = (numbers.dropna() % 1 != 0).any()
    return bool(fractions and numbers.nunique() < pc.count_distinct(cells).as_py())


def _words(cells: Cells) -> pd.Series:
    text = as_text(cells)
    truths = cells[0].as_py() in TRUTHS and text.isin(TRUTHS).all()
    return text.str.lower() == "true" if truths else text


def _without(cells: Cells, spellings: Collection[str]) -> Cells:
    gaps = pc.is_in(cells, pa.array(list(spellings)))
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells
