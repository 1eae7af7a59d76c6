"""Every feature of risk models at one size: `python -m benchmarks.scale ROWS [words]`.

The data are unlike those that the engine was tuned on: rare events, a factor of 12 levels, a spline
and many small centres. A bootstrap has 20 resamples, or 40 with two stages.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import clinmodels as cm

TERMS = "rcs(age, 4) + sex + ward + log(marker) + x0 + x1 + x2 + x3"
BINARY, SURVIVAL = f"y ~ {TERMS}", f"Surv(time, y) ~ {TERMS}"


def patients(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(7)
    data = pd.DataFrame(random.normal(size=(rows, 4))).add_prefix("x")
    centres = max(rows // 200, 8)
    data = data.assign(
        age=random.integers(18, 95, rows),
        sex=random.choice(["female", "male"], rows),
        ward=random.choice(list("ABCDEFGHIJKL"[: 12 if rows > 1000 else 3]), rows),
        marker=random.lognormal(size=rows),
        centre=random.integers(centres, size=rows),
    )
    linear = 0.03 * (data["age"] - 60) + 0.5 * np.log(data["marker"]) + 0.6 * data["x0"]
    linear += 0.5 * random.normal(size=centres)[data["centre"]] - (3.2 if rows > 1000 else 1)
    y = random.logistic(size=rows) < linear
    return data.assign(
        y=y, time=np.where(y, random.integers(1, 900, rows), random.integers(1, 2000, rows))
    )


def jobs(data: pd.DataFrame, folder: Path) -> dict[str, Callable[[], object]]:
    gappy = data.copy()
    for step, name in enumerate(["marker", "ward", "x0"], 5):
        gappy.loc[::step, name] = None
    model, scheme = cache(lambda: cm.logistic(BINARY, data)), cm.Bootstrap(20)

    def validated(formula: str = BINARY, table: pd.DataFrame = data, **recipe: object) -> object:
        fit = cm.logistic if formula == BINARY else cm.cox
        return cm.validate(fit(formula, table, **recipe), scheme)

    return {
        "Table 1": lambda: cm.describe(data.drop(columns="centre"), by="y"),
        "Fit, with profile intervals": model,
        "Summary of the fit": lambda: model().summary(),
        "Predict": lambda: model().predict(data),
        "Evaluate": lambda: cm.evaluate(model(), data, by="sex"),
        "Evaluate, with its report": lambda: cm.evaluate(model(), data).report(folder / "a.html"),
        "Evaluate by centre": lambda: cm.evaluate(model(), data, cluster="centre"),
        "Recalibrate": lambda: cm.recalibrate(model(), data),
        "Split": lambda: cm.validate(model(), cm.Split()),
        "10-fold cross-validation": lambda: cm.validate(model(), cm.KFold()),
        "Bootstrap": validated,
        "Bootstrap, with its report": lambda: validated().report(folder / "b.docx"),
        "Bootstrap, .632+": lambda: cm.validate(model(), cm.Bootstrap(20, method=".632+")),
        "Bootstrap, two-stage": lambda: cm.validate(
            model(), cm.Bootstrap(40, intervals="two-stage")
        ),
        "Bootstrap, backward": lambda: validated(select=cm.Backward()),
        "Bootstrap, forward by AIC": lambda: validated(select=cm.Forward(criterion="aic")),
        "Bootstrap, Firth": lambda: validated(penalty=cm.Firth()),
        "Bootstrap, ridge": lambda: validated(penalty=cm.Ridge()),
        "Bootstrap, lasso": lambda: validated(penalty=cm.Lasso()),
        "Bootstrap, bootstrap shrinkage": lambda: validated(shrink="bootstrap"),
        "Bootstrap, 5 imputations": lambda: validated(table=gappy, impute=cm.Chained(5)),
        "Bootstrap, random intercepts": lambda: validated(cluster="centre"),
        "Bootstrap, fixed intercepts": lambda: validated(cluster="centre", intercepts="fixed"),
        "Bootstrap, Cox": lambda: validated(SURVIVAL),
        "Compare": lambda: cm.compare(cm.logistic("y ~ age + sex", data), model(), scheme),
    }


def main(rows: int, *words: str) -> None:
    repr(cm.evaluate(cm.logistic(BINARY, patients(200)), patients(200)))  # for the imports
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs(patients(rows), Path(folder)).items():
            if not words or any(word.casefold() in name.casefold() for word in words):
                began, used = time.perf_counter(), time.process_time()
                repr(job())
                print(
                    f"| {name} | {time.perf_counter() - began:.3g} s | "
                    f"{time.process_time() - used:.3g} s CPU |",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
