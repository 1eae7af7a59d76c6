import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import from_r
from scipy import stats

import clinmodels as cm
from clinmodels.descriptive.fisher import DRAWS, exact_p, simulated_p

R = from_r("descriptive")
studies = pytest.mark.parametrize("study", R["studies"], ids=lambda study: study["by"])


def test_a_few_fractional_grades_are_counted():
    table = str(cm.describe(pd.DataFrame({"oedema": [0] * 16 + [0.5] * 3 + [1]})))
    assert "3 (15.0%)" in table  # its median and quartiles are all 0


@studies
@pytest.mark.parametrize("summary", ["mean", "median"])
def test_numbers_equal_r(study, summary):
    table = cm.describe(
        cm.example(study["data"]), study["by"], columns=list(study["numbers"]), summary=summary
    )
    for name, expected in study["numbers"].items():
        rows = table.statistics.query("column == @name")[["n", "mean", "sd", "median", "q1", "q3"]]
        np.testing.assert_allclose(rows, expected["summaries"], rtol=1e-9)
        found = table.comparisons.loc[name, ["p", "smd"]].astype(float)
        np.testing.assert_allclose(found, [expected[summary], expected["smd"]], rtol=1e-8)


@studies
def test_counts_equal_r(study):
    table = cm.describe(cm.example(study["data"]), study["by"], columns=list(study["counts"]))
    for name, expected in study["counts"].items():
        rows = table.statistics.query("column == @name").dropna(subset="group")
        counts = np.array(expected["counts"])
        assert rows["count"].tolist() == counts.T.ravel().tolist()
        np.testing.assert_allclose(rows["percent"], (100 * counts / counts.sum(axis=0)).T.ravel())
        found = table.comparisons.loc[name]
        assert ("Fisher" in found["test"]) == expected["exact"]
        np.testing.assert_allclose([found.p, found.smd], [expected["p"], expected["smd"]], 1e-7)


@pytest.mark.parametrize("case", R["fisher"])
def test_fishers_test_equals_r(case):
    counts, p = np.array(case["counts"]), case["p"]
    if counts.size < 16:
        assert exact_p(counts) == pytest.approx(p, rel=1e-7)
    assert abs(simulated_p(counts, 1) - p) <= 4 * np.sqrt(p * (1 - p) / DRAWS) + 1 / DRAWS


@given(st.lists(st.integers(1, 40), min_size=4, max_size=4))
def test_fishers_test_equals_scipys_on_four_cells(cells):
    counts = np.reshape(cells, (2, 2))
    assert exact_p(counts) == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-6)


@given(st.integers(0, 999), st.floats(1e-3, 1e3), st.integers(2, 4))
def test_units_and_the_order_of_rows_change_no_comparison(seed, unit, groups):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "g": np.arange(60) % groups,
            "x": random.normal(size=60),
            "y": random.lognormal(size=60),
            "z": random.choice(["a", "b", None], 60),
        }
    )
    changed = data.assign(x=data.x * unit + 5, y=data.y * unit).sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(*(cm.describe(d, "g").comparisons for d in (data, changed)))


def test_a_simulated_test_shows_its_seed_and_repeats():
    random = np.random.default_rng(1)
    data = pd.DataFrame({"g": random.integers(4, size=2000), "x": random.choice([*"abcde"], 2000)})
    data.loc[0, "x"] = "rare"
    first = cm.describe(data, "g")
    assert f"seed {first.seed}." in " ".join(str(first).split())
    assert cm.describe(data, "g", seed=first.seed).to_dict() == first.to_dict()


def test_the_printed_cells():
    table = cm.describe(cm.example("titanic"), "Survived").table
    assert list(table) == ["Overall", "Survived = 0", "Survived = 1", "p", "SMD"]
    assert table.loc["Patients"].tolist()[:3] == ["891", "549", "342"]
    assert table.loc["Age, mean (SD)"].tolist()[:3] == ["29.7 (14.5)", "30.6 (14.2)", "28.3 (15.0)"]
    assert table.loc["Fare, median (IQR)", "Overall"] == "14.5 (7.9 to 31.0)"
    assert table.loc["  female"].tolist()[:3] == ["314 (35.2%)", "81 (14.8%)", "233 (68.1%)"]
    assert table.loc["  Missing"].iloc[0].tolist()[:3] == ["177", "125", "52"]


def test_names_identifiers_and_dates_stay_out():
    data = pd.DataFrame(
        {
            "patient_id": np.arange(30) * 7,
            "name": [f"Person {number}" for number in range(30)],
            "seen": pd.date_range("2020-01-01", periods=30),
            "age": np.linspace(40, 80, 30),
        }
    )
    content = cm.describe(data).to_dict()
    assert list(content["omitted"]) == ["patient_id", "name", "seen"]
    assert "Person" not in json.dumps(content)
    with pytest.raises(cm.DataError, match="one by one"):
        cm.describe(data, columns=["name"])


def test_rows_without_a_group_are_left_out_and_counted():
    table = cm.describe(cm.example("pbc"), "trt", columns="age")
    assert table.n == 312
    assert "106 of 418 left out for missing trt" in str(table)


def test_columns_that_allow_no_comparison(tmp_path):
    data = pd.DataFrame(
        {
            "g": [*"aaabbc"],
            "empty": np.nan,
            "constant": 0.1,
            "one_group": [1.5, 2.5, 4, None, None, None],
            "apart": [*"xxxyyy"],
        }
    )
    table = cm.describe(data, "g")
    assert table.comparisons["p"].isna().tolist() == [True, True, True, False]
    assert table.comparisons.loc["constant", "smd"] == 0
    assert table.comparisons.loc["apart", "smd"] == np.inf
    assert "nan" not in str(table)
    json.dumps(table.to_dict(), allow_nan=False)
    table.report(tmp_path / "table.html")
    assert (tmp_path / "table.html").read_text(encoding="utf-8").count("<img") == 2


def test_the_command(command, tmp_path):
    options = ["--by", "low", "--columns", "race,ptl,age", "--mean", "ptl", "--median", "age"]
    ran = command("describe", "example:lbw", *options, "--no-tests", "--json", "--report", "t.docx")
    found = [(name, row["summary"], row["p"]) for name, row in ran.json["comparisons"].items()]
    assert found == [("race", "counts", None), ("ptl", "mean", None), ("age", "median", None)]
    assert (tmp_path / "t.docx").stat().st_size


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--by loww", "Did you mean 'low'"),
        ("--by lwt", "Group its values"),
        ("--summary mode", '"auto", "mean", "median"'),
        ("--mean age --median age", "not both"),
        ("--columns age --median lwt", "leaves out"),
    ],
)
def test_refusals(command, options, words):
    assert words in command("describe", "example:lbw", *options.split()).refusal


def test_excluded_columns_are_passed_over(command):
    found = command(
        "describe", "example:lbw", "--columns", "age,lwt,race", "--exclude", "LWT", "--json"
    ).json
    assert list(found["comparisons"]) == ["age", "race"]


def test_the_figure_of_a_wide_table_has_the_largest_differences():
    group = np.arange(40) % 2
    noise = np.repeat(np.arange(20.0), 2)
    data = pd.DataFrame({f"x{shift}": noise + group * (shift + 0.5) for shift in range(55)})
    (axes,) = cm.describe(data.assign(group=group), by="group").plot().axes
    assert [text.get_text() for text in axes.get_yticklabels()] == [f"x{i}" for i in range(5, 55)]
    assert axes.get_title("left") == "The largest 50 of 55 differences"
