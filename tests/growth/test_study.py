import pickle

import numpy as np
import pandas as pd
import pytest

import clinmodels as cm
from clinmodels.growth.layouts import Layout, read_panel
from clinmodels.studies import missingness
from clinmodels.studies.dropout import Dropout, simulated_cohort

Y = ["y1", "y2", "y3", "y4"]
QUICK = {"mcar": [], "mnar": [], "reps": 2, "seed": 1}


@pytest.fixture(scope="module")
def study():
    return cm.simulate_missingness(mcar=0.3, reps=25, seed=1, n_jobs=1)


def test_under_mcar_all_are_unbiased_and_listwise_errors_grow(study):
    found = study.parameters.loc["MCAR 30%"]
    for name in ("intercept", "slope"):
        rows = found.xs(name, level="parameter")
        assert (rows["bias"].abs() < 3.5 * rows["bias_error"]).all()
        assert rows.loc["listwise", "se_bias"] == pytest.approx(100 * (0.7**-0.5 - 1), abs=2)
        assert rows.loc["fiml", "se_bias"] < rows.loc["listwise", "se_bias"]


def test_under_mar_only_listwise_deletion_is_biased(study):
    bias = study.parameters.loc["MAR 20%"].xs("intercept", level="parameter")["bias"]
    assert bias["listwise"] < -20
    assert bias[["fiml", "imputation"]].abs().max() < 2


def test_under_mnar_all_are_biased_and_listwise_most(study):
    bias = study.parameters.loc["MNAR 30%"].xs("slope", level="parameter")["bias"]
    assert bias["listwise"] < bias[["fiml", "imputation"]].min()
    assert bias.max() < -5


def test_the_tables_count_subjects_and_monte_carlo_error(study):
    assert study.fit.loc["MAR 20%", "n"].tolist() == [295, 369, 369]
    estimates = study.repetitions.loc[(slice(None), "MAR 20%", "fiml", "slope"), "estimate"]
    truth = cm.latent_growth(simulated_cohort(1), Y).parameters.loc["slope", "estimate"]
    row = study.parameters.loc["MAR 20%", "fiml", "slope"]
    assert row["bias"] == pytest.approx(100 * (estimates.mean() - truth) / truth)
    assert row["bias_error"] == pytest.approx(100 * estimates.std() / 5 / truth)


@pytest.mark.parametrize(
    ("mechanism", "withheld", "cause"),
    [("MAR", None, "y1"), ("MNAR", None, "y4"), ("MNAR", "x", "x")],
)
def test_leavers_come_from_the_upper_half_and_never_return(cohort, mechanism, withheld, cause):
    data = cohort(200)
    panel = read_panel(data, Layout(Y), ["x"])
    after = Dropout(mechanism, 0.3, withheld).apply(panel, np.random.default_rng(1))
    lost = np.isnan(after.outcomes)
    assert lost.sum(axis=0)[[0, -1]].tolist() == [0, 60]
    assert (lost[:, 1:] >= lost[:, :-1]).all()
    assert data.loc[lost[:, -1], cause].min() > data[cause].median()
    assert withheld not in after.values


def test_no_result_depends_on_workers_row_order_or_other_scenarios(cohort):
    data = cohort(80)
    options = QUICK | {"reps": 6}
    one = cm.simulate_missingness(data, Y, **options, n_jobs=1)
    other = cm.simulate_missingness(data[::-1], Y, **options | {"mcar": 0.1}, n_jobs=2)
    pd.testing.assert_frame_equal(one.parameters.loc["MAR 20%"], other.parameters.loc["MAR 20%"])


def test_the_work_can_be_sent_to_another_process(cohort, monkeypatch):
    def run_copy(work, batches, n_jobs, label, scheduler):
        assert scheduler == "a cluster"
        return map(pickle.loads(pickle.dumps(work)), batches)

    arguments = (cohort(80), Y, None, ["x"])
    expected = cm.simulate_missingness(*arguments, **QUICK).parameters
    monkeypatch.setattr(missingness, "run_batches", run_copy)
    found = cm.simulate_missingness(*arguments, **QUICK, scheduler="a cluster").parameters
    pd.testing.assert_frame_equal(found, expected)


def test_failed_fits_are_counted(cohort):
    study = cm.simulate_missingness(cohort(40), Y, **QUICK | {"mcar": 0.97, "mar": []})
    assert study.fit.loc[("MCAR 97%", "listwise"), "failed"] == 2  # one subject is left
    assert study.parameters.loc["MCAR 97%", "listwise"].isna().all(axis=None)
    assert "Failed" in str(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mar": 0.6}, "at most 0.5"),
        ({"mar": 20}, "between 0 and 1"),
        ({"mar": 0.001}, "is nobody"),
        ({"mar": []}, "nothing to simulate"),
        ({"reps": 0}, "at least 1"),
        ({"impute": "mice"}, "must be cm.Chained"),
        ({"withheld": "x"}, "drives the MNAR"),
        ({"withheld": "x", "covariates": ["x"], "mnar": 0.3}, "cannot also use it"),
        ({"data": None}, "give the data"),
    ],
)
def test_a_mistake_is_named(cohort, options, message):
    with pytest.raises(cm.OptionError, match=message):
        cm.simulate_missingness(**{"data": cohort(50), "waves": Y} | QUICK | options)


def test_the_command_uses_the_complete_rows_of_a_file(command, tmp_path):
    found = command(
        *(
            "simulate",
            "missingness",
            "example:depression",
            "--waves",
            "bdi.2m,bdi.4m,bdi.6m,bdi.8m",
        ),
        *("--mcar", "none", "--withheld", "bdi.pre", "--reps", 2, "--json", "--graph", "bias.svg"),
        *("--out", "all.csv"),
    ).json
    assert found["n"] == 52
    assert [row["scenario"] for row in found["fit"][::3]] == ["MAR 20%", "MNAR 30%"]
    written = pd.read_csv(tmp_path / "all.csv").groupby(["scenario", "method", "parameter"])
    first = found["parameters"][0]
    means = written["estimate"].mean()
    assert means["MAR 20%", "listwise", "intercept"] == pytest.approx(first["estimate"])
    assert (tmp_path / "bias.svg").stat().st_size > 0
    assert "shares such as" in command("simulate", "missingness", "--mar", "lots").refusal
