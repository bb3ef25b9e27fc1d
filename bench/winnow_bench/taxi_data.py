"""Synthetic trips with the NYC taxi benchmark's columns, made by DuckDB from hashes of the ids.

Most start in Manhattan and end nearby. Places, distances, times, fares, tips and the day's weather
depend on each other. Ids rise with the day, and within a day trips are in no order.
"""

from collections.abc import Iterable, Iterator

import duckdb

from . import mysql

_ENDS = ("pickup", "dropoff")
_TEXT = "string attribute indexed"
_DUCKDB_TYPES = {"timestamp": "UINTEGER", "int": "UINTEGER", "float": "FLOAT"}
_STATEMENT_ROWS = 1000
_FETCHED_ROWS = 100_000
_DUCKDB_MEMORY = "6GB"  # Several times the whole table.

_MANHATTAN = [
    "Midtown-Midtown South",
    "Hudson Yards-Chelsea-Flatiron-Union Square",
    "Turtle Bay-East Midtown",
    "Upper East Side-Carnegie Hill",
    "West Village",
    "Murray Hill-Kips Bay",
    "Upper West Side",
    "Lincoln Square",
    "SoHo-TriBeCa-Civic Center-Little Italy",
    "Clinton",
    "Lenox Hill-Roosevelt Island",
    "East Village",
    "Gramercy",
    "Yorkville",
    "Battery Park City-Lower Manhattan",
    "Chinatown",
    "Morningside Heights",
    "Lower East Side",
    "East Harlem South",
    "Central Harlem South",
    "East Harlem North",
    "Hamilton Heights",
    "Manhattanville",
    "Washington Heights South",
    "Washington Heights North",
    "Marble Hill-Inwood",
]
_NAMES = (
    "Astoria Bedford Corona Crown Elmhurst Flatbush Fordham Jackson Jamaica Kew Midwood Morris "
    "Ozone Pelham Prospect Rego Richmond Sunset Windsor"
)
_KINDS = "Park Heights Hill Gardens Village Beach North South Terrace"
_NEIGHBOURHOODS = _MANHATTAN + [
    f"{name} {kind}" for kind in _KINDS.split() for name in _NAMES.split()
]

# A tract is 1 to 2166, eleven to a neighbourhood, or 0 where the place is not known.
_MACROS = f"""
CREATE MACRO u(seed, draw) AS (hash(seed * 64 + draw) >> 11) / 9007199254740992;
CREATE MACRO bell(seed, draw) AS 2 * (u(seed, draw) + u(seed, draw + 1) + u(seed, draw + 2)) - 3;
CREATE MACRO tract(kind, at_) AS CASE
    WHEN kind < 0.015 THEN 0
    WHEN kind < 0.055 THEN if(at_ < 0.5, 1200, 1500)
    WHEN kind < 0.130 THEN 287 + floor(pow(at_, 3) * 1880)
    ELSE 1 + floor(pow(at_, 2) * 286) END::INT;
CREATE MACRO area(t) AS (t - 1) // 11;
CREATE MACRO borough(t) AS CASE
    WHEN t = 0 THEN 0 WHEN t < 287 THEN 1 WHEN t < 1046 THEN 3 WHEN t < 1717 THEN 4
    WHEN t < 2058 THEN 2 ELSE 5 END;
CREATE MACRO east(t) AS
    (u(area(t), 60) - 0.3) * if(t < 287, 0.05, 0.25) + u(t, 61) * 0.01 - 73.99;
CREATE MACRO north(t) AS
    (u(area(t), 62) - 0.5) * if(t < 287, 0.09, 0.25) + u(t, 63) * 0.01 + 40.75;
CREATE MACRO label(t) AS hash(t) % 1200 + 1;
CREATE MACRO known(t, text) AS if(t = 0, '0', text);
CREATE MACRO neighbourhood(t) AS {_NEIGHBOURHOODS}[area(t) + 1];
"""

