from typing import Annotated

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path, if_named
from clinmodels.cli.reading import DEFAULT_READING, Reading, items
from clinmodels.cli.repeated import DEFAULT_REPEATED, Repeated
from clinmodels.document.files import TABLE_SUFFIXES
from clinmodels.errors import OptionError


def missingness(
    data: Annotated[
        str | None, Parameter(help="A data file. Without it, a cohort of 369 is simulated.")
    ] = None,
    /,
    *,
    mcar: str = "0.1,0.2,0.3",
    mar: str = "0.2",
    mnar: str = "0.3",
    withheld: str | None = None,
    reps: int = 200,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | None = None,
    repeated: Repeated = DEFAULT_REPEATED,
    imputing: Imputing = DEFAULT_IMPUTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Compare listwise deletion, FIML and imputation for a growth curve under dropout.

    It imputes from the normal model, unless `--impute chained`.

    Example: `clinmodels simulate missingness --reps 100 --seed 1`

    Parameters
    ----------
    mcar
        The shares of subjects who leave at random (0.1,0.2,0.3), or none.
    mar
        The shares who leave, from the upper half at the first wave (0.2), or none.
    mnar
        The shares who leave, from the upper half at the last wave (0.3), or none.
    withheld
        A column that decides who leaves under --mnar, in place of the last wave.
    reps
        The number of repetitions (200).
    seed
        The seed of all that is random. Without it, one is drawn and shown.
    jobs
        The number of cores to use (all).
    scheduler
        Run on the Dask cluster at this address, whose workers then receive the data.
    out
        Write every repetition's estimates: .csv or .xlsx.
    """
    from clinmodels.document.sheets import save_table

    output.check(data)
    target = checked_path(out, TABLE_SUFFIXES, data)
    if data is None and reading != DEFAULT_READING:
        raise OptionError("--where and the other reading options need a data file.")
    study = cm.simulate_missingness(
        None if data is None else reading.read(data),
        **repeated.options(),
        mcar=_shares("--mcar", mcar),
        mar=_shares("--mar", mar),
        mnar=_shares("--mnar", mnar),
        withheld=withheld,
        impute=imputing.imputer("normal", m=5),
        reps=reps,
        seed=seed,
        n_jobs=jobs,
        scheduler=scheduler,
    )
    output.show(
        study, if_named(target, lambda path: save_table(study.repetitions.reset_index(), path))
    )


def _shares(name: str, text: str) -> list[float]:
    try:
        return [] if text == "none" else [float(item) for item in items((text,))]
    except ValueError:
        raise OptionError(f"{name} takes shares such as 0.1,0.2, or none, not {text!r}.") from None
