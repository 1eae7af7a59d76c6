from clinmodels.cli.models import DEFAULT_OPENING, Kind, ModelFile, Opening
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.document.files import TABLE_SUFFIXES


def predict(
    model: ModelFile,
    data: DataFile,
    /,
    *,
    out: str | None = None,
    horizon: float | None = None,
    kind: Kind = None,
    opening: Opening = DEFAULT_OPENING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Give each patient a risk.

    Example: `clinmodels predict model.json patients.csv --out risks.xlsx`

    Every row and column is kept, in order. Without --out, the rows are printed as CSV and their
    summary goes to stderr.

    Parameters
    ----------
    out
        Write the rows with their risks: .csv or .xlsx.
    horizon
        The time by which a Cox model predicts (its own).
    """
    from clinmodels.risk.models.predicted import Predicted

    output.check(model, data)
    target = checked_path(out, TABLE_SUFFIXES, model, data)
    opened = opening.open(model, horizon=horizon)
    patients, cells = reading.with_cells(data)
    predicted = Predicted.of(opened, patients, kind, horizon)
    output.show_rows(predicted, patients, cells, predicted.risks, "risks", target)
