import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading, items


def missing(
    data: DataFile,
    /,
    *,
    columns: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Count the missing values, show their patterns, and test what they depend on.

    Example: `clinmodels missing example:pbc --exclude id --graph patterns.png`

    Parameters
    ----------
    columns
        The columns to look at, with commas between (all).
    exclude
        Columns to pass over, such as a patient number.
    """
    output.check(data)
    table = reading.read(data)
    output.show(cm.missingness(table, columns=items(columns) or None, exclude=items(exclude)))
