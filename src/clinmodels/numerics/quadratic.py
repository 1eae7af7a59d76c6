"""What the normal approximation to a fit says about leaving some parameters out."""

from collections.abc import Iterator, Sequence

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, diagonals, ratio


def conditioned(parameters: Batch, covariance: Batch, zeroed: Mask) -> Batch:
    """The estimates given that the `zeroed` parameters are 0: a start for the smaller model."""
    return _residuals(parameters[:, :, None], covariance, zeroed)[:, :, 0]


def conditioned_covariance(covariance: Batch, zeroed: Mask) -> Batch:
    return _residuals(covariance, covariance, zeroed) * ~zeroed[:, None, :]


def _residuals(columns: Batch, covariance: Batch, zeroed: Mask) -> Batch:
    """What is left of each column, (batch, p, k), after regression on its `zeroed` entries."""
    zeroed = zeroed & (diagonals(covariance) > 0)
    most = int(zeroed.sum(axis=1).max())
    if not most:
        return columns.copy()
    # Each member's zeroed parameters first, padded with others that are then ignored.
    places = np.argsort(~zeroed, axis=1, kind="stable")[:, :most]
    members = np.arange(len(zeroed))[:, None]
    real = zeroed[members, places]
    rows = covariance[members, places] * real[:, :, None]
    block = np.take_along_axis(rows, places[:, None, :], axis=2) * real[:, None, :]
    weights = _solve_columns(block, columns[members, places] * real[:, :, None])
    return np.where(zeroed[:, :, None], 0.0, columns - rows.mT @ weights)


def wald_statistics(parameters: Batch, covariance: Batch, groups: Sequence[Indices]) -> Batch:
    """(batch, groups): the joint test that each group is 0. Held parameters add nothing."""
    statistics = np.zeros((len(parameters), len(groups)))
    for chosen, places in by_size(groups):
        blocks = covariance[:, places[:, :, None], places[:, None, :]]
        estimates = parameters[:, places] * (diagonals(blocks) > 0)
        statistics[:, chosen] = np.vecdot(estimates, solve_padded(blocks, estimates))
    return statistics


def by_size(groups: Sequence[Indices]) -> Iterator[tuple[Indices, Indices]]:
    """The groups of each size in turn: which they are, and their parameters, a row each."""
    sizes = np.array([len(group) for group in groups])
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        yield chosen, np.stack([groups[group] for group in chosen.tolist()])


def solve_padded(blocks: Batch, vectors: Batch) -> Batch:
    """Solve covariance blocks in which the rows and columns of held parameters are all 0."""
    return _solve_columns(blocks, vectors[..., None])[..., 0]


def _solve_columns(blocks: Batch, columns: Batch) -> Batch:
    padded = blocks.copy()
    diagonal = diagonals(padded)
    diagonal += np.where(diagonal > 0, 1e-15 * diagonal, 1.0)
    return ratio(columns, padded) if blocks.shape[-1] == 1 else np.linalg.solve(padded, columns)
