import pytest

from postgres_cases import FILES, check


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_postgresql_gives_what_the_file_says(real_pg, path):
    check(real_pg, path, is_winnow=False)
