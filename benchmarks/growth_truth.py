"""Bias and coverage of a growth model when those with high values drop out.

`python -m benchmarks.growth_truth` prints the table of docs/studies/imputation.md.
"""

import numpy as np
import pandas as pd

import clinmodels as cm

WAVES = [f"y{wave}" for wave in range(5)]
TRUTH = pd.Series({"slope": 1.0, "slope~x": 0.5, "var(slope)": 0.5})


def cohort(random: np.random.Generator, subjects: int) -> pd.DataFrame:
    """The chance of leaving rises with the last value seen."""
    x = random.normal(size=subjects)
    level, slope = random.multivariate_normal([10, 1], [[4, 0.3], [0.3, 0.5]], subjects).T
    values = level[:, None] + np.outer(slope + 0.5 * x, range(5))
    values += random.normal(size=values.shape)
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    leaves = random.logistic(size=(subjects, 4)) < 3 * standard[:, :-1] - 3.5
    values[:, 1:][np.logical_or.accumulate(leaves, axis=1)] = np.nan
    return pd.DataFrame(values, columns=WAVES).assign(x=x)


def analyses(data: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    def fit(table: pd.DataFrame, missing: object = "fiml") -> pd.DataFrame:
        return cm.latent_growth(table, WAVES, covariates="x", missing=missing, seed=seed).parameters

    matched = [fit(table) for table in cm.impute(data, cm.Chained(5), seed=seed, n_jobs=1).datasets]
    return {
        "FIML": fit(data),
        "Normal": fit(data, cm.MultivariateNormal(5)),
        "Chained": fit(data, cm.Chained(5)),
        "Matched beforehand": cm.pool(
            [found["estimate"] for found in matched], [found["se"] ** 2 for found in matched]
        ).table,
    }


def study(runs: int, subjects: int) -> pd.DataFrame:
    random, rows = np.random.default_rng(2024), []
    for run in range(runs):
        for method, table in analyses(cohort(random, subjects), run).items():
            for name, truth in TRUTH.items():
                estimate, lower, upper = table.loc[name, ["estimate", "lower", "upper"]]
                rows.append((name, method, 100 * (estimate / truth - 1), lower < truth < upper))
    found = pd.DataFrame(rows, columns=["parameter", "method", "bias", "coverage"])
    return found.groupby(["parameter", "method"], sort=False).agg(["mean", "sem"])


if __name__ == "__main__":
    print(study(400, 500).round(3))
