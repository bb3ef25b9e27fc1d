"""PostgreSQL's protocol, message by message."""

import contextlib
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from raw_postgres import (
    FLUSH,
    SYNC,
    RawPostgres,
    bind,
    counted,
    describe,
    execute,
    message,
    packet,
    parse,
    query,
    run,
    startup,
    strings,
)

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b"
ENDLESS += " WHERE a + b < 0"


@pytest.fixture
def raw(any_pg):
    any_pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with RawPostgres(any_pg) as client:
        yield client


def ids(pg):
    return [id for (id,) in pg.execute("SELECT id FROM t ORDER BY id")]


def test_encryption_is_declined_and_the_start_goes_on(pg):
    with RawPostgres(pg, log_in=False) as raw:
        for request in 5680, 5679:
            raw.send(packet(1234, request))
            assert raw.input.read(1) == b"N"
        greeting = raw.ask(startup({"user": "anyone"}))
        assert greeting.kinds.replace("S", "") == "RKZ"
        wanted = {
            "client_encoding": "UTF8",
            "DateStyle": "ISO, MDY",
            "integer_datetimes": "on",
            "standard_conforming_strings": "on",
            "TimeZone": "UTC",
        }
        assert wanted.items() <= greeting.settings.items()
        assert raw.ask(query("SELECT current_database()")).has_rows([b"anyone"])
    assert pg.info.server_version == 170000


def test_a_newer_protocol_is_negotiated_down(pg):
    with RawPostgres(pg, log_in=False) as raw:
        greeting = raw.ask(startup({"user": "u", "_pq_.new": "1"}, minor=2))
        assert greeting[0] == ("v", struct.pack(">HHi", 3, 0, 1) + strings("_pq_.new"))
        assert greeting[-1] == ("Z", b"I")


def test_options_are_what_reset_goes_back_to(server):
    pg = server.pg(options=r"-c hnsw.ef_search=77 --application-name=a\ b -csearch_path=s")
    pg.execute("SET hnsw.ef_search = 5; RESET ALL")
    names = "hnsw.ef_search", "application_name", "search_path"
    assert [pg.execute(f"SHOW {name}").fetchone()[0] for name in names] == ["77", "a b", "s"]


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "08P01"),
        (struct.pack(">i", 4), "08P01"),
        (packet(2, 0), "0A000"),
        (packet(3, 0, b"user\0u"), "08P01"),
        (startup({"database": "d"}), "28000"),
        (startup({"user": b"\xff"}), "22021"),
        (startup({"user": "u", "replication": "database"}), "0A000"),
        (startup({"user": "u", "options": "-c x"}), "42601"),
        (startup({"user": "u", "no_such_setting": "1"}), "42704"),
    ],
)
def test_a_bad_start_is_fatal(pg, sent, state):
    with RawPostgres(pg, log_in=False) as raw:
        fields = raw.ask(sent, until="E").fields()
        assert (fields["S"], fields["C"]) == ("FATAL", state)
        assert raw.has_ended()


def test_a_client_past_the_limit_is_told(serve):
    server = serve(config="max_connections = 1")
    server.pg()
    with pytest.raises(psycopg.OperationalError, match="connections"):
        server.pg(sslmode="disable")


def test_the_statements_of_a_query_are_one_transaction(raw, any_pg):
    assert raw.ask(query(" ; -- nothing")).kinds == "IZ"
    replies = raw.ask(
        query("INSERT INTO t VALUES (1); SELECT id, NULL FROM t; SELECT 1 WHERE false")
    )
    assert replies.kinds == "CTDCTCZ" and replies.has_rows([b"1", None])
    assert replies.bodies("C") == [b"INSERT 0 1\0", b"SELECT 1\0", b"SELECT 0\0"]
    replies = raw.ask(query("INSERT INTO t VALUES (2); INSERT INTO t VALUES (1); SELECT 1"))
    assert replies.kinds == "CEZ"
    assert raw.ask(query("INSERT INTO t VALUES (3); SELEC")).kinds == "EZ"
    assert ids(any_pg) == [1]


def test_ready_tells_the_state_of_the_transaction(raw):
    statements = "BEGIN", "SELECT 1 / 0", "SELECT 1", "COMMIT"
    replies = [raw.ask(query(statement)) for statement in statements]
    assert [reply[-1][1] for reply in replies] == [b"T", b"E", b"E", b"I"]
    assert replies[2].state == "25P02" and replies[3][0] == ("C", b"ROLLBACK\0")


def test_errors_have_their_fields(raw):
    raw.ask(query("INSERT INTO t VALUES (1)"))
    wanted = {"S": "ERROR", "V": "ERROR", "C": "23505", "s": "public", "t": "t", "n": "t_pkey"}
    wanted["D"] = "Key (id)=(1) already exists."
    assert wanted.items() <= raw.ask(query("INSERT INTO t VALUES (1)")).fields().items()
    assert raw.ask(query("INSERT INTO t VALUES (NULL)")).fields()["c"] == "id"
    assert raw.ask(query("SELECT '小麦'; SELECT nope")).fields()["P"] == "21"
    assert raw.ask(parse("SELECT 'é' FROM FROM"), SYNC).fields()["P"] == "17"
    assert raw.ask(query(b"SELECT '\xe9'")).state == "22021"


