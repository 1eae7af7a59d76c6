import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.cli.recipe import (
    DEFAULT_MODELLING,
    DEFAULT_SELECTING,
    FormulaText,
    Modelling,
    Selecting,
)


def validate(
    data: DataFile,
    formula: FormulaText,
    /,
    *,
    reps: int = 500,
    groups: int = 10,
    jobs: int | None = None,
    modelling: Modelling = DEFAULT_MODELLING,
    selecting: Selecting = DEFAULT_SELECTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Develop a risk model, and estimate how it will do on new patients.

    Example: `clinmodels validate example:lbw "low ~ age + lwt + race + smoke" --pr 0.05 --seed 1`

    Parameters
    ----------
    reps
        The number of bootstrap resamples (500).
    groups
        The number of risk groups for the Hosmer-Lemeshow test (10).
    jobs
        The number of cores to use (all).
    """
    output.check(data)
    scheme = cm.Bootstrap(reps)
    model = modelling.develop(formula, reading.read(data), selecting)
    output.show(cm.validate(model, scheme, seed=modelling.seed, groups=groups, n_jobs=jobs))
