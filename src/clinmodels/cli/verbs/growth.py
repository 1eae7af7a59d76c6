from typing import Annotated, Literal

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.cli.repeated import DEFAULT_REPEATED, Repeated, imputer
from clinmodels.errors import OptionError


def growth(
    data: DataFile,
    /,
    *,
    missing: Annotated[
        Literal["fiml", "listwise", "chained", "normal"], Parameter(alias="--impute")
    ] = "fiml",
    imputations: Annotated[int | None, Parameter(alias="-m")] = None,
    auxiliary: tuple[str, ...] = (),
    seed: int | None = None,
    repeated: Repeated = DEFAULT_REPEATED,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Fit a latent growth curve to repeated measures that have gaps.

    Example: `clinmodels growth example:depression --waves bdi.2m,bdi.4m,bdi.6m,bdi.8m
    --times 0,2,4,6 --covariates treatment,bdi.pre`

    Parameters
    ----------
    missing
        Use every value (fiml, the default), use only complete subjects, or impute.
    imputations
        The number of imputations (20).
    auxiliary
        Further columns that inform the imputations, with commas between.
    seed
        The seed of the imputations. Without it, one is drawn and shown.
    """
    output.check(data)
    imputing = missing in ("chained", "normal")
    if not imputing and (imputations is not None or auxiliary):
        raise OptionError("--imputations and --auxiliary need --missing chained or normal.")
    count = 20 if imputations is None else imputations
    method = imputer(missing, count, auxiliary) if imputing else missing
    table = reading.read(data)
    output.show(cm.latent_growth(table, **repeated.options(), missing=method, seed=seed))
