"""Cohorts whose L, M and S are known. Run this file for the accuracy table of the manual."""

import numpy as np
import pandas as pd
from scipy import special

import clinmodels as cm

CENTILES = (3, 50, 97)


def growth(age):
    """Like weight: steep in infancy, with a spurt at 13 where it is also most variable."""
    median = 3.5 + 6 * np.sqrt(age) + 30 * special.expit((age - 13) / 1.5)
    return 0.51 - 0.08 * age, median, 0.11 + 0.04 * np.exp(-(((age - 12) / 4) ** 2))


def flat(age):
    return 1e-7 + 0 * age, 50 + 0 * age, 0.2 + 0 * age


def height_at(age, z):
    return (175 - 125 * np.exp(-age / 7)) * (1 + 0.045 * z)


def lungs(age, height):
    """A power of height, with a bend in age."""
    median = 3 * (height / 160) ** 2.4 * (1 + 0.25 * special.expit((age - 13) / 2))
    return 0.9 - 0.03 * age, median, 0.15 - 0.0003 * (height - 100)


def value(parameters, z):
    power, median, spread = parameters
    return median * (1 + power * spread * z) ** (1 / power)


def z_of(parameters, y):
    power, median, spread = parameters
    return ((y / median) ** power - 1) / (power * spread)


def cohort(truth, rows, seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"age": random.uniform(3 if truth is lungs else 0, 20, rows)})
    if truth is lungs:
        data["height"] = height_at(data["age"], random.normal(size=rows))
    z = random.normal(size=rows).clip(-4.2, 4.2)
    return data.assign(y=value(truth(*data.to_numpy().T), z))


def errors(reference, truth):
    """At inner points, for each centile: its error in z, and whether its band covers the truth."""
    if truth is lungs:
        at = {"age": np.arange(4.0, 20), "height": np.arange(90.0, 190, 5)}
        table = reference.table(at, centiles=CENTILES, bands=True)
        table = table[(table["height"] / height_at(table["age"], 0) - 1).abs() < 0.09]
    else:
        table = reference.table(np.arange(0.5, 20, 0.5), centiles=CENTILES, bands=True)
    true = truth(*table.filter(["age", "height"]).to_numpy().T)
    misses, covered = [], []
    for centile in CENTILES:
        z, name = special.ndtri(centile / 100), f"P{centile}"
        misses.append(z_of(true, table[name].to_numpy()) - z)
        covered.append(
            pd.Series(value(true, z), table.index).between(
                table[f"{name}_lower"], table[f"{name}_upper"]
            )
        )
    return np.array(misses), np.array(covered)


def study(truth, rows, repetitions, scale="auto"):
    """A row for each cohort."""
    formula, found = "y ~ age + height" if truth is lungs else "y ~ age", []
    for seed in range(repetitions):
        reference = cm.centiles(formula, cohort(truth, rows, seed), scale=scale)
        misses, covered = errors(reference, truth)
        row = {f"error P{c}": np.sqrt(np.mean(m**2)) for c, m in zip(CENTILES, misses, strict=True)}
        row |= {f"cover P{c}": each.mean() for c, each in zip(CENTILES, covered, strict=True)}
        found.append(row | {"Q-test alarms": (reference.q_tests["p"] < 0.01).any()})
    return pd.DataFrame(found)


if __name__ == "__main__":
    for truth, rows in [
        (flat, 1000),
        (growth, 100),
        (growth, 1000),
        (growth, 10_000),
        (lungs, 1000),
        (lungs, 10_000),
    ]:
        found = study(truth, rows, 200 if rows < 10_000 else 100)
        print(truth.__name__, rows, found.mean().round(3).to_dict(), flush=True)
    print("rescaled", study(growth, 10_000, 100, "rescaled").mean().round(3).to_dict())
