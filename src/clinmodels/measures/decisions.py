"""What follows from acting on every risk at or above a threshold."""

import numpy as np
import pandas as pd

from clinmodels.measures.assessment import Assessment
from clinmodels.numerics.arrays import Vector, ratio
from clinmodels.numerics.distributions import binomial_interval


def threshold_table(assessment: Assessment, thresholds: Vector) -> pd.DataFrame:
    """The confusion matrix and its rates at each threshold, with exact binomial limits."""
    (events,), (others,) = assessment.flagged(np.zeros(1))
    hits, alarms = assessment.flagged(thresholds)
    misses, clear = events - hits, others - alarms
    table = {
        "true_positives": hits,
        "false_positives": alarms,
        "false_negatives": misses,
        "true_negatives": clear,
    }
    whole = all(np.array_equal(counts, counts.round()) for counts in table.values())
    for name, right, wrong in (
        ("sensitivity", hits, misses),
        ("specificity", clear, alarms),
        ("ppv", hits, alarms),
        ("npv", clear, misses),
        ("accuracy", hits + clear, misses + alarms),
    ):
        table[name] = ratio(right, right + wrong)
        # Counts that are weighted for censoring, or averaged over imputations, are not binomial.
        known = whole & (right + wrong > 0)
        limits = np.where(known, binomial_interval(right, right + wrong), np.nan)
        table[f"{name}_lower"], table[f"{name}_upper"] = limits
    table["net_benefit"] = net_benefit(assessment, thresholds)["model"].to_numpy()
    return pd.DataFrame(table, pd.Index(thresholds, name="threshold"))


def net_benefit(assessment: Assessment, thresholds: Vector) -> pd.DataFrame:
    """True positives per patient, less false ones at the threshold's odds (Vickers and Elkin)."""
    (events,), (others,) = assessment.flagged(np.zeros(1))
    hits, alarms = assessment.flagged(thresholds)
    odds, rows = thresholds / (1 - thresholds), events + others
    benefits = {
        "model": (hits - odds * alarms) / rows,
        "treat_all": (events - odds * others) / rows,
        "treat_none": np.zeros(len(thresholds)),
    }
    return pd.DataFrame(benefits, pd.Index(thresholds, name="threshold"))


def round_thresholds(assessment: Assessment) -> Vector:
    """Up to four round thresholds that divide these patients."""
    choices = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5])
    highest = np.searchsorted(choices, np.quantile(assessment.risks, 0.98), "right")
    return choices[: max(highest, 1)][-4:]


def useful_thresholds(assessment: Assessment) -> Vector:
    """A hundred thresholds, up to a round one that nearly all the risks are below."""
    top = 1.2 * np.quantile(assessment.risks, 0.99)
    end = next(end for end in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if end >= min(top, 1))
    return np.round(np.arange(1, 100) * end / 100, 6)
