from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.charts import DEFAULT_LIMITS, Limits
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.document.files import TABLE_SUFFIXES
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

PUBLISHED = Parameter(group=Group.create_ordered("A published table"))
Name = Annotated[str | None, PUBLISHED]
Unit = Annotated[Literal["days", "weeks", "months", "years"] | None, PUBLISHED]


def score(
    reference: Annotated[str, Parameter(help="A saved reference (.json), or a table of L, M, S.")],
    data: DataFile,
    /,
    *,
    out: str | None = None,
    join: bool = False,
    measure: Name = None,
    covariate: Name = None,
    by: Name = None,
    tails: Annotated[Literal["plain", "who", "cdc"] | None, PUBLISHED] = None,
    unit: Unit = None,
    table_unit: Unit = None,
    limits: Limits = DEFAULT_LIMITS,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Give each patient a z-score and a centile on a reference.

    Example: `clinmodels score bmi.json patients.csv --out scored.xlsx --graph chart.png`

    Every row and column is kept, in order. Without --out, the rows are printed as CSV and their
    summary goes to stderr.

    Parameters
    ----------
    out
        Write the rows with their scores: .csv or .xlsx.
    join
        The rows are one patient's visits: join them on the chart.
    measure
        The patients' column that the table is for.
    covariate
        The patients' column of the table's covariate (age).
    by
        The patients' column of the table's groups (sex).
    tails
        A rule for extreme values: WHO's, or CDC's extended BMI (plain).
    unit
        The unit of the patients' ages (the table's).
    table_unit
        The unit of the table's ages, where its heading doesn't tell.
    """
    from clinmodels.reference.scored import Scored

    output.check(reference, data)
    target = checked_path(out, TABLE_SUFFIXES, reference, data)
    named = {"measure": measure, "covariate": covariate, "by": by, "tails": tails}
    chart = _opened(reference, **named, unit=unit, table_unit=table_unit)
    if limits.pair is not None:
        chart = chart.with_limits(limits.pair)
    patients = reading.read(data)
    scored = Scored.of(chart, patients, join)
    output.show_rows(scored, patients, scored.scores, "scores", target)


def _opened(path: str, **options: Any) -> "Reference":
    from clinmodels.document.saved import read_saved
    from clinmodels.reference.saved import load_reference

    given = {name: value for name, value in options.items() if value is not None}
    if Path(path).suffix.lower() != ".json":
        return cm.read_reference(path, **given)
    if given:
        name = next(iter(given)).replace("_", "-")
        raise OptionError(f"--{name} is for a published table. A saved reference has its own.")
    return load_reference(read_saved(path))
