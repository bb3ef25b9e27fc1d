"""FT.AGGREGATE."""

import statistics

import pytest

from resp import blob, pairs

ROWS = [
    ("a", "u", 1, "x,y"),
    ("b", "u", 2, "z\\"),
    ("c", "w", 7, "x,y"),
    ("d", "w", 5, "q"),
    ("e", "v", 4, "q"),
]


@pytest.fixture
def rows(kv):
    kv(
        "FT.CREATE i SCHEMA c TAG n NUMERIC w TEXT"
        " v VECTOR FLAT 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2"
    )
    kv.pipeline(
        [
            ("HSET", key, "c", c, "n", n, "note", note, "v", blob(n), "w", c + " word")
            for key, c, n, note in ROWS
        ]
    )
    kv("HSET f other 1")

    def run(steps, query="*"):
        count, *found = kv.pipeline(
            [("FT.AGGREGATE", "i", query, *steps, "PARAMS", 2, "q", blob(0))]
        )[0]
        assert count == len(found), "".join([count, *found])
        return [pairs(row) for row in found]

    return lambda steps, query="*": run(steps.split() if isinstance(steps, str) else steps, query)


def column(found, name):
    return [row.get(name) for row in found]


def test_reducers(rows):
    reducers = [
        "COUNT 0",
        "COUNT_DISTINCT 1 @note",
        "SUM 1 @n",
        "AVG 1 @n",
        "MIN 1 @n",
        "MAX 1 @n",
        "STDDEV 1 @n",
        "TOLIST 1 @note",
        "FIRST_VALUE 1 @__key",
        "FIRST_VALUE 4 @n BY @note DESC",
    ]
    steps = "".join(f" REDUCE {reducer} AS r{i}" for i, reducer in enumerate(reducers))
    missing, first, *_ = rows("LOAD 1 note GROUPBY 1 @c" + steps)
    assert list(first.values()) == [
        "u",
        "2",
        "2",
        "3",
        "1.5",
        "1",
        "2",
        str(0.5**0.5),
        ["x,y", "z\\"],
        "a",
        "2",
    ]
    assert missing == {"r0": "1", "r1": "0", "r2": "0", "r7": [], "r8": "f"}
    assert rows("GROUPBY 0 REDUCE SUM 1 @n") == [{"SUM(@n)": "19"}]


def test_a_deviation_of_large_close_numbers_is_accurate(rows):
    (row,) = rows("APPLY @n+1e15 AS t GROUPBY 0 REDUCE STDDEV 1 @t AS s")
    assert float(row["s"]) == pytest.approx(statistics.stdev(n for _, _, n, _ in ROWS), rel=1e-12)


def test_steps_run_in_their_order(rows):
    assert column(rows("SORTBY 2 @n DESC LIMIT 0 3 FILTER @n<7"), "n") == ["5", "4"]
    assert column(rows("FILTER @n<7 SORTBY 2 @n DESC LIMIT 0 3"), "n") == ["5", "4", "2"]
    assert column(rows("SORTBY 1 @n MAX 1 LIMIT 1 3 LIMIT 1 9 SORTBY 2 @c DESC"), "n") == ["5", "4"]
    assert column(rows("SORTBY 1 @n"), "n") == ["1", "2", "4", "5", "7", None]
    twice = (
        "GROUPBY 1 @c REDUCE COUNT 0 AS k FILTER exists(@c) GROUPBY 1 @k REDUCE TOLIST 1 @c AS cs"
    )
    assert rows(twice) == [{"k": "1", "cs": ["v"]}, {"k": "2", "cs": ["u", "w"]}]
    assert column(rows("SORTBY 2 @n DESC GROUPBY 1 @c REDUCE FIRST_VALUE 1 @n AS f"), "f") == [
        None,
        "2",
        "4",
        "7",
    ]


def test_a_filter_follows_the_nearest_and_does_not_choose_them(rows):
    assert rows("FILTER @n>1", "*=>[KNN 2 @v $q AS d]") == [{"d": "4", "n": "2"}]
    within = "@v:[VECTOR_RANGE 30 $q]=>{$yield_distance_as: d}"
    assert column(rows("GROUPBY 1 @c REDUCE MAX 1 @d AS m FILTER @m>5", within), "m") == [
        "16",
        "25",
    ]


def test_loads_and_scores(rows):
    assert rows("LOAD 5 @__key note AS said n LIMIT 1 1") == [
        {"__key": "b", "said": "z\\", "n": "2"}
    ]
    assert rows("LOAD * APPLY 1 AS one", "ismissing(@c)") == [{"one": "1", "other": "1"}]
    scores = [
        float(score)
        for score in column(rows("ADDSCORES SORTBY 2 @__score DESC", "~@w:v"), "__score")
    ]
    assert scores[0] > 0 and scores[1:] == [0] * 5


def test_expressions(rows):
    for expression, value in {
        "2*3^2 - -1": "19",
        "7/2 + 7%4": "6.5",
        "1 || 0 && 0": "1",
        "!(@n >= 1) == 0": "1",
        "@n / 0": None,
        "100000 * @n": "100000",
        "floor(2.5) + ceil(abs(-0.5)) + sqrt(16) + log2(8) + log(exp(0))": "10",
        "concat(upper(@c), '-', @n, \"'\")": "U-1'",
        "substr('winnow', 1, 3)": "inn",
        "strlen(lower('AB'))": "2",
        "startswith('wheat', 'wh') + contains('banana', 'an')": "3",
        "@c == 'u'": "1",
        "'10' > 9": "1",
        "timefmt(86400)": "1970-01-02T00:00:00Z",
        "parsetime('2001-03-04', '%Y-%m-%d')": "983664000",
        "month(983700000)": "983404800",
        "day(983700000) + minute(61) + hour(3601)": "983667660",
        "concat(year(983700000), monthofyear(983700000), dayofmonth(983700000),"
        " dayofweek(983700000), dayofyear(983700000))": "200124062",
    }.items():
        assert rows(["APPLY", expression, "AS", "x", "LIMIT", 0, 1])[0].get("x") == value, (
            expression
        )


def test_bad_steps_name_their_cause(kv, rows):
    for steps, cause in {
        "GROUPBY 1 @note": "Property `note` not loaded nor in schema",
        "GROUPBY 1 @c FILTER @n>1": "Property `n` not loaded",
        "GROUPBY 0 REDUCE QUANTILE 2 @n 0.5": "not supported",
        "APPLY nope(1) AS x": "Function `nope` is unknown",
        "APPLY 1+ AS x": "expected a value",
        "APPLY @n AS x" + " APPLY @x+@x AS x" * 40: "more than 4096 parts",
        "WITHCURSOR": "WITHCURSOR is not supported",
        "SORTBY 3 @n": "it announces 3",
    }.items():
        assert cause in kv.error("FT.AGGREGATE i * " + steps), steps
