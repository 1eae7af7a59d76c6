from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.charts import DEFAULT_LIMITS, Limits
from clinmodels.cli.lms_table import DEFAULT_TABLE, LmsTable
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.document.files import TABLE_SUFFIXES
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference


def score(
    reference: Annotated[str, Parameter(help="A saved reference (.json), or a table of L, M, S.")],
    data: DataFile,
    /,
    *,
    out: str | None = None,
    join: bool = False,
    table: LmsTable = DEFAULT_TABLE,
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
    """
    from clinmodels.reference.scored import Scored

    output.check(reference, data)
    target = checked_path(out, TABLE_SUFFIXES, reference, data)
    chart = _opened(reference, table.given())
    if limits.pair is not None:
        chart = chart.with_limits(limits.pair)
    patients, cells = reading.with_cells(data)
    scored = Scored.of(chart, patients, join)
    output.show_rows(scored, patients, cells, scored.scores, "scores", target)


def _opened(path: str, given: dict[str, Any]) -> "Reference":
    from clinmodels.document.saved import read_saved
    from clinmodels.reference.saved import load_reference

    if Path(path).suffix.lower() != ".json":
        return cm.read_reference(path, **given)
    if given:
        name = next(iter(given)).replace("_", "-")
        raise OptionError(f"--{name} is for a published table. A saved reference has its own.")
    return load_reference(read_saved(path))
