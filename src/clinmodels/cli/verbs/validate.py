import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.modelling import DEFAULT_MODELLING, FormulaText, Modelling
from clinmodels.cli.models import DEFAULT_SAVING, Saving
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.cli.schemes import DEFAULT_VALIDATING, Validating
from clinmodels.cli.selecting import DEFAULT_SELECTING, Selecting


def validate(
    data: DataFile,
    formula: FormulaText,
    /,
    *,
    groups: int = 10,
    modelling: Modelling = DEFAULT_MODELLING,
    selecting: Selecting = DEFAULT_SELECTING,
    imputing: Imputing = DEFAULT_IMPUTING,
    validating: Validating = DEFAULT_VALIDATING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
    saving: Saving = DEFAULT_SAVING,
) -> None:
    """Develop a risk model, and estimate how it will do on new patients.

    Example: `clinmodels validate example:lbw "low ~ age + lwt + race + smoke" --pr 0.05 --seed 1`

    Parameters
    ----------
    groups
        The number of risk groups for the Hosmer-Lemeshow test (10).
    """
    output.check(data)
    saving.check(data, classifier=modelling.classifier)
    validating.chosen()
    modelling = modelling.seeded()
    model = modelling.develop(formula, reading.read(data), selecting, imputing)
    check = cm.validate(
        model,
        validating.scheme_for(model),
        seed=modelling.seed,
        groups=groups,
        gaps=validating.gaps,
        n_jobs=modelling.jobs,
        scheduler=validating.scheduler,
    )
    output.show(check, lambda: saving.write(check.model))
