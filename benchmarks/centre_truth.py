"""Estimates of performance with centres, beside the truth: `python -m benchmarks.centre_truth`."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special, stats

import clinmodels as cm
from clinmodels.resampling.schemes import Scheme

EFFECTS = np.array([0.6, 0.5, 0.4, 0.3, 0, 0, 0, 0])
PREDICTORS = [f"x{column}" for column in range(len(EFFECTS))]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
QUESTIONS = {"cluster": "average", "row": "conditional"}
SD = 0.9  # between centres, for an ICC of 20%
_TEST_ROWS = 30_000


def patients(random: np.random.Generator, effects: np.ndarray, each: int) -> pd.DataFrame:
    centre = np.arange(len(effects)).repeat(each)
    x = random.normal(size=(len(centre), len(EFFECTS)))
    y = random.logistic(size=len(centre)) < x @ EFFECTS + effects[centre] - 1
    return pd.DataFrame(x, columns=PREDICTORS).assign(y=y.astype(int), centre=centre)


def trial(
    seed: int, centres: int, each: int, intercepts: str, schemes: Mapping[str, Scheme]
) -> pd.DataFrame:
    """A row for each unit of resampling: one sample's apparent and true C, and each scheme's."""
    random = np.random.default_rng(seed)
    effects = SD * random.normal(size=centres)
    data = patients(random, effects, each)
    model = cm.logistic(FORMULA, data, cluster="centre", intercepts=intercepts)
    fresh = {
        "cluster": patients(random, SD * random.normal(size=_TEST_ROWS), 1),
        "row": patients(random, effects, _TEST_ROWS // centres),
    }
    rows = {}
    for unit, kind in QUESTIONS.items():
        risks, event = model.predict(fresh[unit], kind=kind), fresh[unit]["y"] == 1
        right = stats.mannwhitneyu(risks[event], risks[~event]).statistic
        rows[unit] = {"truth": right / (event.sum() * (~event).sum())}
        for name, scheme in schemes.items():
            check = cm.validate(model, replace(scheme, unit=unit), seed=seed, n_jobs=1)
            c = check.measures.loc["c_statistic"]
            rows[unit] |= {"apparent": c["apparent"], name: c["corrected"]}
    return pd.DataFrame(rows).T


def corrections(samples: int = 100) -> None:
    """The mean true C, and each estimate's mean error."""
    schemes = {
        "bootstrap": cm.Bootstrap(100),
        ".632+": cm.Bootstrap(100, method=".632+"),
        "folds": cm.KFold(5),
    }
    print("| Centres | Intercepts | Unit | Truth | Apparent | Bootstrap | .632+ | 5 folds | SE |")
    shapes = [(5, 100), (20, 40), (50, 12), (120, 5)]
    for (centres, each), intercepts in itertools.product(shapes, ["random", "fixed"]):
        trials = [trial(seed, centres, each, intercepts, schemes) for seed in range(samples)]
        for unit, part in pd.concat(trials).groupby(level=0):
            errors = part.drop(columns="truth").sub(part["truth"], axis=0)
            cells = [f"{centres} × {each}", intercepts, unit, f"{part['truth'].mean():.3f}"]
            cells += [*map("{:+z.3f}".format, errors.mean()), f"{errors.sem().max():.3f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


def pooling(rows: int = 300_000) -> None:
    """The meta-analysis of the true average risks, whose intercept is 0 and slope 1."""
    print("| Patients a centre | Events a centre | C | Intercept | Slope |")
    for each in (15, 40, 100, 300, 1000):
        random = np.random.default_rng(1)
        effects = SD * stats.norm.ppf((np.arange(rows // each) + 0.5) / (rows // each))
        data = patients(random, effects, each)
        data["risk"] = special.expit(data[PREDICTORS] @ EFFECTS - 1)
        found = cm.evaluate_risks(data, outcome="y", risk="risk", cluster="centre").meta_analysis
        cells = " | ".join(f"{estimate:z.3f}" for estimate in found["estimate"])
        print(f"| {each:,} | {data['y'].mean() * each:.0f} | {cells} |", flush=True)


def coverage(samples: int = 300) -> None:
    """How often a test part of 10 whole centres has the truth of new centres in its intervals."""
    names = ["c_statistic", "calibration_slope", "calibration_intercept"]
    hits = []
    for seed in range(samples):
        random = np.random.default_rng(seed)
        data = patients(random, SD * random.normal(size=20), 200)
        check = cm.validate(cm.logistic(FORMULA, data, cluster="centre"), cm.Split(0.5), seed=seed)
        fresh = patients(random, SD * random.normal(size=_TEST_ROWS), 1).drop(columns="centre")
        truth = cm.evaluate(check.model, fresh).measures["estimate"][names]
        tables = (check.measures.loc[names], check.evaluation.measures.loc[names])
        hits.append([(table["lower"] < truth) & (truth < table["upper"]) for table in tables])
    print(pd.DataFrame(np.mean(hits, axis=0), ["With the jackknife", "Without"], names).round(2))


if __name__ == "__main__":
    coverage()
    pooling()
    corrections()