def test_notices_and_changed_settings_are_sent(raw):
    replies = raw.ask(query("DROP TABLE IF EXISTS nope"))
    assert replies.kinds == "NCZ" and replies.fields("N")["S"] == "NOTICE"
    assert raw.ask(query("COMMIT")).fields("N")["S"] == "WARNING"
    assert raw.ask(query("BEGIN; SET application_name = a")).settings == {"application_name": "a"}
    assert raw.ask(query("ROLLBACK")).settings == {"application_name": ""}


def test_a_statement_is_described_after_a_flush(raw):
    text = "SELECT $2::text AS s FROM t WHERE id = $1"
    replies = raw.ask(parse(text, "s"), describe("S", "s"), FLUSH, until="T")
    column = strings("s") + struct.pack(">IHIhiH", 0, 0, 25, -1, -1, 0)
    assert replies == [("1", b""), ("t", counted("I", [23, 25])), ("T", b"\0\1" + column)]
    assert raw.ask(parse("DELETE FROM t"), describe("S"), SYNC).kinds == "1tnZ"
    assert raw.ask(parse(""), bind(), describe("P"), execute(), SYNC).kinds == "12nIZ"


def test_each_value_has_its_own_format(raw):
    raw.ask(parse("SELECT $1::int, $2::int, $3::int"), SYNC)
    seven = struct.pack(">i", 7)
    bound = bind(seven, b"7", None, formats=[1, 0, 1], results=[0, 1, 1])
    assert raw.ask(bound, execute(), SYNC).has_rows([b"7", seven, None])
    bound = bind(seven, seven, seven, formats=[1], results=[1])
    assert raw.ask(bound, execute(), SYNC).has_rows([seven] * 3)


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        (bind(name="s"), "08P01"),
        (bind(b"1", name="s", formats=[0, 0]), "08P01"),
        (bind(b"1", name="s", results=[0, 0]), "08P01"),
        (bind(b"1", name="s", formats=[2]), "22023"),
        (bind(b"one", name="s"), "22P02"),
        (bind(b"\xff", name="s"), "22021"),
        (bind(b"12345", name="s", formats=[1]), "22P03"),
        (bind(name="nope"), "26000"),
        (execute("nope"), "34000"),
        (parse("SELECT 1", "s"), "42P05"),
        (parse("SELECT 1; SELECT 2"), "42601"),
        (describe("X"), "08P01"),
        (message("B", b"\0s\0\0\0\0\1\x7f\xff\xff\xff"), "08P01"),
        (message("P", b"no end"), "08P01"),
        (message("E", b"\0\0\0\0\0more"), "08P01"),
    ],
)
def test_a_bad_message_is_an_error_and_the_connection_goes_on(raw, sent, state):
    raw.ask(parse("SELECT $1::int", "s"), SYNC)
    replies = raw.ask(sent, run("SELECT 1"), SYNC)
    assert (replies.kinds, replies.state) == ("EZ", state)
    assert raw.ask(bind(b"5", name="s"), execute(), SYNC).has_rows([b"5"])


def test_a_pipeline_skips_to_its_sync_after_an_error(raw, any_pg):
    first, second, third = (run(f"INSERT INTO t VALUES ({id})") for id in (1, 2, 3))
    raw.send(first, SYNC, second, first, third, query("SELECT 1"), SYNC, third, SYNC)
    assert [raw.ask().kinds for _ in range(3)] == ["12CZ", "12C12EZ", "12CZ"]
    assert ids(any_pg) == [1, 3]


def test_a_long_pipeline_is_answered_in_order(raw):
    numbers = [str(n).encode() for n in range(5000)]
    requests = b"".join(bind(number) + execute() for number in numbers)
    with ThreadPoolExecutor() as pool:
        pool.submit(raw.send, parse("SELECT $1::int"), requests, SYNC)
        assert raw.ask().has_rows(*([number] for number in numbers))


def test_messages_may_come_a_byte_at_a_time(raw):
    for byte in run("SELECT 1") + SYNC:
        raw.send(bytes([byte]))
    assert raw.ask().kinds == "12DCZ"


def test_portals_are_suspended_and_end_with_their_transaction(raw):
    raw.ask(query("BEGIN"))
    raw.ask(parse("SELECT generate_series(1, 5)"), bind(portal="a"), bind(portal="b"), SYNC)
    replies = raw.ask(execute("a", 2), execute("b", 1), execute("a", 2), SYNC)
    assert replies.kinds == "DDsDsDDsZ"
    assert replies.has_rows([b"1"], [b"2"], [b"1"], [b"3"], [b"4"])
    assert raw.ask(execute("a", 2), message("C", b"Pa\0"), SYNC).kinds == "DC3Z"
    raw.ask(query("COMMIT"))
    assert raw.ask(execute("b"), SYNC).state == "34000"


