from typing import Literal

import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.cli.repeated import DEFAULT_REPEATED, Repeated
from clinmodels.errors import OptionError


def growth(
    data: DataFile,
    /,
    *,
    missing: Literal["fiml", "listwise"] | None = None,
    seed: int | None = None,
    repeated: Repeated = DEFAULT_REPEATED,
    imputing: Imputing = DEFAULT_IMPUTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Fit a latent growth curve to repeated measures that have gaps.

    Example: `clinmodels growth example:depression --waves bdi.2m,bdi.4m,bdi.6m,bdi.8m
    --times 0,2,4,6 --covariates treatment,bdi.pre`

    Parameters
    ----------
    missing
        Without --impute: use every value (fiml, the default), or only complete subjects.
    seed
        The seed of the imputations. Without it, one is drawn and shown.
    """
    output.check(data)
    imputer = imputing.imputer()
    if imputer and missing:
        raise OptionError(f"--missing {missing} and --impute both deal with the gaps. Give one.")
    table, method = reading.read(data), imputer or missing or "fiml"
    output.show(cm.latent_growth(table, **repeated.options(), missing=method, seed=seed))
