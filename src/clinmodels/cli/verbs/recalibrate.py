import clinmodels as cm
from clinmodels.cli.models import DEFAULT_OPENING, DEFAULT_SAVING, ModelFile, Opening, Saving
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading


def recalibrate(
    model: ModelFile,
    data: DataFile,
    /,
    *,
    no_slope: bool = False,
    event: str | None = None,
    horizon: float | None = None,
    opening: Opening = DEFAULT_OPENING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
    saving: Saving = DEFAULT_SAVING,
) -> None:
    """Update a model's intercept and slope to a new setting.

    Example: `clinmodels recalibrate model.json patients.csv --save updated.json`

    Parameters
    ----------
    no_slope
        Refit the intercept alone.
    event
        The outcome's event level, where its coding doesn't tell.
    horizon
        The time by which a Cox model predicts (its own).
    """
    output.check(model, data)
    saving.check(model, data)
    opened = opening.open(model, event, horizon)
    updated = cm.recalibrate(opened, reading.read(data), slope=not no_slope, horizon=horizon)
    output.show(updated, lambda: saving.write(updated))
