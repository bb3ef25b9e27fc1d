"""Seeded random groupings against DuckDB, on several stripes with deletes, patches and a tail."""

import math
import random
import struct

import duckdb
import pytest

ROWS = 330_000
QUERIES = 60  # After each round of changes.

# For each: its type in winnow and in DuckDB, and how it comes from a row's number n.
COLUMNS = {
    "size": ("int", "BIGINT", "hash(n, 1) % 7"),
    "day": ("int", "BIGINT", "n // 900"),
    "stamp": ("bigint", "BIGINT", "5 * n + (hash(n, 2) % 9)::INT - 70000"),
    "buyer": ("bigint", "BIGINT", "(hash(n, 3) % 200000)::BIGINT * 1009 - 99999"),
    "shop": ("int", "BIGINT", "hash(n, 4) % if(n < 262144, 9000, 40)"),
    "price": ("float", "FLOAT", "((hash(n, 5) % (1 + hash(n, 6) % 3000))::INT - 50) / 100"),
    "weight": ("double", "DOUBLE", "(hash(n, 7) % 1000000007) / 977"),
    "brand": ("string", "TEXT", "if(n % 3 = 0, 'B', 'b') || hash(n, 8) % (1 + hash(n, 9) % 300)"),
    "sku": ("string", "TEXT", "if(n % 2 = 0, 'IT-', 'it-') || hash(n, 10) % 150000"),
}
STRINGS = ["brand", "sku"]
INTEGERS = ["size", "day", "stamp", "buyer", "shop"]


def literal(value):
    return "NULL" if value is None else repr(value)


class Twins:
    """The same table in both."""

    def __init__(self, db, engine, seed):
        self.db, self.duck, self.random = db, duckdb.connect(), random.Random(seed)
        ours = ", ".join(f"{name} {kind}" for name, (kind, _, _) in COLUMNS.items())
        theirs = ", ".join(f"{name} {kind}" for name, (_, kind, _) in COLUMNS.items())
        db.rows(f"CREATE TABLE t ({ours}) engine='{engine}'")
        self.duck.execute(f"CREATE TABLE t (id BIGINT, {theirs})")
        self.duck.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
        self.rows = 0

    def both(self, statement):
        self.db.rows(statement)
        self.duck.execute(statement)

    def insert(self, count):
        values = ", ".join(
            f"if(hash(n, '{name}') % 20 = 0, NULL, {value})"
            for name, (_, _, value) in COLUMNS.items()
        )
        span = f"range({self.rows + 1}, {self.rows + count + 1}) AS numbers(n)"
        self.duck.execute(f"INSERT INTO t SELECT n, {values} FROM {span}")
        added = self.duck.execute(f"FROM t WHERE id > {self.rows}")
        while rows := added.fetchmany(5000):
            text = "),(".join(",".join(map(literal, row)) for row in rows)
            self.db.rows(f"INSERT INTO t VALUES ({text})")
        self.rows += count

    def some(self, column):
        """A value that a row has or had, or NULL."""
        place = self.random.randint(1, self.rows)
        row = self.duck.execute(f"SELECT {column} FROM t WHERE id = {place}").fetchone()
        return literal(row and row[0])

    def change(self):
        first = self.random.randint(1, self.rows)
        self.both(
            f"DELETE FROM t WHERE id BETWEEN {first} AND {first + self.random.randrange(9000)}"
        )
        self.both(f"DELETE FROM t WHERE buyer % 997 = {self.random.randrange(997)}")
        for column in COLUMNS:
            step = self.random.choice([61, 1009, 50021])
            novel = "'b1x'" if column in STRINGS else "77777"
            value = self.random.choice([self.some(column), novel, "NULL"])
            self.both(
                f"UPDATE t SET {column} = {value} WHERE id % {step} = {self.random.randrange(61)}"
            )
        self.insert(3000)


