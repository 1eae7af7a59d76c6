"""The units of age, in a published table and in the patients' data."""

import re
from dataclasses import dataclass

from clinmodels.data.tables import fold
from clinmodels.errors import OptionError, check_choice, option

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
_UNIT_OF = {"day": "days", "week": "weeks", "month": "months", "mos": "months", "year": "years"}
_AGE_WITH_UNIT = re.compile(r"(age[\W_]*(in[\W_]*)?)?(day|week|month|mos|year)s?\W*")


@dataclass(frozen=True)
class Units:
    """Either is None where nothing tells it."""

    table: str | None
    patients: str | None

    @classmethod
    def of(
        cls, heading: str, table_unit: str | None, covariate: str | None, age_unit: str | None
    ) -> "Units":
        """Each as it was stated, or else as its column's name tells."""
        table_option = option("table_unit", "--table-unit")
        if table_unit is not None:
            check_choice(table_option, table_unit, DAYS)
        if age_unit is not None:
            check_choice(option("age_unit", "--age-unit"), age_unit, DAYS)
        elif covariate is not None and _AGE_WITH_UNIT.fullmatch(fold(covariate)):
            age_unit = _unit_in(covariate)
        units = cls(table_unit or _unit_in(heading), age_unit)
        if units.patients and not units.table:
            raise OptionError(
                f"The heading {heading!r} doesn't tell its unit. Give it with {table_option}."
            )
        return units

    @property
    def taken(self) -> str | None:
        """What the patients' ages are taken to be in."""
        return self.patients or self.table

    @property
    def factor(self) -> float:
        """From the table's ages to the patients'."""
        return DAYS[self.table] / DAYS[self.patients] if self.table and self.patients else 1.0

    @property
    def longer(self) -> tuple[tuple[str, float], ...]:
        """Where the patients' unit is a guess: each longer one, in the table's."""
        if self.patients or not self.table:
            return ()
        lengths = {name: DAYS[name] / DAYS[self.table] for name in ("years", "months")}
        return tuple((name, length) for name, length in lengths.items() if length > 1)


def _unit_in(name: str) -> str | None:
    return next((unit for word, unit in _UNIT_OF.items() if word in fold(name)), None)
