import pytest

import clinmodels as cm


@pytest.fixture
def read(tmp_path):
    """Saves text as a file, and reads it."""

    def call(text, saved_as="utf-8", **options):
        file = tmp_path / "ward.csv"
        file.write_bytes(text.encode(saved_as))
        return cm.read(file, **options)

    return call
