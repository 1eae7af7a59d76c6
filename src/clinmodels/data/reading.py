"""The one reader behind `cm.read` and every verb."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from clinmodels.data.arrow import read_parquet
from clinmodels.data.assumptions import assume, assumed_of_column
from clinmodels.data.cells import as_categories
from clinmodels.data.columns import settle_types
from clinmodels.data.delimited import read_delimited
from clinmodels.data.gaps import Codes, Gaps
from clinmodels.data.labelled import PACKAGES, ValueLabels, apply_labels, read_labelled
from clinmodels.data.limits import MOST_CELLS, check_bytes
from clinmodels.data.tables import as_table, codes_of, column_name, column_position
from clinmodels.data.variables import numbers_of
from clinmodels.data.verbatim import with_mark
from clinmodels.data.where import rows_where
from clinmodels.data.workbooks import read_workbook
from clinmodels.errors import (
    DataError,
    OptionError,
    check_choice,
    check_count,
    listing,
    option,
    quoted,
    several,
    suggestion,
)

_EXAMPLES = Path(__file__).with_name("examples")
_TEXTS = (".csv", ".tsv", ".txt", ".tab", ".dat")
_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods")
_PARQUET = (".parquet", ".pq")
_APPLIES_TO = {
    "sheet": _WORKBOOKS,
    "header": (*_TEXTS, *_WORKBOOKS),
    "encoding": (*_TEXTS, *PACKAGES),
}


def read(
    path: str | os.PathLike[str],
    *,
    categorical: str | Iterable[str] = (),
    numeric: str | Iterable[str] = (),
    missing: Codes | Mapping[str, Codes] = (),
    encoding: str | None = None,
    where: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    keep_case: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, Excel, Stata, SPSS, SAS or Parquet file, with its labels.

    `categorical` and `numeric` settle a column's type, and `keep_case` names categories in which
    'A' is not 'a'. `missing` adds codes such as 999, for all columns or as `{"age": 999}`.
    `where` keeps the rows that meet a condition. `sheet` (a name, or a number from 1), `header`
    (the number of its row), `decimal` ("." or ","), `dates` ("dmy" or "mdy") and `encoding` say
    what the file may leave open. `data.attrs["assumed"]` lists what was assumed, if anything.

    >>> data = cm.read("births.xlsx", missing=999, where="age >= 18")
    """
    return read_with_cells(
        path, False, categorical, numeric, missing, encoding, where, sheet, header, decimal, dates,
        keep_case,
    )[0]  # fmt: skip


