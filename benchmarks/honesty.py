"""Corrected measures and their intervals, beside the truth in a large new sample.

`python -m benchmarks.honesty [selection | coverage | imputation | evaluation] [samples]`
"""

import sys

import numpy as np
import pandas as pd
from scipy import special, stats

import clinmodels as cm

EFFECTS = np.array([0.8, 0.6, 0.4, 0.3, 0.2])
MEASURES = ["c_statistic", "calibration_slope", "calibration_intercept", "brier"]
_NEW_ROWS = 50_000


def patients(
    random: np.random.Generator, rows: int, noise: int, level: float = -1.1
) -> pd.DataFrame:
    """Five predictors with an effect and `noise` without, all correlated by 0.2."""
    x = 0.8**0.5 * random.normal(size=(rows, 5 + noise)) + 0.2**0.5 * random.normal(size=(rows, 1))
    y = random.logistic(size=rows) < x[:, :5] @ EFFECTS + level
    return pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))


def truth(model: object, new: pd.DataFrame) -> pd.Series:
    """By SciPy's rank test and plain Newton steps, and so by none of our measures."""
    risks, y = model.predict(new).to_numpy().clip(1e-12, 1 - 1e-12), new["y"].to_numpy()
    linear = special.logit(risks)
    c = stats.mannwhitneyu(risks[y == 1], risks[y == 0]).statistic / (y.sum() * (1 - y).sum())
    found = []
    for columns, offset in (
        (np.stack([np.ones_like(linear), linear]), 0),
        (np.ones((1, len(y))), linear),
    ):
        line = np.zeros(len(columns))
        for _ in range(12):
            p = special.expit(line @ columns + offset)
            line += np.linalg.lstsq(columns * (p * (1 - p)) @ columns.T, columns @ (y - p))[0].clip(
                -1, 1
            )
        found.append(line[-1])
    return pd.Series([c, *found, np.mean((risks - y) ** 2)], MEASURES)


def bias(
    seed: int, rows: int, noise: int, scheme: object, gaps: float = 0, **recipe: object
) -> pd.Series:
    """The apparent, corrected and true C of one sample. `gaps` is the share missing from x0."""
    random = np.random.default_rng(seed)
    data = patients(random, rows, noise)
    data["x0"] = data["x0"].mask(random.random(rows) < gaps * 2 * special.expit(data["x1"]))
    model = cm.logistic("y ~ .", data, seed=seed, **recipe)
    c = cm.validate(model, scheme, seed=seed, n_jobs=1).measures.loc["c_statistic"]
    true = truth(model, patients(random, _NEW_ROWS // 2, noise))["c_statistic"]
    return pd.Series({"apparent": c["apparent"], "corrected": c["corrected"], "truth": true})


def _bias_table(
    samples: int, noise: int, schemes: list[object], sizes: list[int], **recipe: object
) -> None:
    print("| Rows | Scheme | Apparent | Corrected | Truth | Bias (SE) |\n" + "|---" * 6 + "|")
    for rows in sizes:
        for scheme in schemes:
            found = pd.DataFrame(
                [bias(seed, rows, noise, scheme, **recipe) for seed in range(samples)]
            )
            error, name = found["corrected"] - found["truth"], getattr(scheme, "method", "k-fold")
            means = " | ".join(f"{mean:.3f}" for mean in found.mean())
            print(
                f"| {rows} | {name} | {means} | {error.mean():+.3f} ({error.sem():.3f}) |",
                flush=True,
            )


def selection(samples: int = 200) -> None:
    schemes = [cm.Bootstrap(100), cm.Bootstrap(100, method=".632+"), cm.KFold(10, 3)]
    _bias_table(samples, 20, schemes, [200, 500, 1000], select=cm.Backward(0.1))


def imputation(samples: int = 200) -> None:
    schemes = [cm.Bootstrap(40), cm.KFold(10)]
    _bias_table(samples, 5, schemes, [200, 600], gaps=0.4, impute=cm.Chained(5, sweeps=2))


def coverage(samples: int = 400) -> None:
    print("| Rows | Events | Selection | Shifted: C | Two-stage: C | Slope | Intercept | Brier |")
    print("|---" * 8 + "|")
    for rows, level, rule in (
        (120, -2.4, None),
        (200, -1.1, None),
        (200, -1.1, cm.Backward(0.1)),
        (600, -1.1, None),
    ):
        covered, events = [], []
        for seed in range(samples):
            random = np.random.default_rng(seed)
            data = patients(random, rows, 5, level)
            try:
                model = cm.logistic("y ~ .", data, select=rule)
                schemes = (cm.Bootstrap(200), cm.Bootstrap(200, intervals="two-stage"))
                shifted, staged = (
                    cm.validate(model, s, seed=seed, n_jobs=1).measures for s in schemes
                )
            except cm.FitError:
                continue
            limits = pd.concat([shifted.loc[MEASURES[:1]], staged.loc[MEASURES]])
            true = truth(model, patients(random, _NEW_ROWS, 5, level))[limits.index]
            covered.append(
                ((limits["lower"] <= true) & (true <= limits["upper"]))
                .where(limits["lower"].notna())
                .astype(float)
                .to_numpy()
            )
            events.append(data["y"].sum())
        shares = " | ".join(f"{share:.1%}" for share in np.nanmean(covered, axis=0))
        print(
            f"| {rows} | {np.mean(events):.0f} | {'backward' if rule else 'none'} | {shares} |",
            flush=True,
        )


def evaluation(samples: int = 400) -> None:
    """The coverage of an evaluation's intervals, where the truth is that of two million rows."""

    def measures(seed: int, rows: int, slope: float) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        linear = random.normal(-1, 1.2, rows)
        y = random.logistic(size=rows) < slope * linear
        return cm.evaluate_risks(
            pd.DataFrame({"y": y, "p": special.expit(linear)}), outcome="y", risk="p"
        ).measures

    found = {}
    for slope in (1.0, 0.7):
        true = measures(samples, 2_000_000, slope)["estimate"]
        for rows in (200, 1000):
            tables = [measures(seed, rows, slope) for seed in range(samples)]
            found[f"{rows} rows, slope {slope}"] = (
                sum((t["lower"] <= true) & (true <= t["upper"]) for t in tables) / samples
            )
    print(pd.DataFrame(found).to_string())


if __name__ == "__main__":
    studies = {study.__name__: study for study in (selection, coverage, imputation, evaluation)}
    for name in sys.argv[1:2] or studies:
        studies[name](*map(int, sys.argv[2:]))
