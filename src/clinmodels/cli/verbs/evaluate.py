from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.imputing import DEFAULT_IMPUTING, Imputing
from clinmodels.cli.models import DEFAULT_OPENING, Kind, Opening
from clinmodels.cli.numbers import numbers
from clinmodels.cli.output import DEFAULT_OUTPUT, Output
from clinmodels.cli.reading import DEFAULT_READING, Reading
from clinmodels.errors import OptionError

Column = Annotated[str | None, Parameter(group=Group.create_ordered("A column of risks"))]


def evaluate(
    *files: str,
    risk: Column = None,
    outcome: Column = None,
    time: Column = None,
    event: str | None = None,
    horizon: float | None = None,
    groups: int = 10,
    df: int | None = None,
    thresholds: tuple[str, ...] = (),
    by: str | None = None,
    cluster: str | None = None,
    kind: Kind = None,
    gaps: Literal["measured", "bedside"] = "measured",
    seed: int | None = None,
    opening: Opening = DEFAULT_OPENING,
    imputing: Imputing = DEFAULT_IMPUTING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Judge a model, or a column of risks, on new data.

    Example: `clinmodels evaluate model.json patients.csv --graph figure.png`

    Example: `clinmodels evaluate patients.csv --risk p --outcome died`

    Parameters
    ----------
    files
        A model (saved, or a table of coefficients) and then the data; with --risk, just the data.
    risk
        The column of predicted risks, from 0 to 1.
    outcome
        The column of the outcome, or of the status at the end of follow-up.
    time
        The column of the follow-up time.
    event
        The outcome's event level, where its coding doesn't tell.
    horizon
        The time that the risks are for (a saved model's own).
    groups
        The number of risk groups (10).
    df
        Of the Hosmer-Lemeshow test (the number of groups).
    thresholds
        Risks to act at, with commas between, such as 0.1,0.2.
    by
        A column of subgroups.
    cluster
        A column of centres (the model's own).
    gaps
        With --impute: performance when all predictors are measured, or with gaps at the bedside.
    seed
        The seed of the imputations. Without it, one is drawn and shown.
    """
    output.check(*files)
    common: dict[str, Any] = {
        "horizon": horizon,
        "groups": groups,
        "df": df,
        "by": by,
        "cluster": cluster,
    }
    common["thresholds"] = numbers(thresholds, "--thresholds") or None
    if len(files) == 2 and (risk, outcome, time) == (None, None, None):
        model, imputer = opening.open(files[0], event, horizon), imputing.imputer()
        output.show(
            cm.evaluate(
                model,
                reading.read(files[1]),
                kind=kind,
                impute=imputer,
                gaps=gaps,
                seed=seed,
                **common,
            )
        )
    elif len(files) == 1 and risk is not None and outcome is not None:
        if (opening, imputing, kind, gaps, seed) != (
            DEFAULT_OPENING,
            DEFAULT_IMPUTING,
            None,
            "measured",
            None,
        ):
            raise OptionError(
                "A column of risks has no model, so no formula, kind or imputation applies."
            )
        output.show(
            cm.evaluate_risks(
                reading.read(files[0]), outcome=outcome, risk=risk, event=event, time=time, **common
            )
        )
    else:
        raise OptionError(
            "Give a model and a data file; or just a data file, with --risk and --outcome."
        )
