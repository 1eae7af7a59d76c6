"""What a model says of its rows and predictors, so that a miscoding shows at a glance."""

import numpy as np
import pandas as pd

from clinmodels.data.terms import Terms
from clinmodels.document import cells
from clinmodels.document.blocks import Fact, Facts, Section, Table
from clinmodels.errors import listing, plural
from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.fits import Development
from clinmodels.risk.gaps import gap_notes
from clinmodels.risk.responses import event_of


def data_section(development: Development, seeded: bool) -> Section:
    cohort, recipe, terms = development.cohort, development.recipe, development.sample.terms
    events, parameters = int(cohort.outcome.events.sum()), len(terms.column_names)
    rarer = (
        events if isinstance(cohort.outcome, SurvivalOutcome) else min(events, len(cohort) - events)
    )
    each = rarer / parameters if parameters else np.nan
    steps = recipe.steps
    facts = [
        Fact("formula", recipe.formula),
        *cohort_facts(cohort),
        Fact(
            "events_per_parameter",
            each,
            "Candidates" if parameters else None,
            f"{plural(parameters, 'parameter')}, with {each:.1f} "
            f"{'events' if rarer == events else 'non-events'} for each",
        ),
        Fact("recipe", steps, "Recipe", "; ".join(steps) or "all terms, no selection"),
    ]
    if recipe.impute is not None and cohort.imputer is None:
        facts.append(Fact("imputed", {}, "Imputed", "nothing, as no predictor has a gap"))
    if seeded:
        facts.append(Fact("model_seed", development.seed, "Model's seed"))
    return Section("", [Facts(facts), predictor_table(terms)])


def cohort_facts(cohort: Cohort) -> list[Fact]:
    event, events = event_of(cohort.response), int(cohort.outcome.events.sum())
    label = f" ({event.label})" if event.label else ""
    share = cells.percent(events / len(cohort))
    facts = [
        Fact("n", len(cohort), "Rows", str(cohort.account)),
        Fact("left_out", cohort.account.left_out),
        Fact("missing", cohort.account.missing),
        Fact("event", event.levels[1]),
        Fact("events", events, "Event", f"{event.stated()}{label}, in {events:,} ({share})"),
    ]
    if isinstance(outcome := cohort.outcome, SurvivalOutcome):
        early = int(outcome.by_horizon().sum())
        text = (
            f"{cells.exact(outcome.horizon)}, with {plural(early, 'event')} by then; the "
            f"longest follow-up is {cells.exact(outcome.time.max())}"
        )
        facts.append(Fact("horizon", outcome.horizon, "Horizon", text))
    if (clusters := cohort.clusters) is not None:
        sizes = np.bincount(clusters.of[clusters.of >= 0])
        text = (
            f"{len(clusters):,} by {clusters.variable.name}, of {sizes.min():,} to {sizes.max():,} "
            "rows"
        )
        facts.append(Fact("centres", len(clusters), "Centres", text))
    if cohort.gaps:
        gaps = listing((f"{name} ({count:,})" for name, count in cohort.gaps.items()), 12)
        facts.append(Fact("imputed", cohort.gaps, "Imputed", f"{gaps}; {cohort.sets} times"))
        notes = gap_notes(cohort)
        facts.append(Fact("imputation_notes", notes, "Caution" if notes else None, " ".join(notes)))
    return facts


def predictor_table(terms: Terms) -> Table:
    parts = {part.name: part for term in terms for part in term.components}
    rows = {}
    for variable in terms.variables:
        factor = parts.get(variable.name)
        if factor is not None and factor.levels:
            reference = factor.levels[0].removesuffix("(reference)") or "the level left"
            values = listing([f"{reference} (reference)", *factor.levels[1:]], 5)
        elif variable.levels is not None:
            values = listing(variable.levels, 5)
        else:
            values = cells.span(*variable.limits, cells.exact) if variable.limits else ""
        rows[variable.name] = ("category" if variable.levels else "number", values, variable.label)
    table = pd.DataFrame(list(rows.values()), list(rows), ["type", "values", "label"])
    shown = [name for name in table.columns if table[name].any()]
    return Table(
        "predictors", table, [cells.text_column(k.capitalize(), k) for k in shown], "Predictor"
    )
