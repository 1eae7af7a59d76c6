from typing import Annotated

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.modelling import DEFAULT_MODELLING, Modelling
from clinmodels.cli.models import saved_model
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.cli.schemes import DEFAULT_VALIDATING, Validating
from clinmodels.cli.selecting import DEFAULT_SELECTING, Selecting
from clinmodels.errors import OptionError

Model = Annotated[str, Parameter(help="A formula, or a saved model (.json).")]


def compare(
    data: DataFile,
    a: Model,
    b: Model,
    /,
    *,
    modelling: Modelling = DEFAULT_MODELLING,
    selecting: Selecting = DEFAULT_SELECTING,
    imputing: Imputing = DEFAULT_IMPUTING,
    validating: Validating = DEFAULT_VALIDATING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Ask whether model b predicts better than model a, as when a marker is added.

    Example: `clinmodels compare example:lbw "low ~ age + lwt" "low ~ age + lwt + ht" --seed 1`

    Two formulas are developed and validated on the data. Two saved models are evaluated on it.
    """
    files = [model for model in (a, b) if model.lower().endswith(".json")]
    output.check(data, *files)
    if files:
        defaults = (DEFAULT_MODELLING, DEFAULT_SELECTING, DEFAULT_IMPUTING, DEFAULT_VALIDATING)
        if len(files) == 1 or (modelling, selecting, imputing, validating) != defaults:
            raise OptionError(
                "Give two formulas, or else two saved models and no options of a recipe or a "
                "scheme."
            )
        output.show(cm.compare(saved_model(a), saved_model(b), data=reading.read(data)))
        return
    validating.chosen()
    modelling, table = modelling.seeded(), reading.read(data)
    first, second = (modelling.develop(formula, table, selecting, imputing) for formula in (a, b))
    output.show(
        cm.compare(
            first,
            second,
            validating.scheme_for(first, second),
            seed=modelling.seed,
            gaps=validating.gaps,
            n_jobs=modelling.jobs,
            scheduler=validating.scheduler,
        )
    )
