"""Bootstrap validation of logistic models."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.harness import RSCRIPT, Job, r_seconds, seconds

LBW = "low ~ age + lwt + race + smoke + ptl + ht + ui + visits"
WIDE = "y ~ " + " + ".join(f"x{column}" for column in range(30))
RMS = "suppressMessages(library(rms))"
BACKWARD = ', bw = TRUE, rule = "p", sls = 0.05, type = "individual"'

Table = Callable[[], pd.DataFrame]
lbw = partial(cm.example, "lbw")


def cohort(rows: int) -> pd.DataFrame:
    """Thirty correlated predictors, every third of them binary, of which ten have an effect."""
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, 30)) + 0.5 * random.normal(size=(rows, 1))
    x[:, ::3] = x[:, ::3] > 0.5
    linear = x[:, :10] @ np.linspace(0.6, 0.1, 10) - 1.7
    data = pd.DataFrame(x.round(4), columns=[f"x{column}" for column in range(30)])
    return data.assign(y=(random.logistic(size=rows) < linear).astype(int))


def ours(table: Table, formula: str, reps: int, select: bool = False) -> float:
    data, rule = table(), cm.Backward(0.05) if select else None

    def work() -> object:
        return cm.validate(
            cm.logistic(formula, data, select=rule), cm.Bootstrap(reps), seed=1
        ).measures

    return seconds(work)


def rms(table: Table, formula: str, reps: int, select: bool = False) -> float:
    call = f"validate(lrm({formula}, d, x = TRUE, y = TRUE), B = %d{BACKWARD if select else ''})"
    return r_seconds(table(), RMS, call % reps, warm=call % 2)


def our_curve() -> float:
    data = lbw()
    return seconds(
        lambda: cm.validate(cm.logistic(LBW, data), cm.Bootstrap(1000), seed=1).calibration_curve
    )


def rms_curve() -> float:
    call = f"calibrate(lrm({LBW}, d, x = TRUE, y = TRUE), B = %d)"
    return r_seconds(lbw(), RMS, call % 1000, warm=call % 2)


def unpenalised() -> Any:
    from sklearn.linear_model import LogisticRegression

    # scikit-learn 1.10 renames the option.
    none = {"alpha": 0.0} if hasattr(LogisticRegression(), "alpha") else {"C": np.inf}
    return LogisticRegression(solver="newton-cholesky", **none)


def scikit_learn(table: Table, reps: int) -> float:
    from sklearn.metrics import brier_score_loss, roc_auc_score
    from sklearn.utils.parallel import Parallel, delayed

    data = table()
    x, y = data.drop(columns="y").to_numpy(), data["y"].to_numpy()

    def one(seed: int) -> list[float]:
        rows = np.random.default_rng(seed).integers(len(y), size=len(y))
        fit = unpenalised().fit(x[rows], y[rows])
        risks, linear = fit.predict_proba(x)[:, 1], fit.decision_function(x)[:, None]
        slope = unpenalised().fit(linear, y).coef_.item()
        scores = [f(y[r], risks[r]) for f in (roc_auc_score, brier_score_loss) for r in (rows, ...)]
        return [slope, *scores]

    return seconds(lambda: Parallel(2)(delayed(one)(seed) for seed in range(reps)))


def our_process() -> float:
    compileall.compile_dir(Path(cm.__file__).parent, quiet=1)
    command = [sys.executable, "-m", "clinmodels", "validate", "example:lbw", LBW]
    options = ["--pr", "0.05", "--reps", "1000", "--seed", "159", "--groups", "5"]
    return seconds(lambda: subprocess.run(command + options, check=True, capture_output=True))


def r_process() -> float:
    with tempfile.TemporaryDirectory() as folder:
        lbw().to_csv(Path(folder, "d.csv"), index=False)
        fit = f'lrm({LBW}, read.csv("d.csv", stringsAsFactors = TRUE), x = TRUE, y = TRUE)'
        command = [RSCRIPT, "-e", f"{RMS}; f <- {fit}; f; validate(f, B = 1000{BACKWARD})"]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def against_rms(
    name: str, target: float, table: Table, formula: str, reps: int, select: bool = False
) -> Job:
    peer = "`rms::validate(bw=TRUE)`" if select else "`rms::validate`"
    arguments = (table, formula, reps, select)
    return Job(name, peer, target, partial(ours, *arguments), partial(rms, *arguments))


medium, large = partial(cohort, 5000), partial(cohort, 100_000)
JOBS = [
    against_rms("Bootstrap, lbw, 1,000 resamples", 100, lbw, LBW, 1000),
    against_rms("Bootstrap, lbw, 1,000, backward", 60, lbw, LBW, 1000, select=True),
    against_rms("Bootstrap, 5,000 × 30, 200", 60, medium, WIDE, 200),
    Job(
        "Bootstrap, 5,000 × 30, 200",
        "scikit-learn, 2 processes",
        18,
        partial(ours, medium, WIDE, 200),
        partial(scikit_learn, medium, 200),
    ),
    against_rms("Bootstrap, 5,000 × 30, 200, backward", 25, medium, WIDE, 200, select=True),
    against_rms("Bootstrap, 100,000 × 30, 50", 50, large, WIDE, 50),
    Job("Corrected calibration curve, lbw, 1,000", "`rms::calibrate`", 15, our_curve, rms_curve),
    Job("Bootstrap, lbw, as a whole process", "`Rscript` with rms", 10, our_process, r_process),
]
