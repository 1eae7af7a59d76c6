"""Models with an intercept for each centre, and the study that compares them."""

from pathlib import Path

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.harness import Job, r_seconds, seconds
from clinmodels.studies.multicentre_population import Predictors, Scenario, population

SCENARIO = Scenario(event_rate=0.3, icc=0.2, centres=50, patients=300)
PREDICTORS = [f"x{column}" for column in range(8)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
REPS = 100


def everyone() -> pd.DataFrame:
    """The study's population, in which one sample is `drawn`."""
    source = population(SCENARIO.source(1, Predictors(6, 2, 0.7)))
    data = pd.DataFrame(source.columns[1:].T, columns=PREDICTORS)
    drawn = data.index.isin(source.draw(SCENARIO, np.random.default_rng(1)))
    return data.assign(y=source.events, centre=source.centres.index, drawn=drawn.astype(int))


def our_study() -> float:
    settings = {**vars(SCENARIO), "reps": REPS, "forest_reps": 0, "seed": 1}
    return seconds(lambda: cm.simulate_multicentre(**settings).summary) / REPS


def r_study() -> float:
    """Two repetitions at once, as R would use two cores."""
    script = Path(__file__).with_name("multicentre.R").read_text(encoding="utf-8")
    work = "stopifnot(sapply(parallel::mclapply(list(d, d), repetition, mc.cores = 2), is.list))"
    return r_seconds(everyone(), script, work, warm="repetition(d[d$centre < 10, ])") / 2


JOBS = [
    Job(
        "Multi-centre study, 50 centres × 300, a repetition",
        "`lme4` and `glm` in a loop, 2 processes",
        100,
        our_study,
        r_study,
    ),
]
