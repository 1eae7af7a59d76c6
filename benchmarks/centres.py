"""Models with an intercept for each centre, and the study that compares them."""

import time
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


def sample() -> pd.DataFrame:
    return everyone().query("drawn == 1")


def our_fit() -> float:
    data = sample()
    return seconds(lambda: cm.logistic(FORMULA, data, cluster="centre").coefficients)


def glmer() -> float:
    call = f"glmer({FORMULA} + (1 | centre), %s, binomial)"
    setup = "suppressMessages(library(lme4))"
    return r_seconds(sample(), setup, call % "d", warm=call % "d[1:900, ]")


def our_study() -> float:
    settings = {**vars(SCENARIO), "reps": REPS, "forest_reps": 0, "seed": 1}
    return seconds(lambda: cm.simulate_multicentre(**settings).summary) / REPS


def r_study() -> float:
    """Two repetitions at once, as R would use two cores."""
    script = Path(__file__).with_name("multicentre.R").read_text(encoding="utf-8")
    work = "stopifnot(sapply(parallel::mclapply(list(d, d), repetition, mc.cores = 2), is.list))"
    return r_seconds(everyone(), script, work, warm="repetition(d[d$centre < 10, ])") / 2


def registry() -> None:
    """Time and peak memory for 1,000,000 rows in 5,000 centres: `python -m benchmarks.centres`."""
    import resource

    random, rows = np.random.default_rng(1), 1_000_000
    sizes = random.lognormal(size=5000)
    centre = np.append(range(5000), random.choice(5000, rows - 5000, p=sizes / sizes.sum()))
    data = pd.DataFrame(random.normal(size=(rows, len(PREDICTORS))), columns=PREDICTORS)
    linear = 0.4 * data.sum(axis=1) + random.normal(-1.5, 0.7, 5000)[centre]
    data = data.assign(y=random.logistic(size=rows) < linear, centre=centre)
    for intercepts in ("random", "fixed"):
        began = time.process_time()
        cm.logistic(FORMULA, data, cluster="centre", intercepts=intercepts)
        fitted = time.process_time() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
        print(f"{intercepts} intercepts: {fitted:.1f} s of CPU, peak so far {peak:.2f} GB")
    began = time.process_time()
    str(cm.validate(cm.logistic(FORMULA, data, cluster="centre"), cm.Bootstrap(8), seed=1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"8 resamples, printed: {time.process_time() - began:.0f} s of CPU, peak {peak:.2f} GB")


JOBS = [
    Job("Random intercepts, 50 centres × 300", "`lme4::glmer`", 100, our_fit, glmer),
    Job(
        "Multi-centre study, 50 centres × 300, a repetition",
        "`lme4` and `glm` in a loop, 2 processes",
        100,
        our_study,
        r_study,
    ),
]

if __name__ == "__main__":
    registry()
