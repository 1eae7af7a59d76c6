"""Quick versions of `python -m benchmarks.honesty`."""

import pandas as pd

import clinmodels as cm
from benchmarks.honesty import bias


def test_with_twenty_noise_predictors_the_corrected_c_is_near_the_truth():
    found = pd.DataFrame(
        [bias(seed, 400, 20, cm.Bootstrap(20), select=cm.Backward(0.1)) for seed in range(40)]
    ).mean()
    assert abs(found["corrected"] - found["truth"]) < 0.02 < found["apparent"] - found["truth"]


def test_imputation_does_not_overstate_the_complete_data_c():
    imputer = cm.Chained(3, sweeps=1)
    found = pd.DataFrame(
        [bias(seed, 400, 5, cm.Bootstrap(10), 0.4, impute=imputer) for seed in range(60)]
    ).mean()
    assert abs(found["corrected"] - found["truth"]) < 0.01 < found["apparent"] - found["truth"]
