"""What a growth model says about itself."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.data.terms import Terms
from clinmodels.document import cells
from clinmodels.document.blocks import (
    Block,
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Section,
    Table,
)
from clinmodels.errors import listing
from clinmodels.growth.checks import never_together
from clinmodels.growth.fitting import GrowthFit

if TYPE_CHECKING:
    from clinmodels.growth.result import LatentGrowth

_POOR_RMSEA = 0.08


def describe_growth(growth: "LatentGrowth") -> Document:
    fit = growth._fit
    unmeasured = int(np.isnan(fit.problem.panel.outcomes).all(axis=1).sum())
    facts = [
        Fact("n", growth.n, "Subjects", str(fit.problem.panel.account)),
        Fact("left_out", fit.problem.panel.account.left_out),
        Fact(None, f"{unmeasured:,} of them", "Never measured" if unmeasured else None),
        Fact("missing", growth._method, "Missing values"),
        Fact("seed", growth.seed, None if growth.seed is None else "Seed"),
        Fact("covariates", fit.problem.terms.column_names),
        Fact(
            None, _covariates(fit.problem.terms), "Covariates" if len(fit.problem.terms) else None
        ),
        Fact("improper", growth.improper),
    ]
    sections = [
        Section("", [Facts(facts), Paragraph(_improper(fit)), _wave_table(growth.means)]),
        Section("Estimates", _estimate_blocks(growth)),
        Section("Fit", _fit_blocks(growth)),
    ]
    shape = "Quadratic" if fit.problem.model.curve.quadratic else "Linear"
    return Document("latent_growth", f"{shape} latent growth model", sections)


def _covariates(terms: Terms) -> str:
    """How each was read, so that a miscoding shows."""
    references = {c.name: c.levels[0] for term in terms for c in term.components if c.levels}
    described = []
    for variable in terms.variables:
        if variable.name in references:
            described.append(f"{variable.name} (reference {references[variable.name]})")
        elif variable.limits:
            described.append(f"{variable.name} ({cells.span(*variable.limits, cells.exact)})")
        else:
            described.append(variable.name)
    return ", ".join(described)


def _improper(fit: GrowthFit) -> str:
    if not fit.improprieties:
        return ""
    curve = fit.problem.model.curve
    simpler = [] if curve.equal_variances else ["one residual variance for all waves"]
    simpler += ["linear growth"] if curve.quadratic else []
    return (
        f"This solution is improper: {listing(fit.improprieties)}. Either the curve has the wrong "
        "shape, or a true variance is too near 0 for this sample to estimate. Do not interpret the "
        f"variances{'; try ' + listing(simpler, last='or') if simpler else ''}."
    )


def _wave_table(means: pd.DataFrame) -> Table:
    columns = [
        cells.number_column("Time", "time", cells.exact),
        cells.number_column("n", "n", cells.count),
        cells.number_column("Observed mean", "observed", precise),
        cells.number_column("Fitted mean", "fitted", precise),
        cells.interval_column(write=precise),
    ]
    return Table("means", means, columns, "Wave", caption="Observed and fitted means.")


def precise(value: float) -> str:
    return cells.significant(value, 4)


def _estimate_blocks(growth: "LatentGrowth") -> list[Block]:
    fit = growth._fit
    columns: list[Column] = [
        cells.number_column("Estimate", "estimate", precise),
        cells.number_column("SE", "se", cells.significant),
        cells.number_column("t" if fit.imputed else "z", "z", lambda z: cells.fixed(z, 2)),
        cells.number_column("p", "p", cells.p_value),
        cells.interval_column(write=precise),
    ]
    note = "The intercept is the mean at time 0, and the slope its change per unit of time"
    note += " at that moment." if fit.problem.model.curve.quadratic else "."
    if len(fit.problem.terms):
        note += (
            " Both are for covariates at 0 or at their reference; slope~x is the effect of x on "
            "the slope, and the variances are what the covariates leave unexplained."
        )
    note += " Tests and intervals are Wald's, and are only rough for variances."
    caption = "Parameters of the growth model."
    return [Table("parameters", growth.parameters, columns, caption=caption), Paragraph(note)]


def _fit_blocks(growth: "LatentGrowth") -> list[Block]:
    fit, indices = growth._fit, growth.fit
    lines = {}
    if not math.isnan(indices["p"]):
        limits = cells.span(indices["rmsea_lower"], indices["rmsea_upper"])
        lines = {
            "Chi-square": f"{indices['chi2']:,.2f} on {indices['df']:.0f} df, "
            + cells.p_equals(indices["p"]),
            "RMSEA": f"{indices['rmsea']:.3f} (90% CI {limits})",
            **{name.upper(): cells.fixed(indices[name]) for name in ("cfi", "tli", "srmr")},
        }
    if not fit.imputed:
        for label in ("Log-likelihood", "AIC", "BIC"):
            lines[label] = f"{indices[label.lower().replace('-', '_')]:,.2f}"
    facts = [Fact(None, text, label) for label, text in lines.items() if text]
    hidden = [Fact("fit", indices), Fact("not_identified", fit.problem.apart)]
    return [Facts([*facts, *hidden]), *map(Paragraph, _fit_notes(fit, indices))]


def _fit_notes(fit: GrowthFit, indices: pd.Series) -> list[str]:
    notes = []
    if indices["rmsea_lower"] > _POOR_RMSEA:
        notes.append(
            f"The model fits poorly: the RMSEA's whole interval is above {_POOR_RMSEA}. The curve "
            "may have the wrong shape, or neighbouring waves may share more than it allows. The "
            "estimates and their standard errors may then mislead."
        )
    if fit.problem.apart:
        notes.append(
            f"{never_together(fit.problem.apart)}, so their covariance is not identified. The "
            "model is estimated from the other covariances, and its df and test count only those."
        )
    if math.isnan(indices["chi2"]):
        notes.append(
            "There is no test of fit, because the saturated model that it needs cannot be "
            "estimated: too few subjects share the same waves, or one column follows from others."
        )
    elif indices["df"] == 0:
        notes.append("The model has as many parameters as the data allow, so its fit is untested.")
    elif fit.imputed:
        notes.append(
            "The chi-square is pooled by Chan and Meng's D4, and its p comes from the F "
            "distribution. For a log-likelihood, AIC and BIC, fit by FIML."
        )
    return notes