class RandomQuery:
    """Its text has {column} where DuckDB must be told the collation."""

    def __init__(self, twins):
        self.twins, self.random = twins, twins.random
        # Few columns, since the quickest ways are for those.
        self.columns = self.random.sample(list(COLUMNS), self.random.choice([1, 1, 2, 2, 4]))

    def condition(self, depth=0):
        form, column = self.random.randrange(10), self.random.choice(self.columns)
        subject = f"{{{column}}}"

        def value():
            text = self.twins.some(column)
            return f"{{fold}}({text})" if column in STRINGS else text

        if form < 2 and depth < 2:
            return (
                f"({self.condition(depth + 1)} {('AND', 'OR')[form]} {self.condition(depth + 1)})"
            )
        if form == 2 and depth < 2:
            return f"NOT ({self.condition(depth + 1)})"
        if form == 3:
            return f"{column} IS {self.random.choice(['', 'NOT '])}NULL"
        if form == 4:
            return (
                f"{subject} IN ({', '.join(value() for _ in range(self.random.choice([2, 20])))})"
            )
        if form == 5:
            return f"{subject} BETWEEN {value()} AND {value()}"
        if form == 6 and column in STRINGS:
            return f"{subject} LIKE '%{self.random.randrange(30)}'"
        if form == 6 and column in INTEGERS:
            return f"{column} % 5 = 2"
        return f"{subject} {self.random.choice(['=', '=', '!=', '<', '<=', '>', '>='])} {value()}"

    def aggregate(self):
        column = self.random.choice(self.columns)
        forms = ["COUNT(%s)", "MIN(%s)", "MAX(%s)", "COUNT(DISTINCT {%s})"]
        return (
            self.random.choice(forms + ([] if column in STRINGS else ["SUM(%s)", "AVG(%s)"]))
            % column
        )

    def texts(self, ignores_case):
        """For winnow and for DuckDB."""
        keys = self.random.sample(self.columns, self.random.randint(0, min(2, len(self.columns))))
        aggregates = ["COUNT(*)"] + [self.aggregate() for _ in range(self.random.randrange(3))]
        rest = " FROM t" + (f" WHERE {self.condition()}" if self.random.random() < 0.7 else "")
        by = ", ".join(f"{{{key}}}" for key in keys)
        if keys:
            rest += f" GROUP BY {by}" + self.random.choice(["", "", " HAVING COUNT(*) > 2"])
            rest += f" ORDER BY {self.random.choice(['', 'COUNT(*) DESC, ', 'COUNT(*) ASC, '])}{by}"
            rest += f" LIMIT {self.random.choice([5, 2000])} OFFSET {self.random.choice([0, 3])}"
        plain = {name: name for name in COLUMNS} | {"fold": ""}
        folded = plain | {name: f"lower({name})" for name in STRINGS} | {"fold": "lower"}
        return (
            f"SELECT {', '.join(keys + aggregates)}{rest}".format_map(plain),
            f"SELECT {', '.join([f'min({key})' for key in keys] + aggregates)}{rest}".format_map(
                folded if ignores_case else plain
            ),
        )


def agree(ours, theirs):
    if not (isinstance(ours, float) and isinstance(theirs, float)):
        return ours == theirs
    (as_float,) = struct.unpack("f", struct.pack("f", ours))
    return as_float == theirs or math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)


def compare(twins):
    for _ in range(QUERIES):
        ignores_case = twins.random.random() < 0.7
        collation = "utf8mb4_general_ci" if ignores_case else "utf8mb4_bin"
        twins.db.rows(f"SET collation_connection = {collation}")
        our_text, their_text = RandomQuery(twins).texts(ignores_case)
        ours, theirs = twins.db.rows(our_text), twins.duck.execute(their_text).fetchall()
        assert len(ours) == len(theirs), our_text
        for our_row, their_row in zip(ours, theirs, strict=True):
            assert all(map(agree, our_row, their_row)), (our_text, our_row, their_row)


# Of 40M, the process itself takes about 10 MB, and the open transaction 24 MB.
@pytest.mark.parametrize("engine", ["columnar", "rowwise"])
@pytest.mark.parametrize(("seed", "memory"), [(1, "1G"), (2, "40M")])
def test_random_groupings_agree_with_duckdb(serve, engine, seed, memory):
    twins = Twins(serve(config=f"memory_limit = {memory}").connect(), engine, seed)
    twins.insert(ROWS)
    twins.db.rows("OPTIMIZE TABLE t OPTION sync=1, cutoff=1")
    compare(twins)
    twins.change()
    compare(twins)
    twins.db.rows("FLUSH RAMCHUNK t")
    twins.db.rows("BEGIN")
    twins.change()
    compare(twins)
    twins.db.rows("COMMIT")
    compare(twins)