@pytest.mark.parametrize("sent", [message("?"), b"Q\0\0\0\3", b"Q\xff\xff\xff\xff"])
def test_broken_framing_is_fatal(pg, sent):
    with RawPostgres(pg) as raw:
        fields = raw.ask(sent, until="E").fields()
        assert (fields["S"], fields["C"]) == ("FATAL", "08P01")
        assert raw.has_ended()


def test_a_message_over_the_limit_is_dropped(serve):
    with RawPostgres(serve(config="max_packet_size = 1M").pg()) as raw:
        long = f"SELECT '{'x' * 3_000_000}'"
        assert raw.ask(query(long)).state == "54000"
        assert raw.ask(run(long), SYNC).state == "54000"
        assert raw.ask(message("F", bytes(10))).state == "0A000"
        assert raw.ask(query("SELECT 1")).has_rows([b"1"])


def test_an_announced_length_takes_no_memory(server, pg):
    clients = [RawPostgres(pg) for _ in range(20)]
    before = server.memory()
    for raw in clients:
        raw.ask(query("SELECT 1"), b"Q" + struct.pack(">i", 100 << 20) + b"SELECT")
    assert server.memory() - before < 50 << 20


def test_a_client_that_does_not_read_holds_back_its_rows(server, pg):
    with RawPostgres(pg) as raw:
        before = server.memory()
        raw.ask(query("SELECT generate_series(1, 1000000000)"), until="D")
        for _ in range(200):
            pg.execute("SELECT 1")
        assert server.memory() - before < 100 << 20


def test_only_the_secret_cancels(server, pg):
    def cancel(key):
        with RawPostgres(pg, log_in=False) as other:
            other.send(packet(1234, 5678, key))
            assert other.has_ended()

    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with RawPostgres(pg) as raw, ThreadPoolExecutor() as pool:
        (key,) = raw.greeting.bodies("K")
        with pg.transaction(force_rollback=True):
            pg.execute("INSERT INTO t VALUES (1)")
            raw.ask(run("INSERT INTO t VALUES (1)"), SYNC, until="2")  # It waits for the lock.
            cancel(key[:-1] + bytes([key[-1] ^ 1]))
        assert raw.ask().kinds == "CZ"

        raw.ask(run(ENDLESS), SYNC, until="2")
        replies = pool.submit(raw.ask)
        cancel(key)
        assert replies.result().state == "57014"
        cancel(key)  # There is nothing to cancel now.
        assert raw.ask(query("SELECT 1")).has_rows([b"1"])


@pytest.mark.parametrize(
    "last", [FLUSH, run(ENDLESS), run("COPY t FROM STDIN")], ids=["idle", "running", "copying"]
)
def test_a_vanished_client_rolls_back(pg, last):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with RawPostgres(pg) as raw:
        raw.ask(run("INSERT INTO t VALUES (1), (2)"), last, until="C")
    pg.execute("INSERT INTO t VALUES (1)")
    assert ids(pg) == [1]


def test_the_server_stops_while_statements_run_and_wait(server, pg):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    pg.execute("BEGIN; INSERT INTO t VALUES (1)")
    with RawPostgres(pg) as running, RawPostgres(pg) as waiting:
        running.ask(run(ENDLESS), until="2")
        waiting.ask(run("INSERT INTO t VALUES (1)"), until="2")
        server.stop()
        assert running.ask().kinds in ("", "E")


def test_damaged_messages_harm_nobody_else(server, pg):
    pg.execute("CREATE TABLE t (id int, v vector(2))")
    script = parse("INSERT INTO t VALUES ($1, $2) RETURNING *", "s", [23]) + describe("S", "s")
    script += bind(bytes(4), b"\0\2" + bytes(10), name="s", formats=[1], results=[1, 0])
    script += execute(rows=1) + SYNC + query("COPY t FROM STDIN (FORMAT csv)")
    script += message("d", b'1,"[1,2]"\n') + message("c")
    chance = random.Random(1)
    for _ in range(300):
        damaged = bytearray(script)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 65, 127, 255])
        with RawPostgres(pg) as raw:
            raw.send(damaged)
            raw.socket.shutdown(socket.SHUT_WR)
            with contextlib.suppress(ConnectionResetError):
                raw.input.read()
    assert pg.execute("SELECT 1").fetchall() == [(1,)]


def test_many_threads_share_a_table(server, pg):
    def work(first):
        own = server.pg()
        for id in range(first, 200, 4):
            own.execute("INSERT INTO t VALUES (%s)", [id])
            assert own.execute("SELECT id FROM t WHERE id = %s", [id]).fetchall() == [(id,)]
        own.cancel_safe()

    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(4)))
    assert ids(pg) == list(range(200))
