"""Reference centiles by the LMS method."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.harness import Job, r_seconds, seconds

GAMLSS = "suppressMessages(library(gamlss)); d$x <- d$age^0.35"
VGAM = "suppressMessages(library(VGAM)); d$x <- d$age^0.35"
VGAM_FIT = "vgam(bmi ~ s(x, df = c(3, 11, 5)), lms.bcn(zero = NULL), data = d)"  # our edf less 1

Table = Callable[[], pd.DataFrame]
boys = partial(cm.example, "dutch_bmi")


def heads() -> pd.DataFrame:
    data = cm.example("dutch_head")
    return data.iloc[np.linspace(0, len(data) - 1, 1064).astype(int)]


def ours(table: Table, formula: str, **options: Any) -> float:
    data = table()
    return seconds(lambda: cm.centiles(formula, data, **options).deviance)


def gamlss(table: Table, measure: str, terms: str) -> float:
    call = (
        "gamlss({0} ~ {1}, sigma.fo = ~ {1}, nu.fo = ~ {1}, family = BCCGo, data = d, "
        "control = gamlss.control(trace = FALSE, n.cyc = {2}))"
    )
    return r_seconds(
        table(), GAMLSS, call.format(measure, terms, 50), call.format(measure, terms, 1)
    )


JOBS = [
    Job(
        "LMS, 7,294 rows, automatic smoothing, one age scale",
        "`gamlss` with `pb()`",
        200,
        partial(ours, boys, "bmi ~ age", scale=0.35),
        partial(gamlss, boys, "bmi", "pb(x)"),
    ),
    Job(
        "LMS, same rows, fixed edf",
        "`VGAM::vgam`",
        8,
        partial(ours, boys, "bmi ~ age", scale=0.35, edf=(4, 12, 6)),
        lambda: r_seconds(boys(), VGAM, VGAM_FIT),
    ),
    Job(
        "LMS surfaces, 1,064 rows",
        "`gamlss`, additive only",
        20,
        partial(ours, heads, "head ~ age + ht", scale=0.35),
        partial(gamlss, heads, "head", "pb(x) + pb(ht)"),
    ),
]
