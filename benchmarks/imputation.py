"""Multiple imputation, by chained equations and by data augmentation."""

from functools import partial

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.harness import Job, r_seconds, seconds


def table(rows: int = 5000) -> pd.DataFrame:
    """Sixteen correlated numbers, eight of which lack a fifth of their values at random."""
    random = np.random.default_rng(1)
    values = random.normal(size=(rows, 16)) + 0.7 * random.normal(size=(rows, 1))
    gaps = random.logistic(size=(rows, 8)) < 0.5 * values[:, 8:] - 1.5
    values[:, :8][gaps] = np.nan
    return pd.DataFrame(values.round(4), columns=[f"x{column}" for column in range(16)])


def ours(imputer: cm.Chained | cm.MultivariateNormal) -> float:
    data = table()
    return seconds(lambda: cm.impute(data, imputer, seed=1).datasets)


def mice() -> float:
    call = "complete(mice(d, m = %d, maxit = %d, printFlag = FALSE), 'all')"
    return r_seconds(table(), "suppressMessages(library(mice))", call % (20, 10), call % (1, 1))


def norm() -> float:
    work = """
        x <- as.matrix(d); s <- prelim.norm(x); start <- em.norm(s, showits = FALSE)
        lapply(1:20, function(chain) imp.norm(s, da.norm(s, start, steps = 100), x))
    """
    return r_seconds(table(), "library(norm); rngseed(1)", work)


JOBS = [
    Job(
        "Chained imputation, 5,000 × 16, m 20, 10 sweeps",
        "`mice`",
        30,
        partial(ours, cm.Chained(20)),
        mice,
    ),
    Job(
        "Data augmentation, 5,000 × 16, 20 chains × 100 steps",
        "`norm`",
        2,
        partial(ours, cm.MultivariateNormal(20)),
        norm,
    ),
]
