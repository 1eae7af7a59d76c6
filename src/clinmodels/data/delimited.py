"""CSV and other delimited text, as a table of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clinmodels.data.assumptions import assume
from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.layout import HEAD, Rows, empty_rows, find_header, header_advice, table_below
from clinmodels.data.limits import check_shape
from clinmodels.data.numerals import Cells
from clinmodels.errors import DataError, option, plural

_SEPARATORS = "\t;,|"  # a tie goes to the first, as commas also stand in numbers and names
_HEAD_CHARACTERS = 2_000_000
_BLOCK_BYTES = 1 << 22
_ODD = 0.2  # how jumbled a text is when its encoding is the wrong one


def read_delimited(
    file: Path, encoding: str | None, header: int | None = None, verbatim: bool = False
) -> pd.DataFrame:
    """If `verbatim`, a missing value keeps its spelling."""
    head, content, found_encoding = _decode(file, encoding)
    if "\0\0\0" in head:
        raise DataError(f"{file.name} is not a text file. Give it the ending of its real format.")
    try:
        separator = _separator(head)
        rows = _rows(head, separator, HEAD + (header or 0))
        place = find_header(file.name, rows, header)
        names = rows[place]
        check_shape(file.name, 1, len(names))
        body = _Body(file.name, head, content, separator, rows[: place + 1], rows[place + 1 :])
        # Missing values are cheapest to find while parsing, but a row of NAs is not an empty row.
        columns = body.columns(("",) if verbatim else MISSING_SPELLINGS)
        if not verbatim and empty_rows(columns).any():
            columns = body.columns(("",))
    except (csv.Error, pa.ArrowInvalid) as error:
        raise DataError(
            f"{file.name} is not a table ({str(error)[:80]}). Look for a quote that is never "
            "closed."
        ) from None
    above = rows[:place]
    data = table_below(file.name, names, columns, above)
    data.attrs["separator"] = separator
    if found_encoding == "cp1252" and not encoding:
        assume(data, "the encoding is Windows-1252")
    if body.short:
        assume(data, f"the last cells of {plural(body.short, 'short row')} are missing")
    return data


def _decode(file: Path, encoding: str | None) -> tuple[str, bytes, str]:
    """The start of the text, all of it in UTF-8, and the file's encoding."""
    from charset_normalizer import from_bytes

    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(file.read_bytes(), cp_isolation=allowed, threshold=np.inf)
    # Bytes are never valid UTF-8 by chance, but nearly any pass for Windows-1252.
    match = min(matches, key=lambda found: found.encoding == "cp1252", default=None)
    if match is None or (not encoding and match.encoding == "cp1252" and match.chaos >= _ODD):
        advice = option('encoding="gb18030"', "--encoding gb18030")
        raise DataError(
            f"Cannot read {file.name} as {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Name "
            f"its encoding, as in {advice} for a Chinese file or cp1252 for a Western one."
        )
    unchanged = match.encoding == "utf_8" and not match.bom
    content = bytes(match.raw) if unchanged else str(match).encode(errors="replace")
    return str(match)[:_HEAD_CHARACTERS], content, match.encoding


def _rows(text: str, separator: str, most: int | None = None) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), most))


def _separator(head: str) -> str:
    """The one that splits most rows, and into the same number of cells."""
    if stated := re.match(r'"?sep=([\t;,|])', head):  # Excel's own first line
        return stated[1]
    if re.fullmatch(r"[^\t;,|\r\n]+([\r\n]+-?\d*(,\d+)?)+", head[:2000].rstrip(",")):
        return "\t"  # one column, perhaps with decimal commas

    def score(separator: str) -> int:
        try:
            widths = Counter(len(row) for row in _rows(head, separator, HEAD) if len(row) > 1)
        except csv.Error:
            return 0
        return widths.total() + max(widths.values(), default=0)

    return max(_SEPARATORS, key=score)


