from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.modelling import DEFAULT_MODELLING, FormulaText, Modelling
from clinmodels.cli.models import DEFAULT_SAVING, Saving
from clinmodels.cli.numbers import numbers
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading, items
from clinmodels.cli.selecting import DEFAULT_SELECTING, Selecting
from clinmodels.errors import OptionError


def fit(
    data: DataFile,
    formula: FormulaText,
    /,
    *,
    per: tuple[str, ...] = (),
    modelling: Modelling = DEFAULT_MODELLING,
    selecting: Selecting = DEFAULT_SELECTING,
    imputing: Imputing = DEFAULT_IMPUTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
    saving: Saving = DEFAULT_SAVING,
) -> None:
    """Develop a logistic or Cox model, and read its odds or hazard ratios.

    Example: `clinmodels fit example:lbw "low ~ age + lwt + race" --per lwt=10 --save model.json`

    Parameters
    ----------
    per
        A predictor's increment, as in lwt=10, or two values to compare, as in age=20:30.
    """
    from clinmodels.risk.models.regression import RegressionModel

    output.check(data)
    saving.check(data, classifier=modelling.classifier)
    steps = dict(map(_step, items(per)))
    if steps and modelling.classifier:
        raise OptionError("A classifier has no odds ratios, so --per cannot go with --classifier.")
    model = modelling.develop(formula, reading.read(data), selecting, imputing)
    output.show(
        model.summary(steps) if isinstance(model, RegressionModel) else model,
        lambda: saving.write(model),
    )


def _step(text: str) -> tuple[str, float | list[float]]:
    name, _, amounts = text.rpartition("=")
    if not (name and amounts):
        raise OptionError(f"--per takes a predictor and an amount, as in lwt=10, not {text!r}.")
    values = numbers(tuple(amounts.split(":")), "--per")
    return name.strip(), values[0] if len(values) == 1 else values
