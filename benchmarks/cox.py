"""Bootstrap validation of a Cox model, and concordance in ever larger cohorts."""

from functools import partial

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.bootstrap import RMS, WIDE, cohort
from benchmarks.harness import Job, r_seconds, seconds
from clinmodels.measures.concordance import harrell_c, ranks_of
from clinmodels.numerics.risk_sets import RiskSets, risk_order

FORMULA = WIDE.replace("y ~", "Surv(time, status) ~")
HORIZON = 1826


def followed(rows: int) -> pd.DataFrame:
    """The logistic jobs' predictors, with up to ten years in whole days. Half have the event."""
    data, random = cohort(rows).drop(columns="y"), np.random.default_rng(2)
    linear = data.iloc[:, :10].to_numpy() @ np.linspace(0.6, 0.1, 10)
    event, loss = random.exponential(3650 * np.exp(-linear)), random.uniform(0, 3650, rows)
    return data.assign(time=np.ceil(np.minimum(event, loss)), status=(event < loss).astype(int))


def ours(rows: int, reps: int) -> float:
    data, scheme = followed(rows), cm.Bootstrap(reps)
    return seconds(
        lambda: cm.validate(cm.cox(FORMULA, data, horizon=HORIZON), scheme, seed=1).measures
    )


def rms(rows: int, reps: int) -> float:
    call = f"validate(cph({FORMULA}, d, x = TRUE, y = TRUE), B = %d)"
    return r_seconds(followed(rows), f"{RMS}; library(survival)", call % reps, warm=call % 2)


def scored(rows: int) -> pd.DataFrame:
    """No two times or scores are tied, which is the most work."""
    random = np.random.default_rng(3)
    score = random.normal(size=rows)
    event, loss = random.exponential(np.exp(-score)), random.exponential(size=rows)
    return pd.DataFrame({"time": np.minimum(event, loss), "status": event < loss, "score": score})


def our_concordance(rows: int) -> float:
    time, events, score = scored(rows).to_numpy(float).T

    def work() -> object:
        order = risk_order(time, events)
        sets = RiskSets(time[order], events[order])
        return harrell_c(ranks_of(score[None, order]), sets, [np.ones((1, rows))])

    return seconds(work)


def r_concordance(rows: int) -> float:
    call = "concordancefit(Surv(d$time, d$status), d$score, timefix = FALSE, std.err = FALSE)"
    return r_seconds(scored(rows).astype(float), "library(survival)", call)


JOBS = [
    Job(
        "Cox bootstrap, 5,000 × 30, 200",
        "`rms::validate`",
        15,
        partial(ours, 5000, 200),
        partial(rms, 5000, 200),
    ),
    *(
        Job(
            f"Concordance, {rows:,} rows",
            "`survival::concordancefit`",
            1,
            partial(our_concordance, rows),
            partial(r_concordance, rows),
        )
        for rows in (10_000, 100_000, 1_000_000)
    ),
]
