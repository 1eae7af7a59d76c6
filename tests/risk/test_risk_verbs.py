import io
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import clinmodels as cm

LBW = "low ~ age + lwt + race + smoke + ptl + ht + ui + visits"
SHORT = "low ~ age + lwt + race"


def test_the_main_job(command):
    options = "--select backward --pr 0.05 --reps 1000 --seed 159 --groups 5 --graph figure.png"
    ran = command("validate", "example:lbw", LBW, *options.split())
    places = [
        ran.out.index(title)
        for title in (
            "Full model",
            "Final model",
            "Apparent performance",
            "\nBootstrap validation",
            "How often",
            "What this means",
        )
    ]
    assert places == sorted(places)
    assert "0.735 (95% CI 0.660 to 0.810)" in ran.out
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "recipe", "scheme"),
    [
        ("--pr 0.2 --reps 30", {"select": cm.Backward(0.2)}, cm.Bootstrap(30)),
        (
            "--pe 0.2 --test lr --folds 4 --repeats 2",
            {"select": cm.Forward(0.2, test="lr")},
            cm.KFold(4, 2),
        ),
        (
            "--penalty flic --test-share 0.4",
            {"penalty": cm.Firth(correct_intercept=True)},
            cm.Split(0.4),
        ),
        (
            "--penalty ridge --reps 5 --method .632",
            {"penalty": cm.Ridge()},
            cm.Bootstrap(5, method=".632"),
        ),
        (
            "--cluster ftv --intercepts common --scheme centres",
            {"cluster": "ftv", "intercepts": "common"},
            cm.LeaveOneClusterOut(),
        ),
    ],
)
def test_options_mean_what_they_do_in_python(options, recipe, scheme, command, lbw):
    found = command("validate", "example:lbw", SHORT, *options.split(), "--seed", 7, "--json").json
    assert (
        found["measures"]
        == cm.validate(cm.logistic(SHORT, lbw, seed=7, **recipe), scheme, seed=7).to_dict()[
            "measures"
        ]
    )


def test_the_seed_that_is_shown_repeats_the_model_too(command):
    arguments = (
        "validate",
        "example:titanic",
        "Survived ~ Age",
        "--impute",
        "chained",
        "-m",
        2,
        "--reps",
        4,
        "--json",
    )
    first = command(*arguments).json
    assert command(*arguments, "--seed", first["seed"]).json["measures"] == first["measures"]


def test_fit_save_predict_evaluate_recalibrate_and_compare(command, lbw):
    assert command(
        "fit", "example:lbw", SHORT, "--per", "lwt=10,age=20:30", "--save", "a.json", "--json"
    ).json["ratios"].keys() >= {"lwt: per 10", "age: 30 vs 20"}
    Path("new.csv").write_text(
        "id,age,lwt,race,risk,low\n007,20,120,Black,x,1\n008,,130,white,y,0\n009,60,110,other,z,0\n"
    )
    ran = command("predict", "a.json", "new.csv")
    rows = pd.read_csv(io.StringIO(ran.out), dtype={"id": str})
    assert (rows["id"].tolist(), rows["risk"].tolist()) == (["007", "008", "009"], ["x", "y", "z"])
    assert_allclose(rows["risk_2"], cm.logistic(SHORT, lbw).predict(rows))
    assert "Outside the model's range  age (1 row)" in ran.err
    young = ("example:lbw", "--where", "age < 24")
    assert command("recalibrate", "a.json", *young, "--save", "b.json").status == 0
    slope = command("evaluate", "b.json", *young, "--json").json["measures"]["calibration_slope"]
    assert slope["estimate"] == pytest.approx(1)
    assert (
        command("compare", "example:lbw", "a.json", "b.json", "--json").json["measures"][
            "c_statistic"
        ]["difference"]
        == 0
    )


def test_a_table_of_coefficients_and_a_column_of_risks_agree(command):
    Path("paper.csv").write_text("term;estimate\nIntercept;0,3\nage;-0,05\nsmoke[smoker];0,7\n")
    formula = ("--formula", "low ~ age + smoke")
    assert (
        command("predict", "paper.csv", "example:lbw", *formula, "--out", "risks.csv").status == 0
    )
    of_model = command("evaluate", "paper.csv", "example:lbw", *formula, "--json").json
    of_risks = command("evaluate", "risks.csv", "--risk", "risk", "--outcome", "low", "--json").json
    assert_allclose(*(pd.DataFrame(found["measures"]) for found in (of_model, of_risks)), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.dta", SHORT], "nowhere.dta"),
        (["example:lbw", "low ~ smok"], "Did you mean 'smoke'"),
        (["example:lbw", "age ~ smoke"], "must be binary"),
        (["stray.csv", "y ~ x"], "'<90'"),
        (["example:lbw", "low ~ bwt"], "--penalty firth"),
        (["example:lbw", "low ~ lwt + bwt + ptl", "--where", "age == 14"], "cannot determine"),
        (["example:lbw", "low ~ age + I(2 * age)"], "follows exactly from 'age'"),
        (["example:lbw", SHORT, "--pr", "0.05", "--pe", "0.1"], "smaller than --pr"),
        (["example:lbw", SHORT, "--pr", "0.05", "--penalty", "lasso"], "cannot go with"),
        (["example:lbw", SHORT, "--reps", "9", "--folds", "5"], "--folds doesn't apply"),
        (["example:lbw", SHORT, "--scheme", "centres"], "--cluster"),
        (["example:lbw", SHORT, "--horizon", "5"], "Cox"),
        (["example:lbw", SHORT, "--reps", "0"], "--reps"),
        (["example:lbw", SHORT, "--gaps", "bedside"], "--impute"),
        (["example:lbw", SHORT, "--report", "no/such/report.html"], "no folder"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(arguments, message, command):
    Path("stray.csv").write_text(
        "y,x\n" + "".join(f"{i % 2},{100 + i}\n" for i in range(30)) + "1,<90\n"
    )
    assert message in command("validate", *arguments, "--graph", "figure.png").refusal
    assert [path.name for path in Path().iterdir()] == ["stray.csv"]
