"""The multi-centre study: its population, its known truths, and going on after an interruption."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from oracle import from_r
from pandas.testing import assert_frame_equal

import clinmodels as cm
from clinmodels.numerics.segments import Centres
from clinmodels.studies.multicentre_population import Population, Predictors, Scenario, population
from clinmodels.studies.multicentre_repetition import Repetition, Work, measure
from clinmodels.studies.multicentre_strategies import Sample, regressions

SMALL = {"centres": 4, "patients": 40, "icc": 0.1, "continuous": 1, "binary": 1, "forest_reps": 0}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name.replace('_', '-')}", value)]


@pytest.fixture(scope="module")
def whole():
    return cm.simulate_multicentre(**SMALL, reps=3, seed=7, n_jobs=1)


def test_a_sample_has_distinct_rows_from_a_population_with_the_stated_rate():
    scenario = Scenario(0.05, 0.2, 50, 300)
    source = population(scenario.source(1, Predictors(6, 2, 0.7)))
    rows = source.draw(scenario, np.random.default_rng(1))
    assert source.events.mean() == pytest.approx(0.05, abs=0.003)
    assert source.centres.count == 100
    assert 300 <= source.centres.sizes.min() < source.centres.sizes.max() <= 1000
    assert len(set(rows)) == 15_000
    assert sorted(source.centres.take(rows).sizes) == [0] * 50 + [300] * 50


def test_a_repetition_equals_lme4_glm_and_metafor():
    expected = from_r("multicentre")
    data = pd.DataFrame(expected["data"])
    columns = np.stack([np.ones(len(data)), data["x1"], data["x2"]])
    source = Population(columns, data["y"].to_numpy(float), Centres.of(data["centre"].values - 1))
    sample = Sample(source, np.flatnonzero(data["drawn"]))
    found = measure(list(regressions(sample)), sample)
    assert_frame_equal(
        pd.DataFrame(found), pd.DataFrame(expected["measures"]), check_like=True, atol=1e-4
    )


def test_large_samples_find_the_truth():
    study = cm.simulate_multicentre(
        centres=50, patients=300, icc=0.2, reps=2, forest_reps=0, seed=1
    )
    found = study.summary.set_index("strategy")
    sd = np.sqrt(0.2 / 0.8 * np.pi**2 / 3)
    assert found.loc["random_average", "calibration_slope"] == pytest.approx(1, abs=0.04)
    assert found.loc["random_average", "intercept_tau"] == pytest.approx(sd, abs=0.04)
    # Zeger, Liang and Albert's (1988) attenuation of marginal coefficients.
    attenuation = np.sqrt(1 + 0.346 * sd**2)
    assert found.loc["standard", "calibration_slope"] == pytest.approx(attenuation, abs=0.05)
    assert found.loc["random_conditional", "intercept_tau"] < 0.85 * sd


def test_an_interrupted_run_goes_on_and_gives_the_same_numbers(whole, tmp_path, monkeypatch):
    file, run, begun = tmp_path / "study.jsonl", Work._run, []

    def interrupted(work, repetition):
        begun.append(repetition.number)
        if begun == [0, 1, 2]:
            raise KeyboardInterrupt
        return run(work, repetition)

    monkeypatch.setattr(Work, "_run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cm.simulate_multicentre(**SMALL, reps=3, seed=7, n_jobs=1, checkpoint=file)
    file.write_bytes(file.read_bytes()[:-30])  # as a crash would leave the second repetition
    resumed = cm.simulate_multicentre(**SMALL, reps=3, n_jobs=2, checkpoint=file)
    assert sorted(begun[3:]) == [1, 2]
    assert_frame_equal(resumed.repetitions, whole.repetitions, check_exact=True)
    with pytest.raises(cm.OptionError, match="seed 7, not 8"):
        cm.simulate_multicentre(**SMALL, reps=3, seed=8, checkpoint=file)


def test_another_file_is_never_taken_for_a_checkpoint(command, tmp_path):
    (tmp_path / "notes.jsonl").write_text('{"id": 1}')
    refusal = command("simulate", "multicentre", "--checkpoint", "notes.jsonl").refusal
    assert "not a study's checkpoint" in refusal
    assert (tmp_path / "notes.jsonl").read_text() == '{"id": 1}'


def test_the_work_can_be_sent_to_another_process(whole):
    work = Work(7, Predictors(1, 1, 0.7), [Repetition(Scenario(0.3, 0.1, 4, 40), 2, 0)])
    (found,) = pickle.loads(pickle.dumps(work))(range(1))
    last = whole.repetitions.query("repetition == 3 and strategy == 'standard'")
    assert found["standard"][0] == pytest.approx(last["c_statistic"].item())


def test_samples_too_small_to_fit_are_counted():
    study = cm.simulate_multicentre(centres=2, patients=3, icc=0, reps=3, forest_reps=0, seed=1)
    assert (study.summary["failed"] == 3).all()
    assert "standard logistic 3" in " ".join(str(study).split())
    assert json.dumps(study.to_dict(), allow_nan=False)


def test_the_command_writes_every_strategy_and_a_figure(command, whole, tmp_path):
    ran = command(
        "simulate", "multicentre", *FLAGS[:-1], 1, "--trees", 10, "--reps", 3, "--seed", 7,
        "--json", "--out", "all.csv", "--graph", "slopes.svg",
    )  # fmt: skip
    assert (ran.json["reps"], ran.json["forest_reps"]) == (3, 1)
    written = pd.read_csv(tmp_path / "all.csv")
    forest = written["strategy"] == "forest"
    assert 0.5 < written.loc[forest, "c_statistic"].item() < written["c_statistic"].max()
    assert np.allclose(written.loc[~forest, "c_statistic"], whole.repetitions["c_statistic"])
    assert (tmp_path / "slopes.svg").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--icc", 5], "--icc must be from 0 to 0.9"),
        (["--event-rate", 30], "--event-rate must lie between 0 and 1"),
        (["--centres", 1], "--centres must be a whole number of at least 2"),
        (["--centres", 5000], "Use fewer centres or patients"),
        (["--reps", 5, "--forest-reps", 6], "--forest-reps must be from 0 to 5"),
        (["--continuous", 0, "--binary", 0], "The sum of --continuous and --binary"),
    ],
)
def test_impossible_settings_are_refused(command, flags, cause):
    assert cause in command("simulate", "multicentre", *flags).refusal