def read_with_cells(
    path: str | os.PathLike[str],
    verbatim: bool,
    categorical: str | Iterable[str],
    numeric: str | Iterable[str],
    missing: Codes | Mapping[str, Codes],
    encoding: str | None,
    where: str | None,
    sheet: str | int | None,
    header: int | None,
    decimal: str | None,
    dates: str | None,
    keep_case: str | Iterable[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and, if `verbatim`, the same rows before anything was made of their cells."""
    file = locate(path)
    _check_options(
        file, sheet=sheet, header=header, encoding=encoding, decimal=decimal, dates=dates
    )
    try:
        data, value_labels = _stored(file, sheet, header, encoding, verbatim)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}.") from None
    data.attrs["source"] = file.name
    data.attrs |= {key: value for key, value in (("decimal", decimal), ("dates", dates)) if value}
    data = as_table(data)
    cells = apply_labels(data.copy(), value_labels) if verbatim else data.iloc[:, :0]
    numbers, factors, exact = (
        [column_name(data, name) for name in several(kind, names)]
        for kind, names in (
            ("numeric", numeric),
            ("categorical", categorical),
            ("keep_case", keep_case),
        )
    )
    factors = list(dict.fromkeys(factors + exact))
    if both := [name for name in numbers if name in factors]:
        raise OptionError(f"Column {both[0]!r} cannot be both numeric and categorical.")

    gaps = Gaps(data, missing)
    gaps.blank(data, value_labels)
    if file.suffix.lower() in (*_TEXTS, *_WORKBOOKS):
        data = settle_types(data, decimal, [column_position(data, name) for name in factors])
        gaps.blank(data, value_labels)
        data.attrs.pop("separator", None)
    if file.suffix.lower() in _WORKBOOKS:
        _restore_dates(data)
        cells = with_mark(cells, data.attrs.get("decimal", ".")) if verbatim else cells
    gaps.report(data)
    data = apply_labels(data, value_labels, factors)
    for name in numbers:
        _make_numeric(data, name)
    for name in factors:
        for note in () if name in exact else assumed_of_column(data[name], name, named=True):
            assume(data, note)
        data[name] = as_categories(data[name], keep_case=name in exact)
    if repeated := [name for name, count in Counter(data.columns).items() if count > 1]:
        assume(data, f"the columns that share a name ({quoted(repeated)}) are not needed")
    pa.default_memory_pool().release_unused()  # the file's text, which is several times the table
    if where is None:
        return data, cells
    data = rows_where(data, where)
    return data, cells.loc[data.index]


def example(name: str) -> pd.DataFrame:
    """A bundled data set, such as 'lbw' or 'titanic'.

    >>> data = cm.example("lbw")
    """
    return read(f"example:{name}")


def locate(path: str | os.PathLike[str]) -> Path:
    """The file that a path or 'example:name' stands for."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"A file's path is needed, not {type(path).__name__}.")
    if str(path).startswith("example:"):
        name = str(path).removeprefix("example:")
        files = {file.stem: file for file in sorted(_EXAMPLES.iterdir()) if file.suffix != ".md"}
        if name not in files:
            raise DataError(f"There is no example {name!r}. {suggestion(name, files)}")
        return files[name]
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on ~$book.xlsx
    if not os.path.isfile(file):  # noqa: PTH113 - unlike Path's, it never raises
        raise DataError(f"There is no file '{path}'.")
    return file


def _check_options(file: Path, **options: object) -> None:
    suffix = file.suffix.lower()
    if suffix not in (*_TEXTS, *_WORKBOOKS, *PACKAGES, *_PARQUET):
        kinds = listing((".csv", ".tsv", ".txt", ".xlsx", ".xls", *PACKAGES, ".parquet"), 20, "or")
        raise DataError(f"Cannot tell how to read {file.name}: its name should end in {kinds}.")
    for name, value in options.items():
        typed = option(name, f"--{name}")
        if value is None:
            continue
        if name in _APPLIES_TO and suffix not in _APPLIES_TO[name]:
            raise OptionError(f"{typed} does not apply to a {suffix} file. Leave it out.")
        if name == "header":
            check_count(typed, value, most=MOST_CELLS)
        elif name in ("decimal", "dates"):
            check_choice(typed, value, ".," if name == "decimal" else ("dmy", "mdy"))
        elif name == "encoding" and not isinstance(value, str):
            raise OptionError(f"{typed} must be a name such as 'gb18030', not {value!r}.")


def _stored(
    file: Path, sheet: str | int | None, header: int | None, encoding: str | None, verbatim: bool
) -> tuple[pd.DataFrame, ValueLabels]:
    """The table as the file stores it."""
    check_bytes(file.name, file.stat().st_size)
    suffix = file.suffix.lower()
    if suffix in PACKAGES:
        return read_labelled(file, encoding)
    if suffix in _PARQUET:
        return read_parquet(file), {}
    if suffix in _WORKBOOKS:
        return read_workbook(file, sheet, header), {}
    return read_delimited(file, encoding, header, verbatim), {}


def _restore_dates(data: pd.DataFrame) -> None:
    """A workbook's dates, unless there is other text among them."""
    dated = data.attrs.pop("dated", ())
    for place, name in enumerate(data.columns):
        if name not in dated or (column := data.iloc[:, place]).dtype != "str":
            continue
        if column.dropna().str.fullmatch(r"\d{4}-\d\d-\d\d( [\d:.]+)?").all():
            dates = pd.to_datetime(column, format="ISO8601", errors="coerce")
            data.isetitem(place, dates if dates.count() == column.count() else column)


def _make_numeric(data: pd.DataFrame, name: str) -> None:
    codes, column = codes_of(data, name), data[name]
    data[name] = numbers_of(data, name)
    data.attrs.get("labelled numbers", {}).pop(name, None)
    if codes:
        del data.attrs["codes"][name]
        by_code = column.astype(object).map(codes).astype(float).equals(data[name])
        assume(data, f"the numbers of {name} are its {'codes' if by_code else 'labels'}")
