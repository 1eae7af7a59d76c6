import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import from_r

import clinmodels as cm

R = from_r("descriptive")
OUR_NAMES = {
    "csrsquared": "r2_cox_snell",
    "nagrsquared": "r2_nagelkerke",
    "cstatistic": "c_statistic",
    "timepoint": "horizon",
    "meanfup": "follow_up",
}


def ours(plan):
    return cm.sample_size(
        **{OUR_NAMES.get(name, name): x for name, x in plan["given"].items() if name != "type"}
    )


@pytest.mark.parametrize("plan", R["plans"])
def test_sizes_equal_pmsampsize(plan):
    size = ours(plan)
    if "nagrsquared" in plan["given"]:  # it goes on with the Cox-Snell R² rounded
        assert round(size.r2_cox_snell, 3) == plan["r2"]
        size = ours({"given": plan["given"] | {"nagrsquared": None, "csrsquared": plan["r2"]}})
    assert size.n == plan["n"]
    assert size.events == np.ceil(plan["events"])
    criteria = 3 if plan["given"]["type"] == "b" else 2  # it does not solve the third for a time
    assert size.criteria["n"].tolist()[:criteria] == plan["sizes"][:criteria]


@pytest.mark.parametrize("plan", R["from_c"])
def test_the_r2_of_a_c_statistic_is_within_pmsampsizes_simulation_error(plan):
    size = ours(plan)
    assert size.r2_cox_snell == pytest.approx(plan["r2"], rel=0.02)
    assert size.n == pytest.approx(plan["n"], rel=0.02)


@given(st.floats(0.01, 0.3), st.floats(0.5, 3), st.floats(0.5, 20), st.floats(0.01, 0.1))
def test_the_margin_of_a_risk_is_only_just_met(rate, follow_up, horizon, margin):
    size = cm.sample_size(5, rate=rate, follow_up=follow_up, horizon=horizon, margin=margin)

    def error(n):
        rates = rate + np.array([-1, 1]) * 1.959964 * np.sqrt(rate / (n * follow_up))
        return np.abs(np.exp(-rates.clip(0) * horizon) - np.exp(-rate * horizon)).max()

    n = size.criteria.loc["margin", "n"]
    assert error(n) <= margin
    assert n == 1 or error(n - 1) > margin


def test_the_command(command, tmp_path):
    ran = command("sample-size", "--parameters", 10, "--prevalence", 0.3, "--graph", "size.png")
    assert "assumed because none was given" in " ".join(ran.out.split())
    assert (tmp_path / "size.png").stat().st_size
    options = "--parameters 30 --rate 0.065 --follow-up 2.07 --horizon 2 --r2-cox-snell 0.051"
    assert command("sample-size", *options.split(), "--json").json["n"] == 5143


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "either --prevalence"),
        ("--prevalence 0.2 --horizon 5", "either --prevalence"),
        ("--prevalence 17", "between 0 and 1"),
        ("--prevalence 0.05 --r2-cox-snell 0.4", "cannot reach 0.328"),
        ("--prevalence 0.2 --r2-nagelkerke 0.97", "less than 1"),
        ("--prevalence 0.2 --c-statistic 0.5", "between 0.5 and 1"),
        ("--prevalence 0.2 --c-statistic 0.7 --r2-nagelkerke 0.2", "only one"),
        ("--prevalence 0.5 --shrinkage 0.1", "0.9 means"),
        ("--rate 6.5 --follow-up 2 --horizon 2", "events per patient"),
        ("--rate 0.1 --follow-up 2 --horizon 0", "above 0"),
        ("--rate 0.1 --follow-up 2 --horizon 2 --c-statistic 0.7", "give an R²"),
    ],
)
def test_refusals(command, options, words):
    assert words in command("sample-size", "--parameters", 10, *options.split()).refusal
