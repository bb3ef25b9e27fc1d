"""Seeded random joins, subqueries, groups and searches give the rows that PostgreSQL's do.

Each relation has the columns k, n and v, and each order is total. WINNOW_SEED chooses others.
"""

import os
import random

import pytest

TABLES = {"none": 0, "one": 1, "few": 9, "some": 60, "many": 1300}
VECTORS = ["[1,0]", "[3,-2]", "[0,0]", "[-1,4]"]


def fill(connection):
    connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    for name, rows in TABLES.items():
        connection.execute(f'CREATE TABLE "{name}" (k int PRIMARY KEY, n int, v vector(2))')
        connection.execute(
            f"""INSERT INTO "{name}" SELECT i, nullif(i * 7 % 23, 5),
                CASE WHEN i % 17 <> 3 THEN ARRAY[i * 5 % 11 - 4, i * 3 % 7 - 3] END
                FROM generate_series(1, {rows}) i"""
        )


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def distance(self, row, other=None):
        target = other or f"'{self.pick(VECTORS)}'"
        return f"({row}.v {self.pick(['<->', '<#>', '<=>'])} {target})"

    def condition(self, row):
        number = self.random.randrange(12)
        return self.pick(
            [
                f"{row}.k = {number}",
                f"{row}.n > {number}",
                f"{row}.n IS NULL",
                f"{row}.k % 3 = 1",
                f"coalesce({row}.n, 0) < {number}",
                f"{row}.n IN (SELECT k FROM few WHERE k > {number})",
                f"EXISTS (SELECT FROM few WHERE few.n = {row}.k % 20)",
                f"{self.distance(row)} < {number}.01",
                f"1 - {self.distance(row)} > 0.123",
            ]
        )

    def order(self, row, other=None):
        distance = self.distance(row, other)
        first = self.pick([f"{row}.n", f"{row}.k DESC", distance, distance, f"1 - {distance} DESC"])
        first += self.pick(["", "", " NULLS FIRST", " NULLS LAST"])
        return f"{first}, {row}.k{self.pick(['', ' DESC'])}, {row}.n, {row}.v"

    def limit(self):
        return f"LIMIT {self.pick([0, 1, 1, 3, 10, 70])} OFFSET {self.pick([0, 0, 0, 2])}"

    def join(self, depth):
        """A FROM list of a and b, and its WHERE."""
        kind = self.pick(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL"])
        on = self.pick(["a.k = b.k", "a.n = b.k", "b.n = a.k", "a.k + 1 = b.k AND a.n <> b.n"])
        if self.random.random() < 0.3:
            on += f" AND {self.condition(self.pick('ab'))}"
        right = self.relation(depth)
        if kind in ("", "LEFT") and self.random.random() < 0.2:
            right = f'LATERAL (SELECT * FROM "some" c ORDER BY {self.order("c", "a.v")} LIMIT 2)'
            on = self.pick(["true", "a.k <> b.k", self.condition("b")])
        where = self.pick(["true", self.condition("a"), self.condition("b")])
        return f"{self.relation(depth)} a {kind} JOIN {right} b ON {on} WHERE {where}"

    def relation(self, depth):
        if depth == 0 or self.random.random() < 0.3:
            return '"' + self.pick([*TABLES, "few", "some", "many"]) + '"'
        shape = self.random.randrange(9)
        if shape < 3:
            columns = self.pick(["a.k, b.n, a.v", "b.k, a.n, b.v", "a.k, 1 AS n, b.v"])
            return f"(SELECT {columns} FROM {self.join(depth - 1)})"
        source = f"FROM {self.relation(depth - 1)} a"
        operation = self.pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT ALL"])
        return [
            f"(SELECT k, n + 1 AS n, v {source} WHERE {self.condition('a')})",
            f"(SELECT * {source} ORDER BY {self.order('a')} {self.limit()})",
            f"(SELECT n AS k, count(*)::int AS n, '[2,1]'::vector AS v {source} GROUP BY n)",
            f"(SELECT DISTINCT ON (n) * {source} ORDER BY n, k, v)",
            f"(SELECT k, rank() OVER (ORDER BY v <-> '[1,0]')::int AS n, v {source})",
            f"(SELECT * {source} {operation} SELECT * FROM few)",
        ][shape - 3]

    def statement(self):
        if self.random.random() < 0.4:
            source = f"{self.relation(3)} a WHERE {self.pick(['true', self.condition('a')])}"
            ending = f"ORDER BY {self.order('a')} {self.limit()}"
            return f"SELECT *, {self.distance('a')} FROM {source} {ending}"
        first, second = self.pick(["ab", "ba"])
        # An order on one side alone leaves ties, so then only that side is shown.
        if self.random.random() < 0.6:
            return (
                f"SELECT {first}.* FROM {self.join(2)} ORDER BY {self.order(first)} {self.limit()}"
            )
        order = f"{self.order(first)}, {self.order(second)}"
        return f"SELECT * FROM {self.join(2)} ORDER BY {order} {self.pick(['', self.limit()])}"


@pytest.mark.parametrize("seed", range(3))
def test_random_plans_give_the_same_rows(pg, real_pg, seed):
    fill(pg)
    fill(real_pg)
    real_pg.execute("ANALYZE")
    if seed:
        pg.execute('CREATE INDEX ON "many" USING hnsw (v vector_l2_ops)')
    maker = Maker(f"{os.environ.get('WINNOW_SEED', '')} {seed}")
    wrong = []
    for _ in range(400):
        statement = maker.statement()
        ours, theirs = (repr(side.execute(statement).fetchall()) for side in (pg, real_pg))
        if ours != theirs:
            wrong.append(f"{statement}\n  ours:   {ours[:300]}\n  theirs: {theirs[:300]}")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:6])
