"""Tables as CSV, in which users' text can never run as a formula.

Arrow's own writer puts quotes round all text or none, and pandas' takes a microsecond a cell.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]*"
_FORMULA = rf"^({_SPACE}[=+\-@]|[\t\r])"
_INERT = rf"^{_SPACE}([-+]?[\d.,]*([eE][-+]?\d+)?|[-+/]+){_SPACE}$"  # a number, or a grade: ++
_BLOCK_ROWS = 5000  # few enough to stay in the cache
_LEAST_WITH_EXPONENT = 1e10  # as Arrow writes numbers


def write_csv(table: pd.DataFrame, stream: IO[str], decimal: str = ".") -> None:
    """Without the index. With decimal commas, semicolons part the cells."""
    separator = ";" if decimal == "," else ","
    names = _escaped(pa.array(map(str, table.columns), pa.string()), separator)
    stream.write(separator.join(names.to_pylist()) + "\n")
    columns = [_storable(column) for _, column in table.items()]

    def block(start: int) -> str:
        cells = (_written(c[start : start + _BLOCK_ROWS], decimal, separator) for c in columns)
        lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
        return "\n".join([*lines.to_pylist(), ""])

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        stream.writelines(pool.map(block, range(0, len(table), _BLOCK_ROWS)))


def _storable(column: pd.Series) -> Any:
    """Numbers and Arrow's text as they are, and all else as its text."""
    return pa.array(column if column.dtype.kind in "iufU" else column.astype("str"))


def _written(values: Any, decimal: str, separator: str) -> Any:
    cells = values.cast(pa.string())
    if pa.types.is_integer(values.type):
        return cells
    if not pa.types.is_floating(values.type):
        return _escaped(cells, separator)
    if (pc.max(pc.abs(values)).as_py() or 0) >= _LEAST_WITH_EXPONENT:  # perhaps identifiers
        cells = pa.array(pd.Series(np.array(values)).astype("str").str.removesuffix(".0"))
    return pc.replace_substring(cells.cast(pa.string()), ".", decimal)


def _escaped(cells: Any, separator: str) -> Any:
    """CSV has no types, so text that starts like a formula gets a spreadsheet's mark for text."""
    formulas = pc.match_substring_regex(cells, _FORMULA)
    if pc.any(formulas).as_py():
        starts = pc.if_else(formulas, cells, None)
        formulas = pc.and_not_kleene(formulas, pc.match_substring_regex(starts, _INERT))
        cells = pc.if_else(formulas, pc.binary_join_element_wise("'", cells, ""), cells)
    breaking = pc.match_substring_regex(cells, f'["\r\n{separator}]')
    if pc.any(breaking).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(breaking, quoted, cells)
    return cells