_TRIPS = """
WITH starts AS (
    SELECT i, 14245 + i * 2557 // {rows} AS day, tract(u(i, 0), u(i, 1)) AS pickup_tract,
        u(i, 2) < 0.48 AS is_cmt, u(i, 3) < 0.3 + 0.35 * i / {rows} AS is_card,
        floor(86400 * pow(u(i, 4), 0.7)) AS second
    FROM range({rows}) AS ids(i)
), ends AS (
    SELECT *, if(pickup_tract > 0 AND u(i, 5) < 0.45,
        least(2166, greatest(1, pickup_tract + round(8 * bell(i, 6))))::INT,
        tract(u(i, 9), u(i, 10))) AS dropoff_tract,
        pickup_tract IN (1200, 1500) OR dropoff_tract IN (1200, 1500) AS is_airport,
        pickup_tract > 286 AND day > 15900 AND NOT is_airport AND u(i, 11) < 0.8 AS is_green,
        cos((day - 14260) / 58.13) AS winter
    FROM starts
)
SELECT *,
    round(exp(0.4 * bell(i, 12)) * (0.5 + if(is_airport, 8, 0) + 30 * (
        abs(east(pickup_tract) - east(dropoff_tract))
        + abs(north(pickup_tract) - north(dropoff_tract)))), if(is_cmt, 1, 2)) AS miles,
    round(120 + pow(miles, 0.8) * 300 * exp(0.3 * bell(i, 15))) AS seconds,
    is_airport AND u(i, 18) < 0.3 AS is_flat,
    if(is_flat, 52, round(2 * (2.5 + 2 * miles + seconds / 300)) / 2) AS fare,
    CASE WHEN second > 72000 OR second < 21600 THEN 0.5 WHEN second > 57600 AND day % 7 < 5 THEN 1
        ELSE 0 END AS night,
    if(u(i, 19) < if(is_airport, 0.5, 0.01), 4.15 + (day - 14245) // 640 * 0.46, 0) AS toll,
    CASE WHEN NOT is_card THEN 0 WHEN u(i, 20) < 0.4 THEN ceil(fare * 0.15)
        WHEN u(i, 20) > 0.9 THEN round(fare * 0.3 * u(i, 21), 2)
        ELSE round((fare + night) * if(u(i, 21) < 0.8, 0.2, 0.25), 2) END AS tip,
    if(u(i, 22) < 0.005, 0, 0.5) AS tax,
    if(day >= 16436, 0.3, 0) AS surcharge,
    if(u(day, 40) < 0.34, round(0.01 - 0.4 * ln(1 - u(day, 41)), 2), 0) AS wet,
    round(63 - 23 * winter + 7 * bell(day, 42)) AS warmest
FROM ends
"""


def _of_end(end: str) -> dict[str, tuple[str, str]]:
    t, draw = f"{end}_tract", 24 if end == "pickup" else 26
    tract_code = f"lpad(label({t})::TEXT, 4, '0') || '00'"
    boroughs = "['Manhattan', 'Bronx', 'Brooklyn', 'Queens', 'Staten Island']"
    area_code = f"['MN', 'BX', 'BK', 'QN', 'SI'][borough({t})] || (10 + area({t}) % 90)"
    columns = {
        "datetime": ("timestamp", "86400 * day + second" + ("" if draw == 24 else " + seconds")),
        "longitude": ("float", f"if({t} = 0, 0, round(east({t}) + 0.004 * u(i, {draw}), 6))"),
        "latitude": ("float", f"if({t} = 0, 0, round(north({t}) + 0.004 * u(i, {draw + 1}), 6))"),
        "nyct2010_gid": ("int", f"if({t} = 0, 0, 1 + {t} * 1009 % 2166)"),
        "borocode": ("int", f"borough({t})"),
        "ctlabel": ("string", f"known({t}, label({t})::TEXT)"),
        "boroname": ("string", f"known({t}, {boroughs}[borough({t})])"),
        "ct2010": ("string", f"known({t}, {tract_code})"),
        "boroct2010": ("string", f"known({t}, borough({t}) || {tract_code})"),
        "cdeligibil": ("string", f"known({t}, if(u({t}, 59) < {t} / 1000, 'E', 'I'))"),
        "ntacode": ("string", f"known({t}, {area_code})"),
        "ntaname": (_TEXT, f"known({t}, neighbourhood({t}))"),
        "puma": ("string", f"known({t}, (3701 + area({t}) * 55 // 197)::TEXT)"),
    }
    return {end: ("string", "''")} | {f"{end}_{name}": one for name, one in columns.items()}


