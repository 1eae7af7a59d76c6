"""What users get wrong, at every entrance: a right answer or one clear refusal, and no loss.

A warning fails a test, as does any exception but `cm.Error`.
"""

import io
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import clinmodels as cm
from clinmodels.resampling.runner import run_batches, split_batches


def cohort(rows=120):
    random = np.random.default_rng(1)
    x, z, own = random.normal(size=(3, rows))
    waves = {f"w{k}": 20 + 2 * own + k + random.normal(size=rows) for k in range(3)}
    data = pd.DataFrame({"x": 50 + 10 * x, "z": np.where(np.arange(rows) % 9, z, np.nan), **waves})
    return data.assign(
        y=(x + random.logistic(size=rows) > 0).astype(int),
        t=random.exponential(np.exp(-x / 2)),
        g=random.choice(["black", "other", "white"], rows),
    )


DATA, WAVES, USED = cohort(), ["w0", "w1", "w2"], ["x", "z", "g", "y"]
MODEL, SMALL = cm.logistic("y ~ x + z + g", DATA), cm.logistic("y ~ z + g", DATA)
CHART = cm.centiles("w0 ~ x", DATA, edf=(1, 2, 1), scale="original")
JOBS = {
    "describe": lambda d: cm.describe(d, "y", columns=USED[:3], seed=1).comparisons["p"],
    "missingness": lambda d: cm.missingness(d, columns=USED).little,
    "impute": lambda d: cm.impute(d, cm.Chained(2, sweeps=1), columns=USED, seed=1).datasets[0].z,
    "logistic": lambda d: cm.logistic("y ~ rcs(x, 3) + g", d, ratio_intervals="wald").coefficients,
    "cox": lambda d: cm.cox("Surv(t, y) ~ x + g", d).coefficients,
    "growth": lambda d: cm.latent_growth(d, WAVES, [0, 1, 2], ["x"]).parameters,
    "centiles": lambda d: cm.centiles("w0 ~ x", d, edf=(1, 2, 1), scale="original").lms(DATA),
    "evaluate": lambda d: cm.evaluate(MODEL, d).hosmer_lemeshow,
    "recalibrate": lambda d: cm.recalibrate(MODEL, d).coefficients["estimate"],
    "predict": MODEL.predict,
    "score": lambda d: CHART.score(d)["z"],
}


def one(column, value, data=DATA):
    return data.assign(**{column: data[column].where(data.index != 4, value)})


def numbers(found):
    return pd.DataFrame(found).to_numpy(float)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_kind_of_table_changes_nothing(job):
    expected = numbers(job(DATA))
    for table in (
        pl.from_pandas(DATA),
        DATA.convert_dtypes().astype({"g": "category"}),
        DATA.astype(object).set_axis([0, 1] * 60),
    ):
        np.testing.assert_allclose(numbers(job(table)), expected)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_bad_table_is_refused_by_its_cause(job):
    for table, cause in (
        (DATA[:0], "no rows"),
        (DATA.to_numpy(), "must be a pandas"),
        (DATA.drop(columns="x"), "'x'"),
        (pd.concat([DATA, DATA["x"]], axis=1), "are named 'x'"),
        (one("x", np.inf), "infinite"),
        (one("x", 8.988e307), "too large"),  # Stata's missing value, as some converters leave it
    ):
        with pytest.raises(cm.DataError, match=cause):
            job(table)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_degenerate_table_never_crashes_or_changes(job):
    dates, names = pd.date_range("2020", periods=120), [f"P{i}" for i in range(120)]
    odd = [DATA.assign(x=x) for x in (np.nan, 3.1, DATA["z"], DATA["x"] * 1e-200, dates, names)]
    for table in (DATA[1:2], DATA.assign(y=1), one("g", "new"), *odd):
        before = table.copy()
        with suppress(cm.Error):
            job(table)
        pd.testing.assert_frame_equal(table, before)


