"""The intercepts of centres, and the three ways to predict with them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.data.variables import Variable
from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.numerics.distributions import Z_95
from clinmodels.numerics.marginal import centre_marginal, normal_marginal

KINDS = ("conditional", "average", "marginal")


@dataclass(frozen=True)
class CentreEffects:
    """For a batch. Effects are distances from the average intercept."""

    effects: Batch  # (batch, centres); 0 for a centre that was not fitted
    errors: Batch
    weights: Batch  # how often each centre was fitted
    sd: Vector | None  # of random intercepts
    adjusted: Batch  # above 0 for a fixed intercept that would have been infinite

    def linear(self, average: Batch, kind: str, centre_of: Indices) -> Batch:
        """Log odds of that kind, from the average ones. Centre -1, an unknown one, keeps those."""
        times = len(average) // len(self.effects)  # imputed sets share their member's effects
        effects = self.effects.repeat(times, axis=0)
        if kind == "conditional":
            return average + np.pad(effects, ((0, 0), (0, 1)))[:, centre_of]
        if kind == "average":
            return average
        if self.sd is None:
            return centre_marginal(average, effects, self.weights.repeat(times, axis=0))
        return normal_marginal(average, self.sd.repeat(times))

    def table(self, centres: Variable) -> pd.DataFrame:
        """For a batch of one."""
        estimate, se = self.effects[0], self.errors[0]
        limits = {"lower": estimate - Z_95 * se, "upper": estimate + Z_95 * se}
        names = pd.Index(centres.levels, name=centres.name)
        return pd.DataFrame({"estimate": estimate, "se": se, **limits}, names)

    def scaled(self, factor: float) -> "CentreEffects":
        sd = None if self.sd is None else factor * self.sd
        return replace(self, effects=factor * self.effects, errors=factor * self.errors, sd=sd)

    def pooled(self, sets: int) -> "CentreEffects":
        """Over each member's imputed sets, by Rubin's rules."""
        effects, errors = (a.reshape(-1, sets, a.shape[1]) for a in (self.effects, self.errors))
        variances = np.square(errors).mean(axis=1) + (1 + 1 / sets) * effects.var(axis=1, ddof=1)
        return replace(
            self,
            effects=effects.mean(axis=1),
            errors=np.sqrt(variances),
            weights=self.weights[::sets],
            sd=None if self.sd is None else self.sd[::sets],
            adjusted=self.adjusted[::sets],
        )
