"""Latent growth curves by FIML."""

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.harness import Job, r_seconds, seconds

WAVES = [f"y{wave}" for wave in range(6)]


def cohort(subjects: int = 5000) -> pd.DataFrame:
    """Six waves, with a fifth of the values after the first missing at random: 32 patterns."""
    random = np.random.default_rng(1)
    factors = random.multivariate_normal([10, 1], [[4, 0.3], [0.3, 0.5]], subjects)
    values = factors[:, :1] + factors[:, 1:] * np.arange(6) + random.normal(size=(subjects, 6))
    values[:, 1:][random.random((subjects, 5)) < 0.2] = np.nan
    return pd.DataFrame(values.round(4), columns=WAVES)


def ours() -> float:
    data = cohort()

    def work() -> object:
        growth = cm.latent_growth(data, WAVES)
        return growth.parameters, growth.fit

    return seconds(work)


def lavaan() -> float:
    level = " + ".join(f"1*{wave}" for wave in WAVES)
    slope = " + ".join(f"{time}*{wave}" for time, wave in enumerate(WAVES))
    work = f'growth("i =~ {level}; s =~ {slope}", d, missing = "fiml")'
    return r_seconds(cohort(), "suppressMessages(library(lavaan))", work)


JOBS = [Job("FIML growth, 5,000 × 6 waves", "`lavaan::growth`", 20, ours, lavaan)]