# For each but the id: its type in winnow, and its value in DuckDB's SQL.
COLUMNS = {
    "vendor_id": ("string", "if(is_cmt, 'CMT', if(u(i, 28) < 0.02, 'DDS', 'VTS'))"),
    "store_and_fwd_flag": ("string", "if(is_cmt, if(u(i, 29) < 0.02, 'Y', 'N'), '')"),
    "rate_code_id": ("int", "if(is_flat, 2, if(u(i, 30) < 0.006, 3 + i % 4, 1))"),
    "passenger_count": (
        "int",
        "CASE WHEN u(i, 31) < 0.002 THEN 0 WHEN u(i, 31) < 0.7 THEN 1 WHEN u(i, 31) < 0.85 THEN 2 "
        "WHEN u(i, 31) > 0.99998 THEN 7 + i % 3 ELSE 3 + floor(u(i, 32) * if(is_cmt, 2, 4)) END",
    ),
    "trip_distance": ("float", "miles"),
    "fare_amount": ("float", "fare"),
    "extra": ("float", "night"),
    "mta_tax": ("float", "tax"),
    "tip_amount": ("float", "tip"),
    "tolls_amount": ("float", "toll"),
    "ehail_fee": ("float", "0"),
    "improvement_surcharge": ("float", "surcharge"),
    "total_amount": ("float", "round(fare + night + tax + tip + toll + surcharge, 2)"),
    "payment_type": ("string", "if(is_card, 'CRE', if(u(i, 33) < 0.005, 'NOC', 'CSH'))"),
    "trip_type": ("int", "if(is_green, if(u(i, 34) < 0.02, 2, 1), 0)"),
    "cab_type": ("string", "if(is_green, 'green', 'yellow')"),
    "rain": ("float", "wet"),
    "snow_depth": ("float", "if(winter > 0.7 AND u(day // 6, 45) < 0.3, 1 + day % 9, 0)"),
    "snowfall": ("float", "if(warmest < 38, round(10 * wet, 1), 0)"),
    "max_temp": ("int", "warmest"),
    "min_temp": ("int", "greatest(0, warmest - 8 - floor(12 * u(day, 46)))"),
    "wind": ("float", "round(5.5 + winter + 1.5 * bell(day, 47), 1)"),
} | {name: column for end in _ENDS for name, column in _of_end(end).items()}
# Both engines get them in the order that winnow puts them in.
COLUMNS = dict(sorted(COLUMNS.items(), key=lambda column: column[1][0] != _TEXT))


def generate(
    duck: duckdb.DuckDBPyConnection, table: str, rows: int, names: Iterable[str] = COLUMNS
) -> None:
    """Makes `table` in DuckDB, over seven years however many the rows are."""
    # By default it would take most of the machine's memory, beside the server's.
    duck.execute(f"SET memory_limit = '{_DUCKDB_MEMORY}'; SET enable_progress_bar = false")
    duck.execute(_MACROS.replace("CREATE", "CREATE OR REPLACE TEMP"))
    values = ", ".join(
        f"({COLUMNS[name][1]})::{_DUCKDB_TYPES.get(COLUMNS[name][0], 'TEXT')} AS {name}"
        for name in names
    )
    trips = _TRIPS.format(rows=rows)
    duck.execute(f"CREATE TABLE {table} AS SELECT i + 1 AS id, {values} FROM ({trips})")
    duck.execute("CHECKPOINT")


def create_table(table: str, engine: str, names: Iterable[str] = COLUMNS) -> str:
    columns = ", ".join(f"{name} {COLUMNS[name][0]}" for name in names)
    return f"CREATE TABLE {table} ({columns}) engine='{engine}'"


def inserts(
    duck: duckdb.DuckDBPyConnection,
    source: str,
    table: str,
    rows: int,
    names: Iterable[str] = COLUMNS,
) -> Iterator[bytes]:
    """Requests that copy the first rows of DuckDB's `source` to winnow's `table`."""
    literals = "id, " + ", ".join(
        name if COLUMNS[name][0] in _DUCKDB_TYPES else f"'''' || {name} || ''''" for name in names
    )
    for first in range(1, rows + 1, _FETCHED_ROWS):
        last = min(first + _FETCHED_ROWS - 1, rows)
        some = f"FROM {source} WHERE id BETWEEN {first} AND {last}"
        texts = duck.execute(f"SELECT concat_ws(',', {literals}) {some}").fetchall()
        for start in range(0, len(texts), _STATEMENT_ROWS):
            values = "),(".join(text for (text,) in texts[start : start + _STATEMENT_ROWS])
            yield mysql.query(f"INSERT INTO {table} VALUES ({values})")
