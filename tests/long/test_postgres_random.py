"""Seeded random statements give PostgreSQL's column names, types, values and SQLSTATEs.

A statement that can fail does one thing, since which of two errors comes first is not defined.
WINNOW_SEED chooses other statements.
"""

import itertools
import math
import os
import random
import re

import pytest
from psycopg.pq import DiagnosticField, ExecStatus

words = str.split

SAMPLES = {
    "bool": ["t", "f"],
    "int2": ["0", "1", "-3", "7", "32767", "-32768"],
    "int4": ["0", "1", "2", "-5", "40", "2147483647", "-2147483648"],
    "int8": ["0", "3", "-1", "5000000000", "9223372036854775807", "-9223372036854775808"],
    "float4": ["0", "1.5", "-2.25", "0.1", "3e38", "NaN", "-Infinity"],
    "float8": ["0", "-0", "2.5", "-0.1", "3", "1e300", "1e-300", "NaN", "Infinity"],
    "numeric": ["0", "1.50", "-2.5", "3", "0.001", "12345678901234567890.123", "NaN"],
    "text": ["", "a", "Ab c", "12", " x ", "a%", "żółw", "a,b,,c", "t"],
    "varchar(8)": ["", "a", "b_", "7", "x "],
    "char(3)": ["a", "abc", "", "1"],
    "name": ["a", "Name", "5"],
    "bytea": ["", "a", "\\x00ff", "\\x616263"],
    "uuid": ["00000000-0000-0000-0000-000000000001", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "json": ['{"a":1,"a":[2]}', '[1,"a",null]', '"a"', "1.50", "null"],
    "jsonb": ['{"a": {"b": 2}, "t": true}', '[1, "a", [2]]', '"a"', "12", "true", "{}", "[]"],
    "date": ["2024-02-29", "1999-12-31", "1970-01-01", "0099-03-04", "infinity"],
    "time": ["00:00:00", "12:34:56.789", "23:59:59"],
    "timestamp": ["2024-02-29 12:00:00", "1969-12-31 23:59:59.5", "2000-01-01", "-infinity"],
    "timestamptz": ["2024-03-31 01:30:00+02", "2000-01-01 00:00:00Z", "1950-06-01 12:00:00.25Z"],
    "interval": ["0", "1 day", "24 hours", "-1 month 3 days", "1 year 02:03:04.5"],
    "bit(3)": ["000", "101", "111"],
    "varbit": ["", "1", "101", "0110"],
    "vector": ["[0,0,0]", "[1,2,3]", "[-1.5,0,4]", "[1,2]"],
    "halfvec": ["[0,0,0]", "[1,2,3]", "[0.5,-2,60000]", "[1]"],
    "sparsevec": ["{}/3", "{1:1,3:2}/3", "{2:-4}/3", "{1:1}/2"],
    "tsvector": ["", "a:1 b:2", "cat:3A rat:1,5"],
    "tsquery": ["a", "a & !b", "cat | rat:*", "a <-> b"],
    "oid": ["0", "23", "4294967295"],
    "int4[]": ["{}", "{1,2,3}", "{2,NULL}", "{1}"],
    "float8[]": ["{}", "{1,2.5,3}", "{NULL}"],
    "text[]": ["{}", "{a}", "{a,b}", '{"x y",NULL,""}', "{0}"],
}
TYPES = list(SAMPLES)
KIN = [
    ["int2", "int4", "int8", "float4", "float8", "numeric"],
    ["text", "varchar(8)", "char(3)", "name"],
    ["date", "time", "timestamp", "timestamptz", "interval", "int4", "float8"],
    ["json", "jsonb", "text", "int4", "text[]"],
    ["vector", "halfvec", "sparsevec"],
    ["bit(3)", "varbit", "int4"],
    ["tsvector", "tsquery", "text"],
    ["int4[]", "float8[]", "text[]", "int4", "text"],
    ["bool", "bytea", "uuid", "oid", "int4"],
]
OPERATORS = words("""= <> < <= > >= + - * / % ^ || & | # << >> ~~ ~~* ~ !~* ^@ -> ->> #> #>> #-
    ? ?| ?& @> <@ && @@ <-> <#> <=> <+> <~> <%>""")
# {n} is any number, {s} any string, {v} any vector, {w} any moment and {x} anything.
FORMS = """-{n}; @{n}; ~{n}; abs({n}); sign({n}); ceil({n}); floor({n}); round({n}); trunc({n});
    round({numeric}, {small}); trunc({numeric}, {small}); sqrt({n}); ln({n}); log({n});
    exp({small}); length({x});
    mod({n}, {n}); div({n}, {n}); power({n}, {small}); gcd({n}, {n}); lower({s});
    upper({s}); initcap({s}); octet_length({x}); reverse({s}); md5({s}); ascii({s}); trim({s});
    ltrim({s}, {s}); left({s}, {small}); right({s}, {small}); lpad({s}, {small}, {s});
    substr({s}, {small}); substring({s} from {small} for {small}); position({s} in {s});
    replace({s}, {s}, {s}); split_part({s}, ',', {small}); repeat({s}, {small});
    translate({s}, {s}, {s}); concat({x}, {x}); concat_ws({s}, {x}, {x}); quote_literal({s});
    format('%s %L', {x}, {x}); regexp_replace({s}, '[a-b]', {s}, 'g'); string_to_array({s}, {s});
    encode({bytea}, 'hex'); encode({bytea}, 'base64'); to_json({x}); to_jsonb({x});
    json_build_object('k', {x}); jsonb_build_array({x}, {x}); jsonb_typeof({jsonb});
    json_typeof({json}); jsonb_array_length({jsonb}); jsonb_strip_nulls({jsonb});
    jsonb_set({jsonb}, {text[]}, {jsonb}); jsonb_pretty({jsonb}); ({jsonb})[{small}];
    jsonb_path_exists({jsonb}, '$.a ? (@.b > 1)'); jsonb_path_match({jsonb}, '$.t == true');
    extract(year from {w}); extract(epoch from {w}); extract(dow from {w});
    date_part('second', {w}); date_trunc('month', {w}); isfinite({w});
    {timestamp} AT TIME ZONE 'Asia/Tokyo'; {timestamptz} AT TIME ZONE 'America/New_York';
    array_length({int4[]}, {small}); cardinality({text[]}); array_append({int4[]}, {n});
    array_position({text[]}, {s}); array_remove({int4[]}, {n}); array_to_string({text[]}, {s});
    ({text[]})[{small}]; ({int4[]})[{small}:{small}]; {n} = ANY ({int4[]}); {s} <> ALL ({text[]});
    vector_dims({v}); l2_normalize({v}); l2_distance({v}, {v}); inner_product({v}, {v});
    binary_quantize({v}); subvector({v}, {small}, {small}); vector_norm({vector}); l2_norm({v});
    to_tsvector('english', {s}); plainto_tsquery('simple', {s});
    {x}::varchar(2); {x}::char(2); {n}::numeric(4, 1);
    {w}::timestamp(0); {v}::vector(3); {x} IS NULL; pg_typeof({x}); unnest({text[]});
    generate_series({small}, {small}); jsonb_array_elements({jsonb}); jsonb_object_keys({jsonb})"""
UNIFIERS = [
    "SELECT coalesce({0}, {1})",
    "SELECT CASE WHEN true THEN {0} ELSE {1} END",
    "SELECT greatest({0}, {1})",
    "SELECT nullif({0}, {1})",
    "SELECT {0} IS DISTINCT FROM {1}",
    "SELECT {0} IN ({1}, {1})",
    "SELECT {0} IN (SELECT {1})",
    "SELECT {0} UNION ALL SELECT {1}",
    "SELECT {0} EXCEPT SELECT {1}",
    "VALUES ({0}), ({1})",
]
AGGREGATES = words("""count min max sum avg bool_and bit_or array_agg json_agg jsonb_agg stddev
    var_pop""")
FLOAT_TOLERANCES = {"float4": 1e-5, "float8": 1e-6}
NOT_SUPPORTED = "0A000"
# Statements whose outcomes are meant to differ.
DIFFERENT = re.compile(
    r"""
    ::int\d::bytea | ::bytea::int\d     # These casts came after PostgreSQL 17.
    | ::tsquery\)\ [<>]=?\ .*::tsquery  # Its order is arbitrary.
    | Infinity'::float\d\)\ \*.*::(time|interval)\)  # An interval is finite.
    | ::(time|interval)\)\ \*\ \('-?Infinity
    | nullif\(.*char.*::name            # The result is a name, and not text.
    | greatest\(.*\$1.*::json\) | greatest\(NULL::json,\ \$1  # It fails when bound, not when run.
    """,
    re.VERBOSE,
)
# Statements that PostgreSQL may fail with these states, and winnow does not.
MORE_GENERAL = {
    # min and max take any ordered type, arrays of different numbers compare, and a distance takes
    # an array.
    "42883": r"^SELECT (min|max)\(c |(int4|float8)\[\]",
    # PostgreSQL's avg overflows in a sum of squares that it does not need.
    "22003": r"^SELECT avg\(c ",
}


class Server:
    def __init__(self, connection):
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        connection.execute("SET TimeZone = 'UTC'")
        self.types = dict(connection.execute("SELECT oid, typname FROM pg_type").fetchall())
        self.raw = connection.pgconn

    def outcome(self, result):
        """A SQLSTATE, or the tag, the parameters' types, the columns and the rows."""
        if result.status == ExecStatus.FATAL_ERROR:
            state = result.error_field(DiagnosticField.SQLSTATE)
            assert state, "the connection ended"
            return state.decode()
        fields = range(result.nfields)
        return (
            result.command_status,
            [self.types[result.param_type(i)] for i in range(result.nparams)],
            [(result.fname(i), self.types[result.ftype(i)], result.fmod(i)) for i in fields],
            [[result.get_value(row, i) for i in fields] for row in range(result.ntuples)],
        )

    def run(self, statement):
        if "$1" not in statement:
            return self.outcome(self.raw.exec_(statement.encode()))
        prepared = self.raw.prepare(b"", statement.encode())
        failed = prepared.status == ExecStatus.FATAL_ERROR
        return self.outcome(prepared if failed else self.raw.describe_prepared(b""))


def same_value(type_name, ours, theirs):
    if ours == theirs or None in (ours, theirs):
        return ours == theirs
    if type_name == "json":  # winnow keeps no spaces between its tokens.
        return ours.translate(None, b" \n") == theirs.translate(None, b" \n")
    return type_name in FLOAT_TOLERANCES and math.isclose(
        float(ours), float(theirs), rel_tol=FLOAT_TOLERANCES[type_name]
    )


def same_outcome(ours, theirs, is_ordered, with_modifiers):
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours == theirs
    heads = [[column[: 2 + with_modifiers] for column in each[2]] for each in (ours, theirs)]
    if ours[:2] != theirs[:2] or heads[0] != heads[1] or len(ours[3]) != len(theirs[3]):
        return False
    rows = (each[3] if is_ordered else sorted(each[3], key=repr) for each in (ours, theirs))
    return all(
        same_value(column[1], a, b)
        for left, right in zip(*rows, strict=True)
        for column, a, b in zip(ours[2], left, right, strict=True)
    )


def is_excused(statement, theirs):
    return any(
        theirs == state and re.search(form, statement) for state, form in MORE_GENERAL.items()
    )


@pytest.fixture
def compare(pg, real_pg):
    servers = Server(pg), Server(real_pg)

    def run(statements, is_ordered=True, with_modifiers=True, refused_max=0.05):
        wrong, refused, count = [], [], 0
        for statement in itertools.filterfalse(DIFFERENT.search, statements):
            count += 1
            try:
                ours, theirs = (server.run(statement) for server in servers)
            except AssertionError as error:
                raise AssertionError(f"{error}: {statement}") from None
            if ours == NOT_SUPPORTED != theirs:
                refused.append(statement)
            elif not (
                is_excused(statement, theirs)
                or same_outcome(ours, theirs, is_ordered, with_modifiers)
            ):
                wrong.append(f"{statement}\n    winnow: {ours}\n  expected: {theirs}")
        if wrong:
            pytest.fail(f"{len(wrong)} of {count} differ:\n" + "\n".join(wrong), pytrace=False)
        assert len(refused) <= count * refused_max, "\n".join(refused)

    return run


@pytest.fixture
def dice(request):
    return random.Random(f"{request.node.name} {os.environ.get('WINNOW_SEED', '1')}")


def literal(dice, type_name):
    value = "NULL" if dice.random() < 0.05 else f"'{dice.choice(SAMPLES[type_name])}'"
    return f"({value}::{type_name})"


def two_types(dice):
    kin = dice.choice(KIN) if dice.random() < 0.9 else TYPES
    return dice.choice(kin), dice.choice(kin)


def fill(dice, form):
    groups = {"n": KIN[0], "s": KIN[1], "w": KIN[2][:5], "v": KIN[4], "x": TYPES}

    def operand(match):
        if match[1] == "small":
            return f"({dice.randint(-2, 4)})"
        return literal(dice, dice.choice(groups.get(match[1], [match[1]])))

    return re.sub(r"\{([\w\[\]]+)\}", operand, form)


def test_casts(compare):
    compare(
        f"SELECT '{value}'::{source}::{target}"
        for source, target in itertools.product(TYPES, TYPES)
        for value in SAMPLES[source]
    )


def test_operators(compare, dice):
    def statement():
        left, right = (literal(dice, each) for each in two_types(dice))
        return f"SELECT {left} {dice.choice(OPERATORS[: dice.choice([13, 99])])} {right}"

    compare(statement() for _ in range(6000))


def test_functions(compare, dice):
    forms = [form.strip() for form in FORMS.split(";")]
    compare(f"SELECT {fill(dice, form)}" for form in forms for _ in range(30))


def test_common_types(compare, dice):
    def statement():
        return dice.choice(UNIFIERS).format(*(literal(dice, each) for each in two_types(dice)))

    # PostgreSQL reports the modifier of the branch that it folds these to.
    compare((statement() for _ in range(3000)), with_modifiers=False)


def test_types_of_parameters(compare, dice):
    def statements():
        for type_name in TYPES:
            known = f"NULL::{type_name}"
            for form in UNIFIERS + [f"SELECT {{0}} {each} {{1}}" for each in OPERATORS[:13]]:
                yield form.format(*dice.sample([known, "$1"], 2))
            yield f"SELECT {known} = ANY ($1)"

    compare(statements())


def statements_on_a_column(dice, type_name):
    def stored(of_type):
        """A column of floats holds only finite ones."""
        value = literal(dice, of_type)
        is_refused = type_name in FLOAT_TOLERANCES and re.search("NaN|Infinity", value)
        return stored(of_type) if is_refused else value

    rows = ", ".join(f"({i}, {stored(type_name)})" for i in range(20))
    yield f"CREATE TABLE t (id int PRIMARY KEY, c {type_name})"
    yield f"INSERT INTO t VALUES {rows}, (20, NULL)"
    yield from ["VACUUM t"] * dice.randint(0, 1)
    yield "SELECT * FROM t ORDER BY id"
    yield "SELECT id FROM t ORDER BY c, id"
    yield "SELECT id FROM t ORDER BY c DESC, id LIMIT 7"
    yield "SELECT min(id), count(*) FROM t GROUP BY c ORDER BY 1"
    yield "SELECT count(DISTINCT c) FROM t"
    yield "SELECT id, rank() OVER (ORDER BY c) FROM t ORDER BY id"
    yield "SELECT l.id, count(r.id) FROM t l LEFT JOIN t r ON l.c = r.c GROUP BY 1 ORDER BY 1"
    # Equal intervals print differently, and either may be the extreme. Bits have no aggregates.
    left_out = {"interval": ["min", "max"], "bit(3)": ["bit_or"], "varbit": ["bit_or"]}
    for name in (each for each in AGGREGATES if each not in left_out.get(type_name, [])):
        yield f"SELECT {name}(c ORDER BY id) FROM t WHERE id < {dice.randint(0, 5)}"
    kin = dice.choice([each for each in KIN if type_name in each])
    for _ in range(30):
        other = dice.choice([type_name, dice.choice(kin)])
        one, two = literal(dice, other), literal(dice, other)
        test = dice.choice([f"{dice.choice(OPERATORS[:6])} {one}", f"IN ({one}, {two})"])
        yield f"SELECT id FROM t WHERE {dice.choice(['', 'NOT'])} c {test} ORDER BY id"
    for other in TYPES:
        yield f"UPDATE t SET c = {stored(other)} WHERE id = 0 RETURNING c"
    yield "DROP TABLE t"


def test_stored_values(compare, dice):
    """They are filtered, sorted, grouped and joined as those of PostgreSQL are."""
    ordered_alike = [each for each in TYPES if each not in ("tsvector", "tsquery")]
    compare(itertools.chain(*(statements_on_a_column(dice, each) for each in ordered_alike)))


class Queries:
    """Queries over tables of integers p and q and a text s. No expression in them can fail."""

    def __init__(self, dice):
        self.dice = dice
        self.aliases = (f"z{i}" for i in itertools.count())

    def choose(self, *makers):
        return self.dice.choice(makers)()

    def setup(self):
        for table, count in ("t1", 12), ("t2", 7), ("t3", 0):
            yield f"CREATE TABLE {table} (id int PRIMARY KEY, p int, q bigint, s text)"
            for i in range(count):
                yield f"INSERT INTO {table} VALUES ({i}, {self.row()})"

    def row(self):
        return f"{self.small()}, {self.small()}, {self.word()}"

    def small(self):
        return self.dice.choice(["NULL::int", "0", "1", "2", "3", "(-1)"])

    def word(self):
        return self.dice.choice(["NULL::text", "''", "'a'", "'b'", "'ab'"])

    def number(self, seen, depth):
        if depth <= 0 or self.dice.random() < 0.5:
            is_column = seen and self.dice.random() < 0.8
            return (
                f"{self.dice.choice(seen)}.{self.dice.choice('pq')}" if is_column else self.small()
            )
        a, b = self.number(seen, depth - 1), self.number(seen, depth - 1)
        return self.choose(
            lambda: f"({a} {self.dice.choice('+-')} {b})",
            lambda: f"{self.dice.choice(['coalesce', 'nullif', 'least'])}({a}, {b})",
            lambda: f"CASE WHEN {self.condition(seen, depth - 1)} THEN {a} ELSE {b} END",
            lambda: f"CASE {a} WHEN 1 THEN {b} WHEN {b} THEN 2 END",
            lambda: f"(SELECT max(p) FROM ({self.query(seen, depth - 1)}) {next(self.aliases)})",
        )

    def text(self, seen):
        return f"{self.dice.choice(seen)}.s" if seen and self.dice.random() < 0.7 else self.word()

    def condition(self, seen, depth):
        a, b = self.number(seen, depth - 1), self.number(seen, depth - 1)
        compares, negates = self.dice.choice(OPERATORS[:6]), self.dice.choice(["", "NOT "])
        if depth <= 0 or self.dice.random() < 0.5:
            return self.choose(
                lambda: f"{a} = {b}",
                lambda: f"{a} {compares} {b}",
                lambda: f"{a} IS {negates}NULL",
                lambda: f"{a} IS {negates}DISTINCT FROM {b}",
                lambda: f"{a} {negates}IN ({b}, {self.small()}, {self.small()})",
                lambda: f"{a} {negates}BETWEEN {self.small()} AND {b}",
                lambda: f"({a}, {self.text(seen)}) {compares} ({b}, {self.text(seen)})",
                lambda: f"{self.text(seen)} {compares} {self.text(seen)}",
            )

        def inner(columns):
            return f"(SELECT {columns} FROM ({self.query(seen, depth - 1)}) {next(self.aliases)})"

        def part():
            return self.condition(seen, depth - 1)

        return self.choose(
            lambda: f"{negates}({part()} AND {part()})",
            lambda: f"{negates}({part()} OR {part()})",
            lambda: f"{negates}EXISTS {inner('1')}",
            lambda: f"{a} {compares} {self.dice.choice(['ANY', 'ALL'])} {inner('q')}",
            lambda: f"({a}, {b}) {negates}IN {inner('p, q')}",
        )

    def item(self, seen, depth):
        """Its text, and the aliases that it defines."""
        alias, chance = next(self.aliases), self.dice.random()
        if depth <= 0 or chance < 0.4:
            return f"{self.dice.choice(['t1', 't1', 't2', 't2', 't2', 't3'])} {alias}", [alias]
        if chance < 0.6:
            return f"({self.query(seen, depth - 1)}) {alias}", [alias]
        left, names = self.item(seen, depth - 1)
        kind = self.dice.choice(["INNER", "LEFT", "RIGHT", "FULL"])
        if chance < 0.7 and kind in ("INNER", "LEFT"):
            right, others = f"LATERAL ({self.query(seen + names, depth - 1)}) {alias}", [alias]
        else:
            right, others = self.item(seen, depth - 1)
        # PostgreSQL's full joins need an equality.
        tests = [f"{self.dice.choice(names)}.p = {self.dice.choice(others)}.q"]
        tests += [self.condition(names + others, depth - 1)] * self.dice.randint(0, 1)
        on = " AND ".join(tests) if kind == "FULL" or self.dice.random() < 0.7 else tests[-1]
        return f"({left} {kind} JOIN {right} ON {on})", names + others

    def select(self, outer, depth):
        source, own = self.item(outer, depth)
        seen = outer + own * 2
        if self.dice.random() < 0.6:
            source += f" WHERE {self.condition(seen, depth)}"
        a, b, s = self.number(seen, depth), self.number(seen, depth - 1), self.text(seen)
        one = self.dice.choice(own)
        fold = self.dice.choice([f"count({one}.q)", f"count(DISTINCT {one}.p)", f"max({one}.q)"])
        window = self.dice.choice(["rank()", "dense_rank()", "count(*)", f"min({b})"])
        keep = self.dice.choice(["", f"FILTER (WHERE {one}.p > 0)"])
        return self.choose(
            lambda: f"SELECT {a} AS p, {b} AS q, {s} AS s FROM {source}",
            lambda: f"SELECT {one}.p, {one}.q, {one}.s FROM {source}",
            lambda: f"SELECT DISTINCT {a} AS p, {b} AS q, {s} AS s FROM {source}",
            lambda: (
                f"SELECT DISTINCT ON (1) {a} AS p, {b} AS q, {s} AS s FROM {source}"
                " ORDER BY 1, 2 DESC, 3"
            ),
            lambda: (
                f"SELECT {a} AS p, {fold} {keep} AS q, min({one}.s) AS s FROM {source}"
                f" GROUP BY 1 HAVING count(*) > {self.dice.randint(0, 1)}"
            ),
            lambda: f"SELECT count(*) AS p, {fold} {keep} AS q, max({one}.s) AS s FROM {source}",
            lambda: (
                f"SELECT {a} AS p, {window} OVER (PARTITION BY {s} ORDER BY {one}.q) AS q,"
                f" {s} AS s FROM {source}"
            ),
        )

    def query(self, outer, depth):
        first = self.select(outer, depth)
        if self.dice.random() < 0.6:
            return first
        operation = self.dice.choice(["UNION", "INTERSECT", "EXCEPT"])
        operation += self.dice.choice(["", " ALL"])
        name = next(self.aliases)
        return self.choose(
            lambda: f"({first}) {operation} ({self.select(outer, depth - 1)})",
            lambda: f"({first}) {operation} VALUES ({self.row()}), ({self.row()})",
            lambda: (
                f"SELECT * FROM ({first}) {name} ORDER BY q DESC, s NULLS FIRST, p"
                f" LIMIT {self.dice.randint(0, 5)} OFFSET {self.dice.randint(0, 2)}"
            ),
            lambda: (
                f"WITH {name} AS ({first}) SELECT p, l.q, r.s FROM {name} l"
                f" LEFT JOIN {name} r USING (p)"
            ),
        )

    def write(self):
        table, key = self.dice.choice(["t1", "t2"]), self.dice.randint(0, 15)
        where = f"WHERE {self.condition(['w'], 1)}"
        return self.choose(
            lambda: f"INSERT INTO {table} VALUES ({key}, {self.row()}) RETURNING *",
            lambda: (
                f"INSERT INTO {table} AS w SELECT row_number() OVER (ORDER BY p, q, s), *"
                f" FROM ({self.query([], 0)}) z ORDER BY 1 LIMIT 15 ON CONFLICT (id) DO UPDATE"
                f" SET p = least({self.number(['w', 'excluded'], 1)}, 3) {where} RETURNING *"
            ),
            lambda: (
                f"UPDATE {table} w SET q = w.p, p = least({self.number(['w'], 1)}, 3) {where}"
                " RETURNING *"
            ),
            lambda: (
                f"UPDATE {table} w SET s = o.s FROM t1 o {where} AND o.id = w.p RETURNING w.*, o.q"
            ),
            lambda: f"DELETE FROM {table} w USING t2 o {where} AND o.id = w.q RETURNING w.id, o.s",
            lambda: f"SELECT * FROM {table}",
        )


def test_queries(compare, dice):
    queries = Queries(dice)
    compare(queries.setup())
    statements = (queries.query([], dice.randint(0, 2)) for _ in range(800))
    compare(statements, is_ordered=False, refused_max=0)


def test_writes(compare, dice):
    queries = Queries(dice)
    compare(queries.setup())
    compare((queries.write() for _ in range(400)), is_ordered=False, refused_max=0)


def has_near_ties(target, points):
    """Whether rounding could decide which of two is nearer, by any distance."""

    def distances(point):
        dot = sum(a * b for a, b in zip(point, target, strict=True))
        l1 = sum(abs(a - b) for a, b in zip(point, target, strict=True))
        return (
            math.dist(point, target),
            l1,
            dot,
            99 * dot / math.hypot(*point) / math.hypot(*target),
        )

    by_metric = zip(*map(distances, points), strict=True)
    return any(b - a < 1e-4 for each in by_metric for a, b in itertools.pairwise(sorted(each)))


def test_exact_searches(compare, dice):
    queries = Queries(dice)

    def point():
        return [dice.uniform(-9, 9) for _ in range(4)]

    points = []
    while not points or any(has_near_ties(target, points) for target in points[:3]):
        points = [point() for _ in range(200)]
    targets = [
        f"'{each}'" for each in (point() for _ in range(40)) if not has_near_ties(each, points)
    ]

    def load():
        yield "CREATE TABLE t (id int PRIMARY KEY, p int, q bigint, s text, v vector(4))"
        for first in 0, 100:
            rows = (f"({first + i}, {queries.row()}, '{points[first + i]}')" for i in range(100))
            yield f"INSERT INTO t VALUES {', '.join(rows)}"
            yield from ["VACUUM t"] * (first == 0)
        yield "UPDATE t SET v = NULL WHERE id = 7"
        yield "DELETE FROM t WHERE id % 9 = 0"

    def search():
        target = dice.choice(targets + ["(SELECT v FROM t WHERE id = 1)"] * 9)
        distance = f"t.v {dice.choice(['<->', '<#>', '<=>', '<+>'])} {target}"
        order = dice.choice([distance, distance, f"{distance} DESC", f"1 - ({distance}) DESC"])
        join = dice.choice(["", "", "JOIN t2 o ON o.id = t.p", "LEFT JOIN t1 o ON o.q = t.p"])
        where = queries.condition(["t", "o"] if join else ["t"], 1)
        nearest = (
            f"SELECT t.id FROM t {join} WHERE {dice.choice([where, where, f'{distance} < 9'])}"
            f" ORDER BY {order} LIMIT {dice.choice([1, 5, 300])} OFFSET {dice.choice([0, 0, 3])}"
        )
        return dice.choice(
            [
                nearest,
                f"SELECT * FROM ({nearest}) z WHERE id > 50 ORDER BY 1",
                nearest.replace("t.id", f"t.id, rank() OVER (ORDER BY {order})", 1),
                f"SELECT a.id, z.id FROM t a, LATERAL ({nearest.replace(target, 'a.v')}) z"
                " WHERE a.id < 3 ORDER BY 1, 2",
            ]
        )

    compare(itertools.chain(queries.setup(), load()))
    compare((search() for _ in range(400)), refused_max=0)