MISTAKES = [
    (lambda: cm.logistic(DATA, "y ~ x"), "must be a pandas"),
    (lambda: cm.evaluate(DATA, MODEL), "needs a risk model"),
    (lambda: cm.compare(SMALL, MODEL, DATA), "data=table"),
    (lambda: cm.validate(MODEL, DATA), "not this DataFrame"),
    (lambda: cm.describe(DATA, DATA["y"]), "by its name"),
    (lambda: cm.evaluate_risks(DATA, outcome=DATA["y"], risk="x"), "by its name"),
    (lambda: cm.evaluate_risks(DATA, outcome="y", risk="y"), "both the risk and the outcome"),
    (lambda: cm.evaluate(MODEL, DATA, thresholds=[]), "at least one"),
    (lambda: cm.recalibrate(MODEL, DATA, slope="no"), "True or False"),
    (lambda: cm.latent_growth(DATA, WAVES, quadratic="False"), "True or False"),
    (lambda: cm.Firth(correct_intercept="no"), "True or False"),
    (lambda: cm.Backward(together=[1, 2]), "list of groups"),
    (lambda: cm.Chained(10**6), "10,000 at most"),
    (lambda: cm.load(MODEL), "path is needed"),
    (lambda: cm.calculator("page.html", MODEL), "path is needed"),
    (lambda: cm.logistic("y ~ exp(9 * x)", DATA), "too large"),
    (lambda: cm.logistic("y ~ x", DATA.assign(x=DATA["x"] * 1e-200)), "too small"),
    (lambda: cm.sample_size(5, prevalence=0.2, margin=1e-300), "so extreme"),
    (lambda: MODEL.predict(one("g", "whyte")), "knows only"),
    (lambda: MODEL.ratios(10), "increment"),
    (lambda: CHART.plot(points="no"), "True or False"),
    (lambda: MODEL.report(None), "path is needed"),
]


