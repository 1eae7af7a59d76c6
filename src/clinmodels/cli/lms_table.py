"""The options of a verb that opens a published table of L, M and S."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from cyclopts import Group, Parameter

Unit = Literal["days", "weeks", "months", "years"]


@Parameter(name="*", group=Group.create_ordered("A published table"))
@dataclass(frozen=True)
class LmsTable:
    measure: str | None = None
    """The patients' column that the table is for."""
    covariate: str | None = None
    """The patients' column of the table's covariate (age)."""
    by: str | None = None
    """The patients' column of the table's groups (sex)."""
    tails: Literal["plain", "who", "cdc"] | None = None
    """A rule for extreme values: WHO's, or CDC's extended BMI (plain)."""
    age_unit: Unit | None = None
    """The unit of the patients' ages (the one in their column's name, or else the table's)."""
    table_unit: Unit | None = None
    """The unit of the table's ages, where its heading doesn't tell."""

    def given(self) -> dict[str, Any]:
        """For `cm.read_reference`."""
        return {name: value for name, value in asdict(self).items() if value is not None}


DEFAULT_TABLE = LmsTable()
