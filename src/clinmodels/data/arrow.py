"""Parquet files, and Polars and Arrow tables."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from clinmodels.data.cells import as_categories
from clinmodels.data.limits import check_shape
from clinmodels.data.numerals import whole_numbers
from clinmodels.data.tables import ByColumn
from clinmodels.errors import DataError


def read_parquet(file: Path) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        with file.open("rb") as stream:
            parquet = pyarrow.parquet.ParquetFile(stream)
            check_shape(file.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
            return from_arrow(parquet.read())
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"{file.name} is not a Parquet file, or is damaged ({error}).") from None


def from_arrow(source: Any) -> pd.DataFrame:
    """Anything that gives an Arrow stream of records."""
    try:
        table = pa.table(source)
        # pandas and R store a factor's levels in the user's order; others as they first appear.
        factors = bool({b"pandas", b"r"} & set(table.schema.metadata or ()))
        kept = [
            p for p, name in enumerate(table.column_names) if not name.startswith("__index_level_")
        ]
        data = pd.DataFrame({place: _column(table.column(place), factors) for place in kept})
    except (pa.ArrowException, TypeError) as error:
        raise DataError(f"The data are not a table of plain values ({error}).") from None
    data.columns = [table.column_names[place] for place in kept]
    saved = (table.schema.pandas_metadata or {}).get("attributes", {})
    data.attrs = {
        key: ByColumn(saved[key]) for key in ("labels", "codes") if isinstance(saved.get(key), dict)
    }
    return data


def _column(cells: Any, factors: bool) -> pd.Series:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_string_view(kind.value_type) or pa.types.is_unsigned_integer(
            kind.index_type
        ):
            values = (
                pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
            )
            cells = cells.cast(pa.dictionary(pa.int32(), values, kind.ordered))
        column = cells.to_pandas()
        return (
            column if factors or kind.ordered else pd.Series(as_categories(column.astype(object)))
        )
    if pa.types.is_decimal(kind):
        cells = cells.cast(pa.string())
        return cells.to_pandas() if kind.scale == 0 else cells.cast(pa.float64()).to_pandas()
    if kind == pa.uint64() and cells.null_count:
        return cells.to_pandas(types_mapper=lambda _: pd.UInt64Dtype())
    if pa.types.is_integer(kind):
        return whole_numbers(cells)
    return cells.to_pandas(date_as_object=False)
