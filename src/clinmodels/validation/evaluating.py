"""Evaluating a model, or a column of risks, on a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.data.clusters import Clusters
from clinmodels.data.events import learn_event
from clinmodels.data.follow_up import learn_follow_up
from clinmodels.data.tables import as_table, column_name, has_column, row_name
from clinmodels.data.variables import Variable, numbers_of
from clinmodels.document import cells
from clinmodels.document.blocks import Fact
from clinmodels.errors import DataError, OptionError, listing, option, plural
from clinmodels.measures.binary import open_risks
from clinmodels.measures.outcomes import Predictions
from clinmodels.missing.imputers import Imputer, check_imputer
from clinmodels.numerics.arrays import Indices, Vector
from clinmodels.resampling.resamples import Resamples
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.classifier import Committee
from clinmodels.risk.cohort import Cohort, gather
from clinmodels.risk.equation import Equation
from clinmodels.risk.fits import Use
from clinmodels.risk.gaps import at_bedside, averaged, check_gaps, completed
from clinmodels.risk.models.base import RiskModel, check_model
from clinmodels.risk.models.predicted import coding_facts
from clinmodels.risk.predictor import kinds_given
from clinmodels.risk.responses import response_in
from clinmodels.validation.evaluation import Evaluation, Reading, Thresholds, checked_thresholds
from clinmodels.validation.wording import gap_facts

_MOST_SUBGROUPS = 50


def evaluate(
    model: RiskModel,
    data: Any,
    *,
    groups: int = 10,
    df: int | None = None,
    thresholds: Thresholds | None = None,
    by: str | None = None,
    cluster: str | None = None,
    kind: str | None = None,
    horizon: float | None = None,
    impute: Imputer | None = None,
    gaps: str = "measured",
    seed: int | None = None,
) -> Evaluation:
    """Discrimination, calibration and clinical use of any model on new data.

    The Hosmer-Lemeshow test has `groups` groups, and as many df unless `df` says otherwise.
    `thresholds` are risks to act at. `by` names a column of subgroups, and `cluster` one of centres
    (by default, the model's own). `kind` and `horizon` are those of `predict`. Rows with gaps are
    left out, unless `impute` fills them; `gaps` is then as for `validate`.

    >>> data = cm.example("lbw")
    >>> result = cm.evaluate(cm.logistic("low ~ lwt + smoke", data[::2]), data[1::2], by="race")
    """
    check_model(model, "evaluate")
    check_imputer(impute)
    table = as_table(data)
    centre_of = model._predictor.centres_in(table, kind)
    use = Use(kind or "conditional", at_bedside(gaps, impute))
    cohort = cohort_for(model, table, horizon, cluster, impute)
    reading = _reading(table, cohort, groups, df, thresholds, by)
    found = evaluate_on(model, cohort, centre_of[cohort.rows], use, settle_seed(seed), reading)
    return replace(
        found,
        _facts=[*found._facts, *coding_facts(model._predictor.terms, table, cohort.values)],
        _seen_before=model._size == (len(cohort), cohort.outcome.events.sum()),
    )


def evaluate_risks(
    data: Any,
    *,
    outcome: str,
    risk: str,
    event: object = None,
    time: str | None = None,
    horizon: float | None = None,
    groups: int = 10,
    df: int | None = None,
    thresholds: Thresholds | None = None,
    by: str | None = None,
    cluster: str | None = None,
) -> Evaluation:
    """The same as `evaluate`, for a column of risks from any source.

    With a `time` of follow-up, `outcome` is the status then, and the risks are by the `horizon`.

    >>> data = cm.example("lbw").assign(p=lambda d: 0.2 + 0.3 * d["ht"] + 0.2 * d["ui"])
    >>> result = cm.evaluate_risks(data, outcome="low", risk="p")
    """
    table = as_table(data)
    if (time is None) != (horizon is None):
        raise OptionError(
            f"Risks of an event over time need both {option('time', '--time')} and the "
            f"{option('horizon', '--horizon')} that they are for."
        )
    outcome = column_name(table, outcome)
    response = (
        learn_event(outcome, table, event)
        if time is None
        else learn_follow_up(time, outcome, table, event)
    )
    name, clusters = (
        column_name(table, risk),
        None if cluster is None else Clusters.read(table, cluster),
    )
    if name == outcome:
        raise OptionError(f"Column {name!r} cannot be both the risk and the outcome.")
    values = {name: _risks(table, name)}
    cohort = gather(
        table,
        response,
        [Variable(name)],
        values,
        horizon=horizon,
        clusters=clusters,
        need_centre=False,
    )
    predictions = cohort.outcome.predictions(cohort.values[name][None])
    reading = _reading(table, cohort, groups, df, thresholds, by)
    return Evaluation(
        f"the risks in {name}", cohort, predictions, reading, _certainty_facts(predictions)
    )


def cohort_for(
    model: RiskModel,
    data: pd.DataFrame,
    horizon: float | None,
    cluster: str | None,
    imputer: Imputer | None,
    need_centre: bool = False,
) -> Cohort:
    predictor = model._predictor
    if cluster is None and predictor.centres and has_column(data, predictor.centres.name):
        cluster = predictor.centres.name
    cohort = gather(
        data,
        response_in(predictor.response, data),
        predictor.terms.variables,
        predictor.values_in(data),
        horizon=predictor.settle_horizon(horizon),
        clusters=None if cluster is None else Clusters.read(data, cluster),
        need_centre=need_centre,
        imputer=imputer,
    )
    check_gaps(cohort)
    return replace(cohort, terms=predictor.terms.terms)


def predictions_for(
    model: RiskModel, cohort: Cohort, centre_of: Indices, use: Use, seed: int
) -> Predictions:
    """Gaps are imputed within these rows alone."""
    predictor, horizon = model._predictor, cohort.outcome.horizon
    hazard = predictor.hazard if isinstance(predictor, Equation) else None
    if hazard and horizon and not hazard.at(horizon):
        raise OptionError(
            f"The model's own patients had no event by {cells.exact(horizon)}, so it gives "
            f"everyone a risk of 0. Choose a later {option('horizon', '--horizon')}."
        )
    values = completed(cohort, Resamples.whole(len(cohort), seed), use.bedside)
    found = predictor.predictions(values, centre_of, use.kind, horizon)
    if not np.isfinite(found.linear).all():
        raise DataError("A term of the model cannot be computed from some imputed values.")
    return averaged(cohort.outcome, found, len(found.linear)) if use.bedside else found


def evaluate_on(
    model: RiskModel, cohort: Cohort, centre_of: Indices, use: Use, seed: int, reading: Reading
) -> Evaluation:
    predictions = predictions_for(model, cohort, centre_of, use, seed)
    facts = gap_facts(cohort, use.bedside) + (
        [Fact("seed", seed, "Seed")] if cohort.imputer else []
    )
    if model._predictor.has_centre_effects:
        counts = {
            kind: int(n) for kind, n in kinds_given(centre_of, use.kind).value_counts().items() if n
        }
        text = listing(f"{kind} for {plural(count, 'row')}" for kind, count in counts.items())
        text += (
            ", whose centre the model doesn't know"
            if use.kind == "conditional" and "average" in counts
            else ""
        )
        facts.append(Fact("predictions", counts, "Predictions", text))
    if isinstance(model._predictor, Committee):
        facts += _certainty_facts(predictions)
    return Evaluation(f"a {model._name}", cohort, predictions, reading, facts)


def _reading(
    data: pd.DataFrame,
    cohort: Cohort,
    groups: int,
    df: int | None,
    thresholds: Thresholds | None,
    by: str | None,
) -> Reading:
    reading = Reading(groups, df, None if thresholds is None else checked_thresholds(thresholds))
    if by is None:
        return reading
    subgroups = Clusters.read(data, by).take(cohort.rows)
    if len(subgroups) > _MOST_SUBGROUPS:
        raise OptionError(
            f"Column {by!r} has {len(subgroups):,} values, and subgroups may be {_MOST_SUBGROUPS} "
            f"at most. Band it, or name it as {option('cluster=', '--cluster')} if it holds "
            "centres."
        )
    return replace(reading, subgroups=subgroups)


def _risks(data: pd.DataFrame, name: str) -> Vector:
    risks = numbers_of(data, name)
    if (wrong := (risks < 0) | (risks > 1)).any():
        row = int(wrong.argmax())
        percentages = np.nanmin(risks) >= 0 and np.nanmax(risks) <= 100
        raise DataError(
            f"Risks lie between 0 and 1, but column {name!r} has {risks[row]:g} in "
            f"{row_name(data, row)}. "
            + (
                "If they are percentages, divide them by 100."
                if percentages
                else "Is it a score, or a linear predictor?"
            )
        )
    return risks


def _certainty_facts(predictions: Predictions) -> list[Fact]:
    risks = predictions.risks
    if risks is None or not (certain := ((risks == 0) | (risks == 1)).any(axis=0)).any():
        return []
    opened = open_risks(risks)
    text = (
        f"{plural(int(certain.sum()), 'row')}; moved inward by {np.abs(opened - risks).max():.3g} "
        "for the slope, the intercepts and R2 only"
    )
    return [Fact("clipped", int(certain.sum()), "Risks of 0 or 1", text)]
