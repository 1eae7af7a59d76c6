import pytest

import clinmodels as cm


@pytest.fixture(scope="session")
def lbw():
    return cm.example("lbw")
