"""What the data can and cannot tell a growth model."""

from collections.abc import Sequence

import numpy as np

from clinmodels.errors import DataError, FitError, listing, option, quoted
from clinmodels.growth.curve import Model
from clinmodels.growth.likelihood import Sums
from clinmodels.numerics.aliasing import independent_columns
from clinmodels.numerics.arrays import Mask, Vector, diagonals

_SURE_COPY = 20  # subjects; fewer can agree by chance on a coarse scale


def check_columns(model: Model, counts: Vector, columns: Sequence[str]) -> None:
    """`counts` has each covariate's and wave's number of values."""
    if model.curve.quadratic and len(model.times) < 4:
        raise FitError("Quadratic growth needs at least 4 waves. With 3, fit a line.")
    if 1 < counts.max() <= 1 + model.covariates:
        raise FitError(
            f"Only {counts.max():.0f} subjects can be used, too few for {model.covariates} "
            "covariates. Use fewer covariates or, if only complete subjects count, fewer waves."
        )
    for place, name in enumerate(columns):
        kind = "Covariate" if place < model.covariates else "Wave"
        if counts[place] < 2:
            amount = "only one value" if counts[place] else "no values"
            raise DataError(f"{kind} {name!r} has {amount} in the subjects used. Leave it out.")
        if model.variances[place] <= (1e-13 * model.means[place]) ** 2:
            raise DataError(
                f"{kind} {name!r} is {model.means[place]:.7g} in every subject used who has it, so "
                "it has no variance to model. Leave it out."
            )


def check_copies(sums: Sums, predictors: int, columns: Sequence[str]) -> None:
    """A wave that repeats another column makes the likelihood unbounded, but leaves local peaks."""
    products = sums.products[0]
    # Cell (a, b) describes column a among the subjects who also have b.
    counts = (sums.observed.T * sums.counts) @ sums.observed
    totals, squares = (part.T @ sums.observed for part in (products[:, 0], diagonals(products)))
    spread = counts * squares - totals**2
    shared = counts * products.sum(axis=0) - totals * totals.T
    varies = spread > 1e-9 * counts * squares
    copies = varies & varies.T & (shared**2 > (1 - 1e-12) * spread * spread.T)
    copies = np.tril(copies & (counts >= _SURE_COPY), -1)
    copies[:predictors] = False
    if copies.any():
        wave, other = (columns[place - 1] for place in np.argwhere(copies)[0])
        raise DataError(
            f"Wave {wave!r} follows exactly from {other!r} in every subject who has both, so it is "
            "not a measurement of its own. Leave one of them out."
        )


def identified_moments(sums: Sums, predictors: int, columns: Sequence[str]) -> Mask:
    """(p, p): the second moments of (1, x, y) that the data determine."""
    known = (sums.observed.T * sums.counts) @ sums.observed > 0
    if not known[:predictors, :predictors].all():
        pair = np.argwhere(~known[:predictors, :predictors])[0] - 1
        raise FitError(
            f"No subject has both {quoted(columns[place] for place in pair)}, so their effects are "
            "not identified. Leave one out."
        )
    products = sums.products[0, :, :predictors, :predictors]
    everyone = products.sum(axis=0, keepdims=True)
    # A covariate may also be constant among those who have a wave, as when one arm ends early.
    grams = np.concatenate([everyone, np.tensordot(sums.observed.T[predictors:], products, 1)])
    varies = independent_columns(grams, np.ones(grams.shape[:2], bool))
    if not varies[0].all():
        raise collinear(columns[int(varies[0].argmin()) - 1])
    known[predictors:, :predictors] &= varies[1:]
    return known & known.T


def collinear(name: str) -> FitError:
    return FitError(f"Covariate {name!r} follows from the other covariates. Leave one of them out.")


def unknown_pairs(known: Mask, columns: Sequence[str]) -> list[tuple[str, str]]:
    return [(columns[a], columns[b]) for a, b in np.argwhere(np.triu(~known[1:, 1:]))]


def check_identified(
    model: Model, known: Mask, columns: Sequence[str], names: Sequence[str]
) -> None:
    """Refuse parameters that could change without changing any moment that is known."""
    if known.all():
        return
    structure = model.structure
    # The rank is the same wherever the covariates have no effect.
    implied = structure.implied(np.zeros((1, structure.size)), np.eye(len(known))[None])
    jacobian = implied.jacobian[0][:, known]
    values, directions = np.linalg.eigh(jacobian @ jacobian.T)
    flat = directions[:, values < 1e-11 * values[-1]]
    if flat.size:
        matrix = model.to_raw[0]
        moved = np.abs(matrix @ flat).max(axis=1) > 1e-6 * np.abs(matrix).max(axis=1)
        simpler = option("equal_variances=True", "--equal-variances")
        raise FitError(
            f"The data do not identify {listing(np.array(names)[moved], 12)}, because "
            f"{never_together(unknown_pairs(known, columns))}. Leave out a wave or a covariate, or "
            f"simplify the model, as with {simpler}."
        )


def never_together(pairs: Sequence[tuple[str, str]]) -> str:
    (first, second), *more = pairs
    also = f" (nor are {listing(f'{a} with {b}' for a, b in more)})" if more else ""
    return (
        f"{first} and {second} are never observed together{also}, or one is constant wherever they "
        "are"
    )
