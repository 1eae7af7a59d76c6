import numpy as np
import pandas as pd
import pytest
from centiles.truth import cohort, errors, flat, growth, height_at, lungs, study, value
from hypothesis import given, settings
from hypothesis import strategies as st

import clinmodels as cm


def error(reference, truth):
    return np.sqrt(np.mean(errors(reference, truth)[0] ** 2))


def notes(reference):
    return " ".join(reference.to_dict()["notes"])


@pytest.mark.parametrize(("truth", "rows", "most"), [(growth, 30_000, 0.04), (lungs, 5000, 0.08)])
def test_true_centiles_are_recovered(truth, rows, most):
    assert study(truth, rows, 1).filter(like="error").to_numpy().max() < most


@pytest.mark.parametrize(("truth", "rows", "repetitions"), [(growth, 1000, 16), (lungs, 500, 8)])
def test_the_bands_cover_the_truth(truth, rows, repetitions):
    assert 0.88 < study(truth, rows, repetitions).filter(like="cover").to_numpy().mean() < 0.99


def test_the_bands_allow_for_a_scale_that_the_median_has_bent():
    # Taking that scale as known gives the median about 60%.
    assert 0.88 < study(growth, 1000, 8, "rescaled")["cover P50"].mean() < 0.995


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([flat, growth]), st.booleans())
def test_small_cohorts_converge(seed, truth, tied):
    data = cohort(truth, 100, seed)
    if tied:
        data["age"] = data["age"].round().clip(1)
        data["y"] = value(truth(data["age"]), np.random.default_rng(seed).normal(size=100))
    z = cm.centiles("y ~ age", data).score(data)["z"]
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.08)


def test_a_flat_median_stays_flat():
    fits = cm.centiles("y ~ age", cohort(flat, 3000, 2)).fits.iloc[0]
    assert fits["scale"] == "original"
    assert fits["edf_L"] + fits["edf_M"] + fits["edf_S"] < 9


@settings(max_examples=4)
@given(st.floats(-6, 6), st.floats(-2, 3))
def test_units_and_the_order_of_rows_change_nothing(log_unit, log_time):
    data = cohort(growth, 300, 3)
    other = (data * [10**log_time, 10**log_unit]).sample(frac=1, random_state=1)
    z, again = (cm.centiles("y ~ age", d).score(d)["z"].sort_index() for d in (data, other))
    np.testing.assert_allclose(z, again, atol=1e-4)


@pytest.mark.parametrize("scale", ["original", "power", "rescaled", 0.5])
def test_every_scale_finds_the_truth(children, scale):
    reference = cm.centiles("y ~ age", children, scale=scale)
    assert reference.fits["scale"].iloc[0].startswith("power 0.5" if scale == 0.5 else scale)
    assert error(reference, growth) < 0.15


def test_rescaling_needs_a_monotone_median():
    with pytest.raises(cm.FitError, match="only rises or only falls"):
        cm.centiles("bmi ~ age", cm.example("dutch_bmi").iloc[::5], scale="rescaled")


def test_edf_is_set_by_direction():
    data = cohort(lungs, 400, 1)
    fits = cm.centiles("y ~ age + height", data, edf=(1, (5, 3), (1, 2))).fits.iloc[0]
    wanted = {"L": 1, "M_age": 5, "M_height": 3, "S_age": 1, "S_height": 2}
    assert {key: fits[f"edf_{key}"] for key in wanted} == pytest.approx(wanted, abs=0.02)


def test_slipped_decimal_points_are_set_aside_openly(children):
    data = children.copy()
    data.loc[:2, "y"] *= [10, 0.1, 1000]
    data.loc[3, "age"] = 999
    reference, clean = cm.centiles("y ~ age", data), cm.centiles("y ~ age", children.iloc[4:])
    pd.testing.assert_frame_equal(reference.table(), clean.table())
    assert "left out of the fit: 4 of y" in notes(reference)
    assert list(reference.score(data)["flag"][:5]) == [*["implausible"] * 3, "outside range", ""]
    assert cm.centiles("y ~ age", data.drop([2, 3]), outliers="keep").n == len(data) - 2


def test_a_large_sample_is_fitted_whole_and_without_its_wild_value():
    data = cohort(growth, 25_000, 4)
    data.loc[0, "y"] *= 100
    reference, kept = cm.centiles("y ~ age", data, scale=0.5), data.iloc[1:]
    assert reference.n == len(kept)
    assert error(reference, growth) < 0.05
    y, (power, median, spread) = kept["y"], reference.lms(kept).to_numpy().T
    z = ((y / median) ** power - 1) / (power * spread)
    rows = power * np.log(y / median) - np.log(y * spread) - z**2 / 2 - np.log(2 * np.pi) / 2
    assert reference.deviance == pytest.approx(-2 * rows.sum(), rel=1e-9)


@pytest.mark.parametrize("formula", ["height ~ age", "y ~ age + height"])
def test_the_few_infants_of_a_small_sample_are_kept(formula):
    random = np.random.default_rng(1)
    age = np.r_[0.0, 0.1, random.uniform(1, 20, 78)]
    median = np.interp(age, [0, 0.5, 1, 2, 4, 14, 17], [50, 67, 76, 88, 104, 164, 172])
    data = pd.DataFrame({"age": age, "height": median * random.lognormal(0, 0.025, 80)})
    data["y"] = random.lognormal(0, 0.1, 80)
    assert cm.centiles(formula, data).n == 80
    data.loc[[0, age.argmax()], "height"] *= 10
    assert cm.centiles(formula, data).n == 78


