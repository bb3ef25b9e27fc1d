import pytest

from postgres_cases import FILES, check


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_statements_give_what_the_file_says(pg, path):
    check(pg, path, is_winnow=True)
