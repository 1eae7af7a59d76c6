import pytest
from centiles.truth import cohort, growth, lungs

import clinmodels as cm


@pytest.fixture(scope="session")
def children():
    return cohort(growth, 2000, seed=1)


@pytest.fixture(scope="session")
def chart(children):
    return cm.centiles("y ~ age", children, abnormal=(3, 97))


@pytest.fixture(scope="session")
def surface():
    return cm.centiles("y ~ age + height", cohort(lungs, 1000, seed=1))
