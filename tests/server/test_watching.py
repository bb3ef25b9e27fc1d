"""/metrics, the slow log, and the list of running statements."""

import json
import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from guarded import ask
from resp import Resp
from serving import slow_query, wait_until


def metrics(server):
    status, text = ask(server, "GET", "/metrics")
    assert status == 200
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in lines}


def test_prometheus_accepts_the_metrics_and_the_manual_names_them(server, db, pg, kv, pytestconfig):
    db.fill("t", 3)
    pg.execute('CREATE TABLE "a""b\\c} 1\nfake 2" (n int)')
    kv("FT.CREATE", b"\xff\xfe", "SCHEMA", "n", "NUMERIC")
    text = ask(server, "GET", "/metrics")[1]
    done = subprocess.run(
        [os.environ["PROMTOOL"], "check", "metrics"],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert "\nfake" not in text and len(re.findall(r"^winnow_table_rows\{", text, re.M)) == 4
    manual = (pytestconfig.rootpath / "docs/monitoring.md").read_text()
    assert set(re.findall(r"\bwinnow_\w+", manual)) <= set(re.findall(r"\w+", text))


def test_the_figures_count_what_happened(server, db, pg, web, kv):
    db.fill("t", 5000)
    db.rows("FLUSH RAMCHUNK t")
    pg.execute("CREATE TABLE p (n int)")
    before = metrics(server)
    db.rows("SELECT uncache('t')")
    for _ in range(3):
        db.rows("SELECT SUM(n) FROM t")
    db.error("SELECT * FROM missing")
    db.rows("DELETE FROM t WHERE id = 1")
    pg.execute("SELECT 1")
    pg.execute("INSERT INTO p VALUES (1)")
    pg.execute("INSERT INTO p VALUES (%s)", [2])
    web.sql("SELECT 1; SELECT 2")
    kv.pipeline([("SET", i, 1) for i in range(7)])
    kv.error("HGET 1 a")
    after = metrics(server)
    grown = lambda name: after[name] - before[name]  # noqa: E731
    counts = {
        (door, kind): grown(
            f'winnow_statement_duration_seconds_count{{protocol="{door}",kind="{kind}"}}'
        )
        for door in ("mysql", "postgres", "http", "valkey")
        for kind in ("read", "write")
    }
    assert {key: count for key, count in counts.items() if count} == {
        ("mysql", "read"): 5,
        ("mysql", "write"): 1,
        ("postgres", "read"): 1,
        ("postgres", "write"): 2,
        ("http", "read"): 2,
        ("valkey", "read"): 1,
        ("valkey", "write"): 7,
    }
    for door in ("mysql", "valkey"):
        assert grown(f'winnow_statement_failures_total{{protocol="{door}",kind="read"}}') == 1
    # A DELETE looks for its rows, and again once it has locked them.
    assert grown("winnow_cache_hits_total") + grown("winnow_cache_misses_total") == 3 + 2
    assert grown("winnow_cache_hits_total") >= 2
    assert after['winnow_table_rows{table="t"}'] == 4999
    assert (
        after['winnow_table_segments{table="t"}']
        == after['winnow_table_deleted_rows{table="t"}']
        == 1
    )
    assert after['winnow_sessions{protocol="valkey"}'] == 1


def test_slow_statements_are_logged(serve, tmp_path):
    server = serve(config="query_log = slow.log\nquery_log_min_msec = 0")
    server.connect().error("SELECT *\n  FROM missing")
    server.pg().execute("SELECT 7; CREATE TABLE p (n int); INSERT INTO p VALUES (1)")
    with Resp(server.valkey_port) as kv:
        kv("HSET item field value")
    server.stop()
    shape = r"\S+Z info: slow: \d+\.\d{3} s, (\w+) connection \d+ of 127\.0\.0\.1:\d+(.*)"
    logged = [
        re.fullmatch(shape, line).groups()
        for line in (tmp_path / "slow.log").read_text().splitlines()
    ]
    assert logged[-5:] == [
        ("mysql", ", failed: SELECT *\\x0a  FROM missing"),
        ("postgres", ": SELECT 7"),
        ("postgres", ": CREATE TABLE p (n int)"),
        ("postgres", ": INSERT INTO p VALUES (1)"),
        ("valkey", ": HSET item"),
    ]
    assert "slow:" not in server.log()


def test_a_postgres_client_is_found_by_its_address_and_told_of_its_end(server, pg):
    victim = server.pg()
    with socket.fromfd(victim.fileno(), socket.AF_INET, socket.SOCK_STREAM) as link:
        address = link.getsockname()
    ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    ended = pg.execute(f"{ending} WHERE client_addr = %s AND client_port = %s", address)
    assert ended.fetchall() == [(True,)]
    with pytest.raises(psycopg.errors.AdminShutdown):
        victim.execute("SELECT 1")


def test_a_statement_of_any_door_is_listed_and_cancelled_from_another_on_threads(
    server, db, pg, kv
):
    def running(protocol):
        listed = json.loads(ask(server, "GET", "/status")[1])["running"]
        return next((one for one in listed if one["protocol"] == protocol), None)

    slow = slow_query(db)
    kv("FT.CREATE i SCHEMA n NUMERIC")
    kv.pipeline([("HSET", i, "n", i) for i in range(20_000)])
    steps = ["APPLY", "sqrt(" * 40 + "@n" + ")" * 40, "AS", "m", "SORTBY", 1, "@m"] * 120
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(
            server.pg().execute, "SELECT count(*) FROM generate_series(1, 100000000000)"
        )
        db.rows(f"KILL QUERY {wait_until(lambda: running('postgres'))['id']}")
        with pytest.raises(psycopg.errors.QueryCanceled):
            endless.result()

        counting = pool.submit(db.error, slow)
        found = wait_until(lambda: running("mysql"))
        assert found["text"] == slow[:1024]
        assert pg.execute("SELECT pg_cancel_backend(%s)", [found["id"]]).fetchone() == (True,)
        assert counting.result()[0] == 1317

        searching = pool.submit(kv.error, "FT.AGGREGATE i * LOAD 1 @n", *steps)
        found = wait_until(lambda: running("valkey"))
        db.rows(f"KILL QUERY {found['id']}")
        assert found["text"] == "FT.AGGREGATE i *" and "cancelled" in searching.result()
    assert kv("HGET 5 n") == "5"
