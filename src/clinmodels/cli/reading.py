"""The options of every verb that reads a table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

import clinmodels as cm

if TYPE_CHECKING:
    import pandas as pd

DataFile = Annotated[str, Parameter(help="A data file, or example:lbw for a bundled data set.")]


@Parameter(name="*", group=Group.create_ordered("Reading the data"))
@dataclass(frozen=True)
class Reading:
    where: str | None = None
    """Use only the rows that meet a condition, such as "age >= 18"."""
    na: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A further code for a missing value, such as 999. Repeat it for more."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories, with commas between."""
    numeric: tuple[str, ...] = ()
    """Columns to read as numbers, with commas between."""
    encoding: str | None = None
    """A text file's encoding, such as gb18030."""

    def read(self, path: str) -> "pd.DataFrame":
        return cm.read(
            path,
            where=self.where,
            missing=self.na,
            categorical=items(self.categorical),
            numeric=items(self.numeric),
            encoding=self.encoding,
        )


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
