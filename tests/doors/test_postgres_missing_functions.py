"""A function that PostgreSQL has is never reported as one that does not exist."""

import psycopg

# Without those that only serve an operator, a type, a cast, an aggregate or an index.
CALLABLE_FUNCTIONS = """
SELECT proname, array(SELECT format_type(t, -1) FROM unnest(proargtypes) t), pronargdefaults,
  format_type(nullif(provariadic, 0), -1)
FROM pg_proc p, coalesce(obj_description(p.oid, 'pg_proc'), '') about
WHERE about !~ '^implementation of|selectivity|^aggregate |deprecated|^hash$|I/O|[(]internal[)]'
  AND about !~ 'less-equal-greater|larger of|smaller of|^increment|^decrement'
  AND proname !~ '^binary_upgrade' AND prokind <> 'w'
  AND 'internal'::regtype <> ALL (proargtypes)
  AND prorettype::regtype::text !~ 'internal|handler|trigger|cstring'
  AND p.oid NOT IN (
    SELECT oprcode FROM pg_operator WHERE about = ''
    UNION SELECT unnest(ARRAY[typinput, typoutput, typsend, typmodin, typmodout]) FROM pg_type
    UNION SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn]) FROM pg_aggregate
      WHERE about ~ '^$|aggregate|larger|smaller'
    UNION SELECT amproc FROM pg_amproc
    UNION SELECT unnest(ARRAY[rngcanonical, rngsubdiff]) FROM pg_range
    UNION SELECT castfunc FROM pg_cast JOIN pg_type t ON t.oid = casttarget
      WHERE typname <> proname OR pronargs > 1)
"""
STAND_INS = {
    "anyarray": "int[]",
    "anycompatiblearray": "int[]",
    "anyelement": "int",
    "anycompatible": "int",
    "anynonarray": "int",
    '"any"': "text",
}


def test_each_function_of_postgres_is_there_or_is_not_supported(pg, real_pg):
    real_pg.execute("CREATE EXTENSION IF NOT EXISTS vector")
    functions = real_pg.execute(CALLABLE_FUNCTIONS).fetchall()
    assert len(functions) > 1000
    unknown = []
    for name, declared, defaults, repeated in functions:
        types = [*declared[:-1], repeated] if repeated else declared
        arguments = [f"NULL::{STAND_INS.get(each, each)}" for each in types]
        for count in range(len(types) - defaults, len(types) + 1):
            call = f'"{name}"({", ".join(arguments[:count])})'
            try:
                pg.execute(f"SELECT {call} WHERE false")
            except psycopg.Error as error:
                if error.sqlstate in ("42883", None):
                    unknown.append(call)
    assert not unknown, "\n".join(unknown)
