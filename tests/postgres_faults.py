"""The table and the checks that the short and the long tests of known faults share."""

import re


class Line:
    """Rows 1 to `rows`, each at the distance of its id from the origin, with an HNSW index."""

    def __init__(self, pg, rows, dimensions):
        self.pg, self.rows, self.dimensions = pg, rows, dimensions
        self.near = f"ORDER BY v <-> '{self.point(0)}'"
        pg.execute(f"CREATE TABLE t (id int PRIMARY KEY, grp int, v vector({dimensions}))")
        with pg.cursor().copy("COPY t FROM STDIN") as copy:
            for i in range(1, rows + 1):
                copy.write_row((i, i % 100, self.point(i)))
        pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops)")

    def point(self, x):
        return f"[{x}{',0' * (self.dimensions - 1)}]"

    def ids(self, clauses, *parameters):
        return column(self.pg, f"SELECT id FROM t {clauses}", *parameters)


def column(pg, statement, *parameters):
    return [row[0] for row in pg.execute(statement, parameters or None)]


def work(pg, statement):
    """The counts of EXPLAIN ANALYZE, by their names."""
    lines = "\n".join(column(pg, f"EXPLAIN ANALYZE {statement}"))
    return {name: int(count) for name, count in re.findall(r"(\w[\w ]*): (\d+)$", lines, re.M)}


def check_filters(line):
    assert line.ids(f"WHERE grp = 7 {line.near} LIMIT 10") == list(range(7, 1000, 100))
    first = line.rows * 9 // 10 + 1
    assert line.ids(f"WHERE id >= {first} {line.near} LIMIT 10") == list(range(first, first + 10))


def check_large_limit(line):
    ids = line.ids(f"{line.near} LIMIT {line.rows // 2}")
    assert len(ids) == len(set(ids)) == line.rows // 2


def check_null_query(line):
    assert len(line.ids("ORDER BY v <-> (SELECT NULL::vector) LIMIT 5")) == 5


def check_descending_orders(line):
    assert line.ids(f"{line.near} DESC LIMIT 3") == [line.rows, line.rows - 1, line.rows - 2]
    flipped = f"ORDER BY 1 - (v <-> '{line.point(0)}') DESC LIMIT 3"
    assert line.ids(flipped) == [1, 2, 3]
    assert "using t_v_idx" in column(line.pg, f"EXPLAIN SELECT id FROM t {flipped}")[1]


def check_python_list(line):
    query = [2.1] + [0.0] * (line.dimensions - 1)
    assert line.ids("ORDER BY v <-> %s::vector LIMIT 1", query) == [2]
    assert line.ids("ORDER BY v <-> %s LIMIT 1", query) == [2]


def check_dead_rows(line):
    """The nearest rows are deleted, or moved away, and nothing is vacuumed."""
    last = line.rows // 5
    for change in ("DELETE FROM t", f"UPDATE t SET v = '{line.point(20000)}'"):
        with line.pg.transaction(force_rollback=True):
            line.pg.execute(f"{change} WHERE id <= {last}")
            assert line.ids(f"{line.near} LIMIT 10") == list(range(last + 1, last + 11))
    line.pg.execute(f"UPDATE t SET v = '{line.point(20000)}' WHERE id <= {last}")
    assert line.ids(f"{line.near} LIMIT 10") == list(range(last + 1, last + 11))
    line.pg.execute(f"DELETE FROM t WHERE id <= {2 * last}")
    assert line.ids(f"{line.near} LIMIT 10") == list(range(2 * last + 1, 2 * last + 11))


def check_copies(pg, copies, dimensions):
    """Identical vectors share a node of the graph, so they cost a search no more than one does."""
    zeros = ",0" * (dimensions - 3)
    pg.execute(f"CREATE TABLE same (id int PRIMARY KEY, v vector({dimensions}))")
    pg.execute(f"INSERT INTO same SELECT i, '[1,1,1{zeros}]' FROM generate_series(1, {copies}) i")
    pg.execute(
        f"INSERT INTO same SELECT {copies} + i, ('[' || 100 + i || ',0,0{zeros}]')::vector "
        "FROM generate_series(1, 100) i"
    )
    pg.execute("CREATE INDEX ON same USING hnsw (v vector_l2_ops)")
    far = f"SELECT id - {copies} FROM same ORDER BY v <-> '[200,0,0{zeros}]' LIMIT 3"
    assert column(pg, far) == [100, 99, 98]
    near = f"SELECT v <-> '[1,1,1{zeros}]' FROM same ORDER BY 1 LIMIT 500"
    assert column(pg, near) == [0] * 500
    assert work(pg, far)["Codes Scored"] <= 101


READING_CHECKS = (
    check_filters,
    check_large_limit,
    check_null_query,
    check_descending_orders,
    check_python_list,
)
