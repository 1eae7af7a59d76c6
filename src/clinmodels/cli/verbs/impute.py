import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path, if_named
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading, items
from clinmodels.document.files import TABLE_SUFFIXES
from clinmodels.errors import OptionError


def impute(
    data: DataFile,
    /,
    *,
    out: str | None = None,
    columns: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    original: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    imputing: Imputing = DEFAULT_IMPUTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Fill the missing values several times over, and write the completed data sets.

    It uses chained equations, unless `--impute normal`.

    Example: `clinmodels impute example:pbc --exclude id --out completed.csv --seed 1`

    Parameters
    ----------
    out
        Write the data sets, one below another: .csv or .xlsx.
    columns
        The columns of the imputation model, with commas between (all that it can hold).
    exclude
        Columns to keep out of the model, such as a patient number.
    original
        Write the incomplete table too, as number 0, for importing into R or Stata.
    seed
        The seed of all that is random. Without it, one is drawn and shown.
    jobs
        The number of cores to use (all).
    """
    from clinmodels.document.sheets import save_table

    output.check(data)
    target = checked_path(out, TABLE_SUFFIXES, data)
    if original and target is None:
        raise OptionError("--original adds to the file that --out writes, so give --out FILE too.")
    imputer = imputing.imputer("chained")
    imputed = cm.impute(
        reading.read(data),
        imputer,
        columns=items(columns) or None,
        exclude=items(exclude),
        seed=seed,
        n_jobs=jobs,
    )
    output.show(imputed, if_named(target, lambda path: save_table(imputed.stacked(original), path)))
