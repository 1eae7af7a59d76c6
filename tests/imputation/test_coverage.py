import clinmodels as cm
from benchmarks.imputation_truth import study


def test_imputation_removes_the_bias_of_complete_rows_and_its_intervals_cover():
    imputers = {"Chained": cm.Chained(5, sweeps=3), "Normal": cm.MultivariateNormal(5, steps=10)}
    table = study(100, 300, imputers)
    assert table.loc[("Complete rows", "mean of x"), "coverage"] < 0.2
    for name in imputers:
        found = table.loc[name]
        # Over 100 runs, the Monte Carlo error of a bias is a tenth of the SD.
        assert (found["bias"].abs() < 0.35 * found["sd"]).all()
        assert (found["se"] / found["sd"]).between(0.8, 1.25).all()
        assert 0.92 <= found["coverage"].mean() <= 0.975
