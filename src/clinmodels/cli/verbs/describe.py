import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading, items


def describe(
    data: DataFile,
    /,
    *,
    by: str | None = None,
    columns: tuple[str, ...] = (),
    summary: str = "auto",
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
    summary
        For numbers: mean, median, or auto, which takes the median for skewed columns (auto).
    mean
        Columns that get a mean and SD, with commas between.
    median
        Columns that get a median and quartiles, with commas between.
    no_tests
        Leave out the p values.
    seed
        For Fisher's test of a table that is too large to compute exactly.
    """
    output.check(data)
    table = cm.describe(
        reading.read(data),
        by,
        columns=items(columns) or None,
        summary=summary,
        mean=items(mean),
        median=items(median),
        tests=not no_tests,
        seed=seed,
    )
    output.show(table)