def test_surfaces_are_fitted_to_small_samples_of_real_data():
    boys = cm.example("dutch_head")
    for seed in range(8):
        older, infants = (boys[side] for side in (boys["age"] > 1, boys["age"] <= 1))
        data = pd.concat(
            [older.sample(98, random_state=seed), infants.sample(2, random_state=seed)]
        )
        z = cm.centiles("head ~ age + ht", data).score(data)["z"]
        assert z.std() == pytest.approx(1, abs=0.1)


def test_s_does_not_collapse_at_a_lone_infant():
    boys, collapsed = cm.example("dutch_head"), 0
    for seed in range(12):
        older, infants = boys[boys["age"] > 1], boys[boys["age"] < 0.2]
        data = pd.concat(
            [older.sample(59, random_state=seed), infants.sample(1, random_state=seed)]
        )
        collapsed += cm.centiles("ht ~ age", data).lms(data)["S"].min() < 0.01  # truly about 0.04
    assert collapsed <= 1  # 3 by plain likelihood; in one, the older boys' trend leads there


def test_a_height_in_the_wrong_unit_is_set_aside():
    data = cohort(lungs, 400, 1)
    clean = cm.centiles("y ~ age + height", data.iloc[2:])
    data.loc[:1, "height"] *= [10, 0.01]
    assert cm.centiles("y ~ age + height", data).deviance == clean.deviance


def test_a_gap_in_the_covariate_is_named(children):
    reference = cm.centiles("y ~ age", children[~children["age"].between(5, 12)])
    assert "No row has age between 4.9" in notes(reference)


def test_a_true_model_is_adequate_and_a_stiff_one_is_not(children, chart):
    assert chart.to_dict()["adequate"] == {"y": True}
    stiff = cm.centiles("y ~ age", children, edf=(1, 2, 1))
    assert stiff.to_dict()["adequate"] == {"y": False}
    assert stiff.q_tests.loc[("y", "mean"), "p"] < 1e-6


def test_a_normal_model_of_a_skewed_measure_is_called_poor():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"age": random.uniform(20, 80, 500)})
    data["y"] = random.exponential(1, 500).round(1)
    verdict = notes(cm.centiles("y ~ age", data, model="auto"))
    assert "the fit is poor" in verdict
    assert "Add a constant" in verdict


def test_a_rough_edge_is_named():
    assert "Scores are rough" in notes(cm.centiles("y ~ age + height", cohort(lungs, 150, 1)))
    assert "Scores are rough" not in notes(cm.centiles("y ~ age", cohort(flat, 1000, 1)))


def test_the_printed_table_has_usual_heights_at_every_age(surface):
    table = pd.DataFrame(surface.to_dict()["centiles"])
    assert table.groupby("age").size().min() >= 2
    assert table["height"].between(*(height_at(table["age"], z) for z in (-2.5, 2.5))).all()


def test_the_second_covariate_helps_only_if_it_matters(surface):
    assert "height helps" in notes(surface)
    data = cohort(growth, 400, 1)
    data["height"] = height_at(data["age"], np.random.default_rng(9).normal(size=400))
    assert "height does not clearly help" in notes(cm.centiles("y ~ age + height", data))


def test_groups_and_measures_are_fitted_apart(children):
    data = children.iloc[:600].assign(
        sex=["F", "M"] * 300, zero=lambda d: d["y"] - 20, twice=lambda d: 2 * d["y"]
    )
    data.loc[0, "twice"] = np.nan
    before = data.copy()
    reference = cm.centiles("y + zero + twice ~ age", data, by="sex")
    pd.testing.assert_frame_equal(data, before)
    assert reference.measures == ("y", "twice")
    assert "zero or negative" in reference.failures["zero"]
    assert list(reference.fits["n"]) == [300, 300, 299, 300]
    tables = [
        block.key
        for part in reference._report().sections
        for block in part.blocks
        if hasattr(block, "key")
    ]
    assert tables.count("centiles") == 2
    boys = data[data["sex"] == "M"]
    alone = cm.centiles("y ~ age", boys).score(boys)["z"]
    np.testing.assert_allclose(reference.score(data).loc[boys.index, "y_z"], alone)


def test_values_below_zero_are_named_and_get_the_normal_model():
    random = np.random.default_rng(1)
    age = random.uniform(0, 10, 2000)
    data = pd.DataFrame({"age": age, "y": np.sin(age) + (1 + age / 10) * random.normal(size=2000)})
    first = np.argmax(data["y"] <= 0)
    with pytest.raises(cm.DataError, match=f'index {first},.*model="normal"'):
        cm.centiles("y ~ age", data)
    table = cm.centiles("y ~ age", data, model="auto").table(range(1, 10))
    np.testing.assert_allclose(table["M"], np.sin(table["age"]), atol=0.25)
    np.testing.assert_allclose(table["SD"], 1 + table["age"] / 10, rtol=0.08)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ log(age)", {}, "plain columns"),
        ("y ~ sex", {}, "holds categories"),
        ("y ~ age + months", {}, "fixed by the first"),
        ("one ~ age", {}, "continuous measure"),
        ("months ~ age", {"model": "normal"}, "don't determine"),
        ("y ~ age", {"by": "months"}, "at most 50 groups"),
        ("y ~ age", {"by": "ward"}, "where ward is '0'.*at least 30"),
        ("y ~ age", {"edf": (3, 8)}, "three values"),
        ("y ~ age", {"edf": (1.5, 8, 3)}, "1 .a constant"),
        ("y ~ age", {"scale": "log"}, "scale must be"),
        ("y ~ age", {"abnormal": (97, 3)}, "a lower and a higher"),
    ],
)
def test_mistakes_are_named(children, formula, options, cause):
    data = children.iloc[:200].assign(sex=["F", "M"] * 100, one=1, ward=np.arange(200) % 10)
    with pytest.raises(cm.Error, match=cause):
        cm.centiles(formula, data.assign(months=12 * data["age"]), **options)
