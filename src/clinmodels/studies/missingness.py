"""Listwise deletion, FIML and multiple imputation, compared under three kinds of dropout."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.limits import MOST_REPS
from clinmodels.data.tables import as_table, column_name
from clinmodels.errors import (
    DataError,
    FitError,
    OptionError,
    as_list,
    check_count,
    check_share,
    option,
)
from clinmodels.growth.chaining import without_donors
from clinmodels.growth.curve import Curve
from clinmodels.growth.fitting import GrowthFit, fit_growth
from clinmodels.growth.imputing import fit_imputed
from clinmodels.growth.layouts import Layout, read_panel
from clinmodels.growth.panel import Panel
from clinmodels.growth.result import LatentGrowth
from clinmodels.missing.imputers import Chained, Imputer, MultivariateNormal, check_imputer
from clinmodels.numerics.arrays import Batch
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.resampling.seeds import settle_seed, stream
from clinmodels.studies.dropout import COHORT_WAVES, MECHANISMS, Dropout, simulated_cohort
from clinmodels.studies.missingness_result import INDICES, METHODS, MissingnessStudy

Shares = float | Sequence[float]


def simulate_missingness(
    data: pd.DataFrame | None = None,
    waves: Sequence[Hashable] | None = None,
    times: Sequence[float] | None = None,
    covariates: Sequence[str] = (),
    *,
    outcome: str | None = None,
    subject: str | None = None,
    time: str | None = None,
    quadratic: bool = False,
    equal_variances: bool = False,
    mcar: Shares = (0.1, 0.2, 0.3),
    mar: Shares = 0.2,
    mnar: Shares = 0.3,
    withheld: str | None = None,
    impute: Imputer | None = None,
    reps: int = 200,
    seed: int | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> MissingnessStudy:
    """Make complete subjects drop out, and see how far each method strays from their true fit.

    The data and the model are given as to `cm.latent_growth`; without data, a cohort of 369 is
    simulated. `mcar`, `mar` and `mnar` are the shares of subjects who leave: at random, from the
    upper half at the first wave, and from the upper half at the last wave or of the `withheld`
    column. An empty list skips a mechanism. `impute` is `cm.MultivariateNormal(5)` by default.
    `scheduler` is the address of a Dask scheduler, whose workers then receive the data.

    >>> study = cm.simulate_missingness(reps=100, seed=1)
    >>> study.parameters.loc["MAR 20%"]
    """
    check_count(option("reps", "--reps"), reps, most=MOST_REPS)
    seed = settle_seed(seed)
    imputer = MultivariateNormal(5) if impute is None else impute
    check_imputer(imputer)
    imputer = without_donors(imputer) if isinstance(imputer, Chained) else imputer
    if data is None:
        if waves is not None or times is not None or len(covariates) or outcome or subject or time:
            raise OptionError("Waves, times and covariates describe your data, so give the data.")
        data, waves = simulated_cohort(seed), COHORT_WAVES
    data = as_table(data)
    hidden = [] if withheld is None else [column_name(data, withheld)]
    layout = Layout(waves, times, covariates, outcome, subject, time)
    panel = read_panel(data, layout, [*imputer.auxiliary, *hidden]).complete(hidden).ordered()
    for name in hidden:
        _check_withheld(name, panel, [column_name(data, name) for name in imputer.auxiliary])
    scenarios = _scenarios((mcar, mar, mnar), len(panel), *hidden)
    curve = Curve(quadratic, equal_variances)
    universe = fit_growth(panel, curve)
    work = _Repetitions(panel, curve, len(universe.problem.names), scenarios, imputer, seed)
    batches = run_batches(work, split_batches(reps, 5), n_jobs, "Simulating", scheduler)
    records = np.concatenate(list(batches))
    reference = LatentGrowth(universe, "none: only the complete subjects are used")
    longer = ", with more sweeps where needed" if isinstance(imputer, Chained) else ""
    return MissingnessStudy(reference, seed, scenarios, f"{imputer}{longer}", records)


def _check_withheld(name: str, panel: Panel, auxiliary: Sequence[str]) -> None:
    if name in (*panel.formula.columns, *auxiliary):
        raise OptionError(f"Column {name!r} is withheld, so the analysis cannot also use it.")
    variable = panel.variables[name]
    if variable.levels and not variable.coded and len(variable.levels) > 2:
        raise DataError(f"The withheld column needs an upper half, but {name!r} holds categories.")
    if np.ptp(panel.values[name]) == 0:
        raise DataError(
            f"The withheld column {name!r} is constant, so it cannot decide who leaves."
        )


def _scenarios(
    shares: Sequence[Shares], subjects: int, withheld: str | None = None
) -> tuple[Dropout, ...]:
    scenarios = []
    for mechanism, given in zip(MECHANISMS, shares, strict=True):
        name = option(mechanism.lower(), f"--{mechanism.lower()}")
        for share in as_list(given):
            check_share(name, share)
            if mechanism != "MCAR" and share > 0.5:
                raise OptionError(f"{name} draws from half the subjects, so it is at most 0.5.")
            scenario = Dropout(mechanism, float(share), withheld)
            if scenario.leavers(subjects) == 0:
                raise OptionError(f"{scenario.name} of {subjects:,} subjects is nobody. Raise it.")
            scenarios.append(scenario)
    if not scenarios:
        raise OptionError("There is nothing to simulate: give a share for mcar, mar or mnar.")
    if withheld is not None and scenarios[-1].mechanism != "MNAR":
        raise OptionError("A withheld column drives the MNAR dropout, so give a share for that.")
    return tuple({scenario.name: scenario for scenario in scenarios}.values())


@dataclass(frozen=True)
class _Repetitions:
    panel: Panel
    curve: Curve
    parameters: int
    scenarios: tuple[Dropout, ...]
    imputer: Imputer
    seed: int

    def __call__(self, repetitions: range) -> Batch:
        """(repetitions, scenarios, methods, the estimates, their SEs and the indices)."""
        return np.array([[self._one(r, s) for s in self.scenarios] for r in repetitions])

    def _one(self, repetition: int, scenario: Dropout) -> Batch:
        # A scenario's stream does not depend on which others are run.
        place = (MECHANISMS.index(scenario.mechanism), scenario.leavers(len(self.panel)))
        random = stream(self.seed, 1, repetition, *place)
        panel = scenario.apply(self.panel, random)
        record = np.full((len(METHODS), 2 * self.parameters + len(INDICES)), np.nan)
        for row, method in enumerate(METHODS):
            try:
                fit = self._fit(method, panel, random)
            except (FitError, DataError):
                continue  # the result counts these
            if len(fit.problem.names) == self.parameters:  # unless a covariate lost a level
                pooled, found = fit.pooled(), {**fit.indices, "improper": bool(fit.improprieties)}
                record[row] = [*pooled.estimate, *pooled.se, *(found[name] for name in INDICES)]
        return record

    def _fit(self, method: str, panel: Panel, random: np.random.Generator) -> GrowthFit:
        if method == "imputation":
            return fit_imputed(panel, self.curve, self.imputer, int(random.integers(2**62)))[0]
        return fit_growth(panel.complete() if method == "listwise" else panel, self.curve)
