"""The logistic likelihood with a normal intercept for each centre, by adaptive quadrature.

A centre's effect is s·b, with b standard normal. The last parameter is s, and the centre SD is |s|:
the likelihood is even and smooth in s, so an SD of 0 is an ordinary maximum and not an edge.
"""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, diagonals, members_of
from clinmodels.numerics.centre_rows import CentreRows
from clinmodels.numerics.designs import Design
from clinmodels.numerics.hermite import hermite_rules, rule_for
from clinmodels.numerics.newton import Evaluation
from clinmodels.numerics.segments import Centres
from clinmodels.numerics.shifts import Modes, odds_ratios

START_SD = 0.5  # a starting value for the last parameter

_LEAST_SD = 1e-6
_NODE_TOLERANCE = 0.05  # in posterior SDs: nodes need only lie near the mode
_SMALL_STEP = 0.02  # likewise


def centre_sd(parameter: Vector) -> Vector:
    """The SD of the centres' effects, from the last parameter."""
    return np.where(np.abs(parameter) < _LEAST_SD, 0.0, np.abs(parameter))


@dataclass(frozen=True)
class _Grid:
    """Where each centre's nodes lie, on the scale of b."""

    anchor: Batch  # the parameters that they were placed for
    modes: Batch  # (batch, centres)
    scales: Batch
    information: Batch  # of each centre's rows about its effect

    def take(self, members: Indices) -> "_Grid":
        return _Grid(*(part[members] for part in vars(self).values()))


class _Integral(NamedTuple):
    """Of some centres. The sums over rows leave out the terms that are linear in the outcome."""

    value: Vector
    gradient: Batch
    lost: Batch  # the information that is lost by not seeing the effects (Louis 1982)
    border: Batch  # the last row of the information that seeing them would give
    variances: Batch  # (batch, centres, length): the rows' weights in the rest of it


class RandomInterceptLikelihood:
    """`counts` are the rows' total weights. A centre with c `copies` is c separate centres."""

    def __init__(
        self,
        design: Design,
        outcome: Vector,
        centres: Centres,
        counts: Batch,
        copies: Batch | None = None,
    ) -> None:
        self._rows = CentreRows.of(design, outcome, centres, counts, copies)
        self._events = self._rows.totals(outcome)
        self._last: tuple[Batch, _Grid] | None = None

    def take(self, members: Indices) -> "RandomInterceptLikelihood":
        taken = copy.copy(self)
        taken._rows = self._rows.take(members)
        taken._events = members_of(self._events, members)
        if self._last is not None and len(self._last[0]) > members.max(initial=0):
            taken._last = (self._last[0][members], self._last[1].take(members))
        else:
            taken._last = None
        return taken

    def effects(self, parameters: Batch) -> tuple[Batch, Batch]:
        """Each centre's conditional mode and its SD. With no rows, they are 0 and the centre SD."""
        odds = self._rows.odds(self._rows.linear(parameters[:, :-1]))
        start = np.zeros((len(parameters), self._rows.centres.count))
        shifts, information = self._modes(odds, _signed_sd(parameters), start, 1e-8)
        sd = centre_sd(parameters[:, -1:])
        return np.where(sd > 0, shifts, 0.0), sd / np.sqrt(1 + sd**2 * information)

    def evaluate(self, parameters: Batch) -> Evaluation:
        rows, sd = self._rows, _signed_sd(parameters)
        linear = rows.linear(parameters[:, :-1])
        odds = rows.odds(linear)
        grid = self._grid(parameters, odds)
        size, width = parameters.shape
        value = np.vecdot(linear, rows.event_counts)
        gradient, information = np.zeros((size, width)), np.zeros((size, width, width))
        border = np.zeros((size, width))
        prior_sd = np.abs(grid.anchor[:, -1])
        widths = prior_sd[:, None] * grid.scales * (rows.copies > 0)
        for tile, tile_odds, weights, columns in zip(
            rows.centres.tiles, odds, rows.weights, rows.columns, strict=True
        ):
            rules = rule_for(widths[:, tile.centres].max(axis=1), prior_sd)
            nodes, log_weights = hermite_rules(rules)
            for part in tile.parts(nodes.size):
                own = (slice(None), tile.centres[part])
                scales = grid.scales[own][..., None]
                points = grid.modes[own][..., None] + scales * nodes[:, None]
                prior = log_weights[:, None] + np.log(scales) - points**2 / 2
                found = _integrate(
                    tile_odds[:, part], weights[:, part], columns[:, part], self._events[own],
                    rows.copies[own], sd, points, prior,
                )  # fmt: skip
                value += found.value
                gradient += found.gradient
                information -= found.lost
                border += found.border
                tile_odds[:, part] = found.variances
        information[:, :-1, :-1] += rows.gram(odds)
        information[:, -1, :] += border
        information[:, :-1, -1] += border[:, :-1]
        precisions = grid.information * grid.scales**2
        expected = np.vecdot(precisions**2, rows.copies) / 2
        _guide_sd(gradient, information, parameters[:, -1], sd[:, 0], expected)
        return Evaluation(value, gradient, information)

    def _modes(self, odds: list[Batch], sd: Batch, start: Batch, tolerance: float) -> Modes:
        return self._rows.modes(odds, self._rows.events, sd**-2, start, tolerance)

    def _grid(self, parameters: Batch, odds: list[Batch]) -> _Grid:
        """Nodes round the modes. They stay put through the last small steps of a fit.

        With the nodes at rest, the gradient is exactly that of the value, so the quadrature's own
        error can never make the solver refuse a step.
        """
        size, sd = len(parameters), _signed_sd(parameters)
        resting = np.zeros(size, bool)
        start = np.zeros((size, self._rows.centres.count))
        if self._last is not None and len(self._last[0]) == size:
            previous, grid = self._last
            reach = _SMALL_STEP / np.sqrt(np.maximum(grid.information.max(axis=1), 1))
            resting = np.abs(parameters - previous).max(axis=1) < reach
            resting &= np.abs(parameters - grid.anchor).max(axis=1) < 3 * reach
            start = np.nan_to_num(grid.modes * _signed_sd(grid.anchor))
        if not resting.all():
            shifts, information = self._modes(odds, sd, start, _NODE_TOLERANCE)
            fresh = _Grid(
                parameters.copy(), shifts / sd, (1 + sd**2 * information) ** -0.5, information
            )
            if resting.any():
                for new, old in zip(vars(fresh).values(), vars(grid).values(), strict=True):
                    new[resting] = old[resting]
            grid = fresh
        self._last = (parameters.copy(), grid)
        return grid


