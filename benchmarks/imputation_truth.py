"""Bias and coverage when predictors are missing at random.

`python -m benchmarks.imputation_truth` prints the table of docs/studies/imputation.md.
"""

import numpy as np
import pandas as pd
from scipy import special

import clinmodels as cm
from clinmodels.missing.imputers import Imputer

TRUTH = pd.Series({"mean of x": 0.0, "share with b": 0.5, "x": 0.5, "b": 0.5, "z": 0.5})


def cohort(random: np.random.Generator, rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The whole table, and the same with gaps that depend on y and z."""
    z = random.normal(size=rows)
    b = random.random(rows) < special.expit(z)
    x = 0.4 * z + 0.5 * (b - 0.5) + 0.85 * random.normal(size=rows)
    y = 0.5 * (x + b + z) + random.normal(size=rows)
    whole = pd.DataFrame({"x": x, "b": pd.array(b, "boolean"), "z": z, "y": y})
    return whole, whole.assign(
        x=whole["x"].mask(random.logistic(size=rows) < 0.8 * y - 1.2),
        b=whole["b"].mask(random.logistic(size=rows) < 0.4 * (y + z) - 1.7),
    )


def analyse(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Estimates and variances, in the order of TRUTH."""
    values = table.to_numpy(float)
    design = np.column_stack([values[:, :3], np.ones(len(values))])
    slopes, (squares,), *_ = np.linalg.lstsq(design, values[:, 3])
    variances = np.diag(np.linalg.inv(design.T @ design)) * squares / (len(values) - 4)
    means = values[:, :2].mean(axis=0), values[:, :2].var(axis=0, ddof=1) / len(values)
    return np.append(means[0], slopes[:3]), np.append(means[1], variances[:3])


def pooled(tables: list[pd.DataFrame]) -> np.ndarray:
    estimates, variances = zip(*map(analyse, tables), strict=True)
    table = cm.pool(estimates, variances, len(tables[0]) - 4).table
    return table[["estimate", "se", "lower", "upper"]].to_numpy().T


def study(runs: int, rows: int, imputers: dict[str, Imputer]) -> pd.DataFrame:
    random, found = np.random.default_rng(2024), {}
    for run in range(runs):
        whole, data = cohort(random, rows)
        # Two equal tables pool to the ordinary analysis of one.
        sets = {"No gaps": [whole] * 2, "Complete rows": [data.dropna()] * 2}
        for name, imputer in imputers.items():
            sets[name] = cm.impute(data, imputer, seed=run, n_jobs=1).datasets
        for name, tables in sets.items():
            found.setdefault(name, []).append(pooled(tables))
    return pd.concat({name: summary(np.stack(each, axis=1)) for name, each in found.items()})


def summary(runs: np.ndarray) -> pd.DataFrame:
    (estimate, se, lower, upper), truth = runs, TRUTH.to_numpy()
    columns = {
        "bias": estimate.mean(axis=0) - truth,
        "sd": estimate.std(axis=0, ddof=1),
        "se": se.mean(axis=0),
        "coverage": ((lower < truth) & (truth < upper)).mean(axis=0),
    }
    return pd.DataFrame(columns, TRUTH.index)


if __name__ == "__main__":
    print(study(1000, 500, {"Chained": cm.Chained(), "Normal": cm.MultivariateNormal()}).round(4))
