from typing import Annotated

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.output import DEFAULT_OUTPUT, Output


def sample_size(
    *,
    parameters: int,
    prevalence: float | None = None,
    rate: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
    c_statistic: float | None = None,
    r2_cox_snell: Annotated[float | None, Parameter(name="--r2-cox-snell")] = None,
    r2_nagelkerke: Annotated[float | None, Parameter(name="--r2-nagelkerke")] = None,
    shrinkage: float = 0.9,
    optimism: float = 0.05,
    margin: float = 0.05,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Find how many patients it takes to develop a risk model, by Riley's criteria.

    Example: `clinmodels sample-size --parameters 24 --prevalence 0.174 --c-statistic 0.89`

    Parameters
    ----------
    parameters
        The number of candidate parameters, without the intercept.
    prevalence
        For a binary outcome: the share of patients with the event.
    rate
        For a time to an event: events per patient and unit of time.
    follow_up
        For a time to an event: the mean time until the event or censoring.
    horizon
        For a time to an event: the time at which risks are wanted.
    c_statistic
        The C statistic that the model is expected to have (binary outcomes).
    r2_cox_snell
        Or its Cox-Snell R².
    r2_nagelkerke
        Or its Nagelkerke R². With none of the three, this is 0.15.
    shrinkage
        The lowest acceptable shrinkage factor (0.9).
    optimism
        The highest acceptable optimism in Nagelkerke's R² (0.05).
    margin
        The highest acceptable margin of error in the overall risk (0.05).
    """
    output.check()
    size = cm.sample_size(
        parameters,
        prevalence=prevalence,
        rate=rate,
        follow_up=follow_up,
        horizon=horizon,
        c_statistic=c_statistic,
        r2_cox_snell=r2_cox_snell,
        r2_nagelkerke=r2_nagelkerke,
        shrinkage=shrinkage,
        optimism=optimism,
        margin=margin,
    )
    output.show(size)
