from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from oracle import from_r

import clinmodels as cm


@dataclass
class Cohort:
    """The same as in tests/reference/survival.R, with R's answers."""

    time: np.ndarray
    events: np.ndarray
    horizon: float
    columns: np.ndarray
    groups: list
    r: dict

    @property
    def copies(self):
        return (np.arange(1.0, len(self.time) + 1) * 7 % 4)[None]

    @property
    def linear(self):
        fitted = self.r["coefficients"] @ self.columns[1:] + np.log(self.r["hazard"][2])
        return 1.3 * fitted[None] + 0.5


def table(name):
    return pd.read_csv(f"{cm.__path__[0]}/data/examples/{name}.csv")


def pbc():
    d = table("pbc")
    terms = [[d.age], [np.log(d.bili)], [d.albumin], [d.edema == 0.5, d.edema == 1]]
    return d.time, d.status == 2, 1826, terms


def rotterdam():
    d = table("rotterdam")
    size = [d["size"] == "20-50", d["size"] == ">50"]
    return d.dtime, d.death, 1826, [[d.age], size, [np.log(d.nodes + 1)], [d.grade]]


def gbsg():
    d = table("gbsg")
    terms = [[d["size"]], [np.log(d.nodes)], [d.grade == 2, d.grade == 3], [np.log(d.pgr + 1)]]
    return d.rfstime, d.status, 1095, terms


def tied():
    d = table("gbsg")
    terms = [[np.minimum(d.nodes, 6)], [d.grade == 2, d.grade == 3], [d.hormon]]
    return np.ceil(d.rfstime / 365), d.status, 4, terms


@pytest.fixture(scope="session", params=[pbc, rotterdam, gbsg, tied])
def cohort(request):
    time, events, horizon, terms = request.param()
    columns = np.array([np.ones(len(time)), *(column for term in terms for column in term)], float)
    groups = np.split(np.arange(1, len(columns)), np.cumsum([len(term) for term in terms])[:-1])
    answers = from_r("survival")[request.param.__name__]
    return Cohort(np.array(time, float), np.array(events, float), horizon, columns, groups, answers)