def _count_lines(text: np.ndarray) -> int:
    """Several times faster than `bytes.count`. The last line needs no line end."""
    blocks = np.array_split(text[:-1], len(text) // _BLOCK_BYTES + 1)
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


class _Body:
    """The rows below the header. Arrow parses those of the usual length, and hands back others."""

    def __init__(
        self, name: str, head: str, content: bytes, separator: str, top: Rows, below: Rows
    ) -> None:
        self.name, self.separator = name, separator
        self.skipped, self.width = len(top), len(top[-1])
        lengths = Counter(len(row) for row in below if len(row) > 1)
        self.usual = max(lengths, key=lengths.__getitem__, default=self.width)
        self.short = 0
        lines = io.StringIO(head, newline="")
        list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), len(top)))
        start = len(head[: lines.tell()].encode(errors="replace"))
        self.quoted = content.find(b'"', start) >= 0
        self.lines = _count_lines(np.frombuffer(content, np.uint8)[start:])
        self.bytes = pa.py_buffer(content)[start:]
        if self.quoted and f'{separator} "' in head:
            # Arrow takes a quote for one only at the very start of a cell.
            padded = rf'(?:^|(?<=[{separator}\r\n])) *("(?:[^"]|"")*")'.encode()
            self.bytes = pa.py_buffer(re.sub(padded, rb"\1", content[start:]))

    def columns(self, missing: tuple[str, ...]) -> list[Cells]:
        if not self.bytes.size:
            raise DataError(f"There are no rows in {self.name}, only a header.")
        odd: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        try:
            table = self._parsed(missing, None)
            regular = len(table) == self.lines
        except pa.ArrowInvalid:
            regular = False
        if not regular:
            table = self._parsed(missing, set_aside)
        check_shape(self.name, len(table) + len(odd), self.width)
        columns = self._with_odd_rows(table, odd)
        if self.quoted and self.width > 1 and not regular:
            self._check_quotes(columns)
        if len(columns) > self.width and not (empty := empty_rows(columns[self.width :])).all():
            raise DataError(
                f"Line {self.skipped + int(empty.argmin()) + 1} of {self.name} has more cells than "
                f"the header's {self.width} names. Put quotes round a cell that holds "
                f"{self.separator!r}. {header_advice()}"
            )
        return columns[: self.width]

    def _parsed(self, missing: tuple[str, ...], set_aside: Callable[[Any], str] | None) -> Any:
        """Without `set_aside`, each line is taken for a row, which lets all cores share them."""
        names = [str(place) for place in range(self.usual)]
        # Each block makes a chunk of every column, and Arrow compiles a pattern for each chunk.
        block = _BLOCK_BYTES * (1 + self.usual // 200)
        return pyarrow.csv.read_csv(
            pa.BufferReader(self.bytes),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=set_aside is None, block_size=block
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self.quoted and set_aside is not None,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=list(missing),
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    def _with_odd_rows(self, table: Any, odd: dict[int, str]) -> list[Cells]:
        rows = [_rows(text, self.separator)[0] for text in odd.values()]
        # Whatever lies beyond the header is joined in one cell.
        rows = [[*row[: self.width], "".join(row[self.width :])][: len(row)] for row in rows]
        width = max(self.width, self.usual, *map(len, rows))
        absent = pa.chunked_array([pa.nulls(len(table), pa.string())])
        columns = [*table.columns, *[absent] * (width - self.usual)]
        self.short = sum(len(row) < self.width and any(map(str.strip, row)) for row in rows)
        self.short += len(table) if self.usual < self.width else 0
        if not odd:
            return columns
        is_odd = np.zeros(len(table) + len(odd), bool)
        is_odd[list(odd)] = True
        order = np.argsort(np.argsort(is_odd, kind="stable"))
        for place, cells in enumerate(columns):
            more = [row[place] if place < len(row) else None for row in rows]
            columns[place] = pa.chunked_array([*cells.chunks, pa.array(more, cells.type)]).take(
                order
            )
        return columns

    def _check_quotes(self, columns: list[Cells]) -> None:
        """A quote that is not closed swallows the rows below it, separators and all."""
        for cells in columns:
            if (pc.max(pc.binary_length(cells)).as_py() or 0) < self.width:
                continue
            broken = pc.or_(pc.match_substring(cells, "\n"), pc.match_substring(cells, "\r"))
            for row in pc.indices_nonzero(broken).to_pylist():
                cell = cells[row].as_py()
                breaks = len(cell.strip().splitlines()) - 1
                if breaks > 0 and cell.count(self.separator) >= (self.width - 1) * breaks:
                    raise DataError(
                        f"Line {self.skipped + row + 1} of {self.name} opens a quote and does not "
                        "close it, so the rows below would be lost. Remove or close the quote."
                    )