@pytest.mark.parametrize(("call", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(cm.Error, match=cause):
        call()


@pytest.fixture
def verb(command):
    DATA.to_csv("d.csv", index=False)
    MODEL.save("m.json")
    return lambda line: command(*line.split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("validate d.csv y~x --reps 1e9", "1,000,000 at most"),
        ("validate d.csv y~x --reps 2.5", "--reps takes a whole number, not 2.5"),
        ("describe d.csv --header=1.4", "--header takes a whole number"),
        ("simulate multicentre --centres 5,7.5", "--centres takes a whole number"),
        ("fit d.csv y~I(x*1e-200)", "too small"),
        ("fit d.csv y~rcs(x*1e-200,3)", "too small"),
        ("validate d.csv y~x --groups 1000000000", "1,000 at most"),
        ("validate d.csv y~x --reps 5 --folds 5", "doesn't apply"),
        ("evaluate m.json d.csv --groups 1e9", "1,000 at most"),
        ("impute d.csv -m 1000000", "10,000 at most"),
        ("growth d.csv --waves w0,w1,w2 --impute normal -m 1000000", "10,000 at most"),
        ("simulate missingness --reps 1e9", "1,000,000 at most"),
        ("simulate multicentre --centres 5,1", "at least 2, not 1"),
        ("fit d.csv y~x --header 1e30", "at most"),
        ("fit y~x d.csv", "no file 'y~x'"),
        ("fit ~$d.xlsx y~x", "no file"),
        ("predict d.csv m.json", "no saved model"),
        ("fit d.csv y~x --save absent/m.json", "no folder"),
        ("fit d.csv y~x --report same.html --graph same.html", "must end in"),
        ("centiles d.csv w0~x --out d.csv", "also an input"),
    ],
)
def test_a_wrong_command_is_refused_and_writes_nothing(verb, line, cause):
    assert cause in verb(line).refusal
    assert sorted(path.name for path in Path().iterdir()) == ["d.csv", "m.json"]


def test_the_deepest_formula_allowed_can_be_saved_and_opened(tmp_path):
    def summed(count):
        return cm.logistic(f"y ~ rcs(I({' + '.join(['x'] * count)}), 3) * g", DATA)

    with pytest.raises(cm.FormulaError, match="nest 90"):
        summed(92)
    (model := summed(90)).save(tmp_path / "m.json")
    assert cm.load(tmp_path / "m.json").predict(DATA).equals(model.predict(DATA))


@pytest.mark.parametrize("slip", ["white.", "White ,", "ｗｈｉｔｅ", "ＷＨＩＴＥ。", "wh\u200bite"])
def test_a_slip_of_typing_is_no_new_level(slip):
    clean, typed = one("g", "white"), one("g", slip)
    model = cm.logistic("y ~ g", typed)
    assert model.coefficients.equals(cm.logistic("y ~ g", clean).coefficients)
    assert "is 'white'" in " ".join(str(model).split())
    assert MODEL.predict(typed).equals(MODEL.predict(clean))


def test_levels_that_may_differ_stay_apart():
    levels = ["A+", "A-", "non-smoker", "nonsmoker", "1.5 mg", "15 mg"]
    model = cm.logistic("y ~ g", DATA.assign(g=levels * 20))
    assert len(model.coefficients) == len(levels)
    assert "'non-smoker' and 'nonsmoker' are different" in " ".join(str(model).split())


def test_a_table_of_coefficients_as_pasted_from_a_paper(tmp_path):
    """One typographic minus must not make a UTF-8 file pass for Windows-1252."""
    text = "estimate,term\n−0.1597,Intercept\n-0.0151,age\n-0.0181,weight\n0.639,race[other]\n"
    (tmp_path / "paper.csv").write_text(text, encoding="utf-8")
    model = cm.published("low ~ age + weight + race", cm.read(tmp_path / "paper.csv"))
    assert model.coefficients["estimate"].tolist() == [-0.1597, -0.0151, -0.0181, 0.639]


ROWS = [
    "id,x,z,g,w0,dose,note,seen",
    "001,61,1.50,White,20.0,999,NA,TRUE",
    "002,999,1e-3,white.,21,0.1234567890123456789,++,01/02/2020",
    "003,45,.,BLACK,N/A,12345678901234567890,None,",
]


@pytest.mark.parametrize("job", ["predict m.json", "score r.json"])
@pytest.mark.parametrize("style", [{}, str.maketrans(",.", ";,")], ids=["points", "commas"])
def test_rows_come_back_cell_for_cell(verb, job, style):
    CHART.save("r.json")
    rows = [row.translate(style).replace(";,;", ";.;") for row in ROWS]
    Path("p.csv").write_text("\n".join(rows))
    for where, kept in (("", rows), ("--where x<50", rows[::3])):
        out = verb(f"{job} p.csv --na 999 --categorical g {where}").out.splitlines()
        assert [line[: len(row)] for line, row in zip(out, kept, strict=True)] == kept


def test_a_workbook_gets_numbers_as_numbers_and_keeps_missing_codes(verb):
    Path("p.csv").write_text("\n".join(ROWS))
    verb("predict m.json p.csv --na 999 --out p.xlsx")
    columns = list(openpyxl.load_workbook("p.xlsx").active.iter_cols(1, 3, 2, values_only=True))
    assert columns == [("001", "002", "003"), (61, 999, 45), (1.5, 0.001, ".")]


def test_a_figure_that_fails_costs_neither_the_numbers_nor_the_model(verb):
    ran = verb("fit d.csv y~x --graph g.png --plot absent --save kept.json --json")
    assert (ran.status, bool(json.loads(ran.out))) == (2, True)
    assert cm.load("kept.json").terms == ["x"]


def test_a_closed_pipe_does_not_cost_the_model(verb, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.FileIO(writer, "w"), "utf-8", write_through=True) as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        verb("fit d.csv y~x --save kept.json")
        monkeypatch.setattr(sys, "stdout", sys.__stdout__)
    assert cm.load("kept.json").terms == ["x"]


def test_ctrl_c_does_not_wait_for_the_workers(verb, monkeypatch):
    release, finished = threading.Event(), []

    def work(batch):
        if batch.start:
            release.wait(5)
            finished.append(batch)

    def interrupted(*_, **__):
        for _ in run_batches(work, split_batches(2, 1), 2, "Waiting"):
            signal.default_int_handler(signal.SIGINT, None)

    monkeypatch.setattr(cm, "validate", interrupted)
    ran = verb("validate d.csv y~x --save never.json")
    assert (ran.status, ran.err, finished) == (130, "clinmodels: interrupted.\n", [])
    release.set()
    assert not Path("never.json").exists()
