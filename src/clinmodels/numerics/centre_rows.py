"""What the likelihoods with an intercept for each centre share: their rows, and the modes."""

from dataclasses import dataclass, replace

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, members_of
from clinmodels.numerics.designs import Design, row_blocks
from clinmodels.numerics.logistic import LARGEST_EXPONENT
from clinmodels.numerics.segments import Centres
from clinmodels.numerics.shifts import Modes, likeliest_shifts


@dataclass(frozen=True)
class CentreRows:
    """A batch's weighted rows, tile by tile. The weights are those of one copy of each centre."""

    design: Design
    centres: Centres
    columns: list[Batch]  # each (batch or 1, centres, length, p)
    weights: list[Batch]  # each (batch or 1, centres, length)
    event_counts: Batch  # (batch or 1, n), of all copies together
    # Each (batch or 1, centres). A centre with no weight has no copies.
    copies: Batch
    sizes: Batch
    events: Batch

    @classmethod
    def of(
        cls, design: Design, outcome: Vector, centres: Centres, counts: Batch, copies: Batch | None
    ) -> "CentreRows":
        each = counts if copies is None else counts / centres.spread(np.maximum(copies, 1))
        sizes = centres.sums(each)
        matrix = np.ascontiguousarray(design.matrix())
        return cls(
            design,
            centres,
            [matrix.take(tile.rows, axis=1) for tile in centres.tiles],
            [tile.weights(each) for tile in centres.tiles],
            counts * outcome,
            (sizes > 0) * (1.0 if copies is None else copies),
            sizes,
            centres.sums(each * outcome),
        )

    def take(self, members: Indices) -> "CentreRows":
        return replace(
            self,
            design=self.design.take(members),
            columns=[members_of(part, members) for part in self.columns],
            weights=[members_of(part, members) for part in self.weights],
            event_counts=members_of(self.event_counts, members),
            copies=members_of(self.copies, members),
            sizes=members_of(self.sizes, members),
            events=members_of(self.events, members),
        )

    def linear(self, coefficients: Batch) -> Batch:
        return np.clip(self.design.combine(coefficients), -LARGEST_EXPONENT, LARGEST_EXPONENT)

    def odds(self, linear: Batch) -> list[Batch]:
        odds = np.exp(linear)
        return [tile.gather(odds) for tile in self.centres.tiles]

    def totals(self, values: Vector) -> Batch:
        """(batch or 1, centres, p): X'Wv in each centre."""
        size = max(len(self.columns[0]), len(self.weights[0]))
        totals = np.zeros((size, self.centres.count, self.design.width))
        for tile, weights, columns in zip(
            self.centres.tiles, self.weights, self.columns, strict=True
        ):
            totals[:, tile.centres] = np.vecmat(weights * tile.gather(values), columns)
        return totals

    def gram(self, weights: list[Batch]) -> Batch:
        """X'WX, from weights in tiles."""
        flat = self.centres.untiled(weights)
        blocks = row_blocks(len(flat), flat.shape[1], self.design.width)
        return np.sum([self.design.gram(flat[:, rows], rows) for rows in blocks], axis=0)

    def modes(
        self, odds: list[Batch], events: Batch, precision: Batch, start: Batch, tolerance: float
    ) -> Modes:
        """(batch, centres): the `likeliest_shifts` of each centre."""
        shifts, information = start.copy(), np.zeros_like(start)
        precision = np.broadcast_to(precision, start.shape)
        for tile, tile_odds, weights in zip(self.centres.tiles, odds, self.weights, strict=True):
            for part in tile.parts(len(start)):
                own = (slice(None), tile.centres[part])
                given = (events[own], precision[own], start[own], tolerance)
                shifts[own], information[own] = likeliest_shifts(
                    tile_odds[:, part], weights[:, part], *given
                )
        return Modes(shifts, information)
