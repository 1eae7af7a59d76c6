"""The options of every verb that reads a table."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from clinmodels.errors import printable

if TYPE_CHECKING:
    import pandas as pd

DataFile = Annotated[str, Parameter(help="A data file, or example:lbw for a bundled data set.")]


@Parameter(name="*", group=Group.create_ordered("Reading the data"))
@dataclass(frozen=True)
class Reading:
    where: str | None = None
    """Use only the rows that meet a condition, such as "age >= 18"."""
    na: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A further code for a missing value, such as 999, or age=999 for one column. Repeatable."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories, with commas between."""
    numeric: tuple[str, ...] = ()
    """Columns to read as numbers, with commas between."""
    encoding: str | None = None
    """A text file's encoding, such as gb18030."""
    sheet: str | None = None
    """A workbook's sheet, by its name or its number from 1."""
    header: int | None = None
    """The number of the row that holds the column names."""
    decimal: str | None = None
    """The decimal mark, "." or ",", where the file leaves it open."""
    dates: Literal["dmy", "mdy"] | None = None
    """The order in dates such as 01/02/2020."""
    keep_case: tuple[str, ...] = ()
    """Columns of categories in which "A" is not "a", with commas between."""

    def read(self, path: str) -> "pd.DataFrame":
        return self.with_cells(path, verbatim=False)[0]

    def with_cells(self, path: str, verbatim: bool = True) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The table, and the same rows as the file has them."""
        from clinmodels.data.reading import read_with_cells

        data, cells = read_with_cells(
            path,
            verbatim,
            where=self.where,
            missing=self.na,
            categorical=items(self.categorical),
            numeric=items(self.numeric),
            encoding=self.encoding,
            sheet=self.sheet,
            header=self.header,
            decimal=self.decimal,
            dates=self.dates,
            keep_case=items(self.keep_case),
        )
        if assumed := data.attrs.get("assumed"):
            line = f"Assumed in reading {data.attrs['source']}: {'; '.join(assumed)}."
            print(printable(line), file=sys.stderr)
        return data, cells


DEFAULT_READING = Reading()


def items(options: tuple[str, ...]) -> list[str]:
    """What an option was given, repeatedly or with commas between; brackets keep their commas."""
    found: list[str] = []
    for option in options:
        for place, piece in enumerate(option.split(",")):
            if place and found[-1].count("(") > found[-1].count(")"):
                found[-1] += f",{piece}"
            else:
                found.append(piece)
    return [item.strip() for item in found if item.strip()]
