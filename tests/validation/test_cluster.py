"""On a real scheduler, with worker processes on loopback."""

import os
import socket
import time

import pandas as pd
import pytest

import clinmodels as cm
from clinmodels.resampling.runner import run_batches, split_batches

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore")  # Dask's own, as its processes come and go


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def model():
    formula = "Survived ~ Age + Sex + Fare + Parch"
    return cm.logistic(
        formula, cm.example("titanic"), select=cm.Backward(), impute=cm.Chained(2, sweeps=1)
    )


@pytest.mark.parametrize("scheme", [cm.Bootstrap(100), cm.KFold(5, 8)])
def test_a_cluster_gives_the_result_of_one_machine(scheme, model, address):
    here, there = (
        cm.validate(model, scheme, seed=3, scheduler=s).resamples for s in (None, address)
    )
    pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_both_studies_give_the_results_of_one_machine(address):
    centres = {"centres": 4, "patients": 40, "icc": 0.1, "reps": 4, "forest_reps": 0}
    for study, options in (
        (cm.simulate_multicentre, centres),
        (cm.simulate_missingness, {"reps": 2}),
    ):
        here, there = (study(seed=1, scheduler=s, **options).to_dict() for s in (None, address))
        assert here == there


class Fatal:
    """A classifier that kills its worker once, in the middle of a run."""

    def __init__(self, folder=None):
        self.folder = folder

    def get_params(self, deep=True):
        return {"folder": self.folder}

    def set_params(self):
        return self

    def fit(self, x, y):
        self.cut = x.iloc[:, 0].mean()
        calls = self.folder / "calls"
        if calls.exists():
            with calls.open("a") as log:
                log.write("x")
            if calls.stat().st_size >= 6 and not (self.folder / "died").exists():
                (self.folder / "died").touch()
                os._exit(1)
        return self

    def predict_proba(self, x):
        risks = 1 / (1 + 1.02 ** (x.iloc[:, 0] - self.cut))
        return pd.concat([1 - risks, risks], axis=1).to_numpy()


@pytest.fixture
def by_value():
    """Workers cannot import a test module."""
    import sys

    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


def test_a_worker_that_dies_changes_nothing(address, tmp_path, by_value):
    model = cm.classifier("low ~ lwt", cm.example("lbw"), Fatal(tmp_path))
    here = cm.validate(model, cm.Bootstrap(16), seed=1).resamples
    (tmp_path / "calls").touch()
    there = cm.validate(model, cm.Bootstrap(16), seed=1, scheduler=address).resamples
    assert (tmp_path / "died").exists()
    pd.testing.assert_frame_equal(here, there, check_exact=True)


class Counted:
    """Work that logs each time that it is unpacked."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.log = state["log"]
        with self.log.open("a") as log:
            log.write(f"{os.getpid()}\n")

    def __call__(self, batch):
        time.sleep(0.02)
        return batch.start


def test_each_worker_gets_the_data_once(address, tmp_path, by_value):
    found = run_batches(Counted(tmp_path / "log"), split_batches(30, 1), None, "", address)
    assert list(found) == list(range(30))
    arrivals = (tmp_path / "log").read_text().split()
    assert len(arrivals) == len(set(arrivals)) > 0


def test_an_unreachable_scheduler_is_named(model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(cm.ClusterError, match=f"Cannot reach a Dask scheduler at {nowhere}"):
            cm.validate(model, scheduler=nowhere)
