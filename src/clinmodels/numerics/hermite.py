"""Gauss-Hermite rules, each with as many nodes as a logistic integrand of some width needs."""

from functools import cache

import numpy as np
from scipy import special

from clinmodels.numerics.arrays import Batch, Indices, Vector

# A wide posterior meets the bend of the logistic curve, and is then far from normal.
_WIDTHS = np.array([0.2, 0.3, 0.4, 0.55, 0.7, 0.9, 1.2, 1.6, 2.2, 2.8, 3.5])
_NODES = np.array([7, 9, 11, 15, 21, 31, 45, 71, 111, 171, 241, 321])


def rule_for(widths: Vector, sd: Vector) -> Indices:
    """The number of nodes for a posterior SD and a prior SD, both on the log-odds scale.

    Under a wide prior, the information about the mean is a small difference of large terms, and
    a few more nodes keep it exact.
    """
    return _NODES[np.searchsorted(_WIDTHS, widths)] + 2 * np.fmin(1.5 * sd, 6).astype(np.intp)


def hermite_rules(counts: Indices) -> tuple[Batch, Batch]:
    """Nodes z and log weights w, such that sum(exp(w) f(z)) is the integral of f / sqrt(2 pi).

    A rule with fewer nodes than the longest is filled up with nodes of no weight.
    """
    nodes = np.zeros((len(counts), counts.max()))
    log_weights = np.full_like(nodes, -np.inf)
    for count in set(counts.tolist()):
        own = counts == count
        nodes[own, :count], log_weights[own, :count] = _rule(count)
    return nodes, log_weights


@cache
def _rule(count: int) -> tuple[Vector, Vector]:
    nodes, weights = special.roots_hermitenorm(count)
    return nodes, np.log(weights / weights.sum()) + nodes**2 / 2
