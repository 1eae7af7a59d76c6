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


def pbc() -> pd.DataFrame:
    """Seventeen predictors of death, twelve of them with gaps."""
    data = cm.example("pbc")
    return data.drop(columns=["id", "time", "status"]).assign(died=(data["status"] == 2) * 1)


def our_validation() -> float:
    data = pbc()

    def work() -> object:
        model = cm.logistic(
            "died ~ .", data, select=cm.Backward(0.05), impute=cm.Chained(10), seed=1
        )
        return cm.validate(model, cm.Bootstrap(200), seed=1).measures

    return seconds(work)


def mice_and_glm() -> float:
    """Eight of the 200 resamples, on two cores, scaled up. It skips imputing the test rows."""
    setup = """
        suppressMessages(library(mice))
        one <- function(i, m) {
            drawn <- d[sample(nrow(d), replace = TRUE), ]
            sets <- complete(mice(drawn, m = m, maxit = m, printFlag = FALSE), "all")
            kept <- setdiff(names(d), "died")
            repeat {
                fits <- lapply(sets, function(s) glm(reformulate(kept, "died"), binomial, s))
                b <- sapply(fits, coef)
                within <- rowMeans(sapply(fits, function(f) diag(vcov(f))))
                z <- abs(rowMeans(b) / sqrt(within + (1 + 1 / m) * apply(b, 1, var)))[-1]
                if (min(z) > 1.96 || length(kept) == 1) return(rowMeans(b))
                kept <- kept[-which.min(z)]
            }
        }
    """
    work = "stopifnot(sapply(parallel::mclapply(1:8, one, 10, mc.cores = 2), is.numeric))"
    return r_seconds(pbc(), setup, work, "one(1, 2)") * 200 / 8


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
    Job(
        "Impute, select and bootstrap, pbc, m 10, 200 resamples",
        "`mice` and `glm` in a loop",
        50,
        our_validation,
        mice_and_glm,
    ),
]
