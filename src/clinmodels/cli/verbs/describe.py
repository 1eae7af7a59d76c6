from typing import Literal

import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading, items


def describe(
    data: DataFile,
    /,
    *,
    by: str | None = None,
    columns: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    summary: Literal["auto", "mean", "median"] = "auto",
    mean: tuple[str, ...] = (),
    median: tuple[str, ...] = (),
    no_tests: bool = False,
    seed: int | None = None,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Make Table 1: the patients' characteristics, overall and by group.

    Example: `clinmodels describe example:lbw --by low --columns age,lwt,race --report table1.docx`

    Parameters
    ----------
    by
        The column that makes the groups, such as the outcome.
    columns
        The columns to describe, in order, with commas between (all that a summary suits).
    exclude
        Columns to pass over, with commas between.
    summary
        For numbers. By auto, the default, a skewed column gets the median.
    mean
        Columns that get a mean and SD, with commas between.
    median
        Columns that get a median and quartiles, with commas between.
    no_tests
        Leave out the p values.
    seed
        The seed of Fisher's test, where it is simulated. Without it, one is drawn and shown.
    """
    output.check(data)
    table = cm.describe(
        reading.read(data),
        by,
        columns=items(columns) or None,
        exclude=items(exclude),
        summary=summary,
        mean=items(mean),
        median=items(median),
        tests=not no_tests,
        seed=seed,
    )
    output.show(table)
