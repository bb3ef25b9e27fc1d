import pytest

from program import Winnow


@pytest.fixture
def winnow(tmp_path):
    return Winnow(tmp_path)
