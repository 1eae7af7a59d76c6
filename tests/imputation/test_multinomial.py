import numpy as np
import pytest
from pytest import approx
from scipy import special

from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.multinomial import MultinomialLikelihood


@pytest.mark.parametrize(("levels", "rows"), [(3, 50), (3, 40_000), (8, 50), (8, 6000)])
def test_the_likelihood_and_its_derivatives_equal_their_definitions(levels, rows):
    random = np.random.default_rng(1)
    columns, counts = random.normal(size=(2, 3, rows)), random.poisson(size=(2, rows)) * 1.0
    seen = np.eye(levels)[random.integers(levels, size=rows)].T
    parameters = random.normal(size=(2, 3 * (levels - 1)))
    likelihood = MultinomialLikelihood(StackedDesign(columns), seen[1:], counts)
    found = likelihood.evaluate(parameters)
    assert likelihood.gradient(parameters) == approx(found.gradient)
    for member, (x, w) in enumerate(zip(columns, counts, strict=True)):
        log_odds = np.vstack([np.zeros(rows), parameters[member].reshape(-1, 3) @ x])
        log_risks = special.log_softmax(log_odds, axis=0)
        risks = np.exp(log_risks[1:])
        spread = risks[:, None] * (np.eye(levels - 1)[:, :, None] - risks) * w
        information = np.einsum("abn,in,jn->aibj", spread, x, x)
        assert found.value[member] == approx((seen * log_risks).sum(axis=0) @ w)
        assert found.gradient[member] == approx((((seen[1:] - risks) * w) @ x.T).ravel())
        assert found.information[member].ravel() == approx(information.ravel())