def _signed_sd(parameters: Batch) -> Batch:
    """(batch, 1), kept just off 0, where the slope in the variance can still be told."""
    own = parameters[:, -1:]
    return np.copysign(np.maximum(np.abs(own), _LEAST_SD), own)


def _integrate(
    odds: Batch,
    weights: Batch,
    columns: Batch,
    events: Batch,
    copies: Batch,
    sd: Batch,
    points: Batch,
    prior: Batch,
) -> _Integral:
    """`points` and their log `prior` weights are (batch, centres, nodes); `events` holds X'y."""
    size, width = len(points), columns.shape[-1] + 1
    shifts = sd[..., None] * points
    risks = odds_ratios(shifts)[..., None] * odds[:, :, None, :]  # (batch, centres, nodes, length)
    denominator = risks + 1
    risks /= denominator
    spread = risks / denominator
    joint = (
        prior + events[..., :1] * shifts - np.matvec(np.log(denominator, out=denominator), weights)
    )
    peak = joint.max(axis=2, keepdims=True)
    posterior = np.exp(joint - peak)
    total = posterior.sum(axis=2, keepdims=True)
    posterior *= copies[..., None] / total

    risks *= weights[:, :, None, :]
    scores = np.empty((*points.shape, width))
    scores[..., :-1] = events[:, :, None, :] - risks @ columns
    scores[..., -1] = scores[..., 0] * points
    totals = np.vecmat(posterior, scores)
    scores -= (totals / np.maximum(copies, 1)[..., None])[:, :, None, :]
    scores *= np.sqrt(posterior)[..., None]
    scores = scores.reshape(size, -1, width)

    moments = np.stack([posterior, posterior * points, posterior * points**2], axis=2) @ spread
    moments *= weights[:, :, None, :]
    flat_columns = columns.reshape(len(columns), -1, width - 1)
    across = np.vecmat(moments[:, :, 1].reshape(size, -1), flat_columns)
    return _Integral(
        np.vecdot((peak + np.log(total))[..., 0], copies),
        totals.sum(axis=1),
        scores.mT @ scores,
        np.column_stack([across, moments[:, :, 2].sum(axis=(1, 2))]),
        moments[:, :, 0],
    )


def _guide_sd(
    gradient: Batch, information: Batch, own: Vector, sd: Vector, expected: Vector
) -> None:
    """Where Newton's step in s is unsafe, make it Fisher's scoring step in the variance instead.

    The likelihood is concave in the coefficients, but not in s: far above the estimate it is
    convex, and at 0 it has a saddle that would hold the solver. At a maximum nothing is changed.
    `expected` is roughly the information about the variance.
    """
    slope = gradient[:, -1] / sd  # twice the derivative in the variance
    gradient[:, -1] = slope * own
    inner, cross, corner = (
        information[:, :-1, :-1].copy(),
        information[:, -1, :-1],
        information[:, -1, -1],
    )
    diagonal = diagonals(inner)
    diagonal += 1e-10 * np.abs(diagonal).max(axis=1, keepdims=True) + 1e-100  # aliased columns
    curvature = corner - np.vecdot(cross, np.linalg.solve(inner, cross[..., None])[..., 0])
    # With columns held at 0, the whole matrix need not be definite even at the maximum.
    arrived = (corner > 0.9 * np.abs(slope)) & (gradient[:, -1] ** 2 < 1e-6 * corner)
    unsafe = np.flatnonzero(~((curvature > 0.9 * np.abs(slope)) | arrived))
    if not unsafe.size:
        return
    own, sd, expected = own[unsafe], sd[unsafe], np.maximum(expected[unsafe], 1e-100)
    variance = np.clip(sd**2 + slope[unsafe] / (2 * expected), 0, 4 * sd**2 + 1)
    stiffness = expected * (np.sqrt(variance) + np.abs(sd)) ** 2
    information[unsafe, -1, :] = information[unsafe, :, -1] = 0
    information[unsafe, -1, -1] = stiffness
    gradient[unsafe, -1] = stiffness * (np.copysign(np.sqrt(variance), sd) - own)
