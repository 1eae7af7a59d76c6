"""The corrected C of models with centres, beside the truth: `python -m benchmarks.centre_truth`."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

import clinmodels as cm

EFFECTS = np.array([0.6, 0.5, 0.4, 0.3, 0, 0, 0, 0])
PREDICTORS = [f"x{column}" for column in range(len(EFFECTS))]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
QUESTIONS = {"cluster": "average", "row": "conditional"}
_TEST_ROWS = 30_000


def patients(random: np.random.Generator, effects: np.ndarray, each: int) -> pd.DataFrame:
    centre = np.arange(len(effects)).repeat(each)
    x = random.normal(size=(len(centre), len(EFFECTS)))
    y = random.logistic(size=len(centre)) < x @ EFFECTS + effects[centre] - 1
    return pd.DataFrame(x, columns=PREDICTORS).assign(y=y.astype(int), centre=centre)


def trial(
    seed: int, centres: int, each: int, sd: float, intercepts: str, reps: int = 100
) -> pd.DataFrame:
    """A row for each unit of resampling: the apparent, corrected and true C of one sample."""
    random = np.random.default_rng(seed)
    effects = sd * random.normal(size=centres)
    data = patients(random, effects, each)
    model = cm.logistic(FORMULA, data, cluster="centre", intercepts=intercepts)
    fresh = {
        "cluster": patients(random, sd * random.normal(size=_TEST_ROWS), 1),
        "row": patients(random, effects, _TEST_ROWS // centres),
    }
    rows = {}
    for unit, kind in QUESTIONS.items():
        check = cm.validate(model, cm.Bootstrap(reps, unit), seed=seed, n_jobs=1)
        risks, event = model.predict(fresh[unit], kind=kind), fresh[unit]["y"] == 1
        right = stats.mannwhitneyu(risks[event], risks[~event]).statistic
        truth = right / (event.sum() * (~event).sum())
        rows[unit] = [*check.measures.loc["c_statistic", ["apparent", "corrected"]], truth]
    return pd.DataFrame(rows, ["apparent", "corrected", "truth"]).T


def main(samples: int = 100) -> None:
    print("| Centres | Intercepts | Unit | Apparent | Corrected | Truth | Bias (SE) |")
    print("|---" * 7 + "|")
    shapes = [(5, 100), (20, 40), (50, 12)]
    for (centres, each), intercepts in itertools.product(shapes, ["random", "fixed"]):
        found = pd.concat([trial(seed, centres, each, 0.9, intercepts) for seed in range(samples)])
        for unit, part in found.groupby(level=0):
            error = part["corrected"] - part["truth"]
            means = " | ".join(f"{mean:.3f}" for mean in part.mean())
            bias = f"{error.mean():+.3f} ({error.sem():.3f})"
            print(f"| {centres} × {each} | {intercepts} | {unit} | {means} | {bias} |", flush=True)


if __name__ == "__main__":
    main()
