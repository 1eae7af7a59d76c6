"""Latent growth curves: the entry point."""

from collections.abc import Hashable, Sequence

import pandas as pd

from clinmodels.data.tables import as_table
from clinmodels.errors import OptionError
from clinmodels.growth.curve import Curve
from clinmodels.growth.fitting import fit_growth
from clinmodels.growth.imputing import fit_imputed
from clinmodels.growth.layouts import Layout, read_panel
from clinmodels.growth.result import LatentGrowth
from clinmodels.missing.imputers import Imputer
from clinmodels.resampling.seeds import settle_seed


def latent_growth(
    data: pd.DataFrame,
    waves: Sequence[Hashable] | None = None,
    times: Sequence[float] | None = None,
    covariates: Sequence[str] = (),
    *,
    outcome: str | None = None,
    subject: str | None = None,
    time: str | None = None,
    quadratic: bool = False,
    equal_variances: bool = False,
    missing: str | Imputer = "fiml",
    seed: int | None = None,
) -> LatentGrowth:
    """Fit a line, or a `quadratic` curve, whose level and slope vary between subjects.

    With a row for each subject, `waves` names the column of each visit and `times` says when it
    was (0, 1, 2, ... by default). With a row for each visit, name the `outcome`, `subject` and
    `time` columns. Every growth factor is regressed on the `covariates`. Each wave has its own
    residual variance, unless `equal_variances`.

    `missing` is "fiml", which uses every value there is; "listwise", which uses only the complete
    subjects; or an imputer such as `cm.Chained(20)`, whose draws follow `seed`. Chained equations
    draw numbers from their regressions here, not from donors, and run more sweeps than were asked
    for where closely correlated waves need them.

    >>> growth = cm.latent_growth(
    ...     cm.example("depression"),
    ...     waves=["bdi.2m", "bdi.4m", "bdi.6m", "bdi.8m"],
    ...     times=[0, 2, 4, 6],
    ...     covariates=["treatment", "bdi.pre"],
    ... )
    >>> growth.parameters.loc["slope~treatment[TAU]"]
    """
    data, seed = as_table(data), settle_seed(seed)
    layout = Layout(waves, times, covariates, outcome, subject, time)
    curve = Curve(quadratic, equal_variances)
    if isinstance(missing, Imputer):
        panel = read_panel(data, layout, missing.auxiliary).informative()
        fit, imputer = fit_imputed(panel, curve, missing, seed)
        return LatentGrowth(fit, str(imputer), seed)
    if not isinstance(missing, str) or missing not in ("fiml", "listwise"):
        raise OptionError(
            "missing must be 'fiml', 'listwise' or an imputer such as cm.Chained(20), not "
            f"{missing!r}."
        )
    panel = read_panel(data, layout)
    if missing == "listwise":
        return LatentGrowth(fit_growth(panel.complete(), curve), "listwise deletion")
    method = "full-information maximum likelihood (FIML)"
    return LatentGrowth(fit_growth(panel.informative(), curve), method)
