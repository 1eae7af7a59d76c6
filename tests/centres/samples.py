"""Samples as the kernels take them: the design's columns, the outcome and each row's centre."""

import numpy as np
import pandas as pd

import clinmodels as cm


def real_sample(name):
    data = cm.example(name)
    if name == "contraception":
        columns = [data["age"], data["urban"] == "Y", data["livch"] != "0"]
        y, centre = data["use"] == "Y", data["district"]
    else:
        columns = [data["age"], data["risk"], data["rx"] == "1_indomethacin"]
        y, centre = data["outcome"] == "1_yes", data["site"]
    design = np.array([np.ones(len(data)), *columns], float)
    return design, y.to_numpy(float), pd.factorize(centre, sort=True)[0]


def simulated(seed):
    """Twelve centres of 1 to 40 patients, whose SD is sometimes 0."""
    random = np.random.default_rng(seed)
    index = np.repeat(np.arange(12), [1, 2, *random.integers(8, 41, 10)])
    columns = np.vstack([np.ones(len(index)), random.normal(size=(2, len(index)))])
    effects = random.normal(size=12) * random.choice([0, 0.5, 1.5])
    linear = np.array([-0.5, 0.8, -0.4]) @ columns + effects[index]
    return columns, (random.logistic(size=len(index)) < linear).astype(float), index
