"""Rubin's rules. Imputations lie along the first axis."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from clinmodels.numerics.arrays import Batch, ratio


@dataclass(frozen=True)
class Pooled:
    estimate: Batch
    within: Batch
    between: Batch
    total: Batch
    missing_share: Batch  # lambda: the share of the total variance that is due to the gaps
    df: Batch  # Barnard and Rubin's

    @property
    def se(self) -> Batch:
        return np.sqrt(self.total)

    @property
    def limits(self) -> Batch:
        """(2, ...): the 95% interval."""
        margin = special.stdtrit(self.df, 0.975) * self.se
        return np.stack([self.estimate - margin, self.estimate + margin])

    @property
    def p(self) -> Batch:
        return 2 * special.stdtr(self.df, -np.abs(ratio(self.estimate, self.se)))


def rubin(estimates: Batch, variances: Batch, df_complete: float = np.inf) -> Pooled:
    """One set of estimates comes back as it is."""
    m = len(estimates)
    within = variances.mean(axis=0)
    between = estimates.var(axis=0, ddof=1) if m > 1 else np.zeros_like(within)
    total = within + (1 + 1 / m) * between
    share = np.where(between > 0, ratio((1 + 1 / m) * between, total), 0.0)
    inverse_df = share**2 / max(m - 1, 1)
    if np.isfinite(df_complete):
        inverse_df = inverse_df + ratio(
            df_complete + 3, (df_complete + 1) * df_complete * (1 - share)
        )
    return Pooled(estimates.mean(axis=0), within, between, total, share, ratio(1.0, inverse_df))
