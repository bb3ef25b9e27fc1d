"""RESP's framing, pipelines, and the commands about connections and the server."""

import socket
import time

import pytest

from resp import Refusal, Resp, encode, pairs
from serving import wait_until


def test_inline_commands_are_read_as_a_person_types_them(kv):
    kv.socket.sendall(
        b'\xef\xbb\xbfPING\r\n\r\n  set  k   "a b\\x41\\n" \nGET k\r\n'
        b"ECHO 'it\\'s \\n'\r\necho \"\"\n"
    )
    assert [kv.read() for _ in range(5)] == ["PONG", "OK", "a bA\n", "it's \\n", ""]


def test_a_request_may_come_a_byte_at_a_time(kv):
    for byte in encode("SET", "k", "a\r\nb") + b"*0\r\n*-1\r\n" + encode("GET", "k"):
        kv.socket.sendall(bytes([byte]))
        time.sleep(0.001)
    assert [kv.read(), kv.read()] == ["OK", "a\r\nb"]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"*x\r\n", "invalid multibulk length"),
        (b"*99999999999\r\n", "the limit is 4194304 arguments"),
        (b"*" + b"1" * 100, "invalid multibulk length"),
        (b"*1\r\n:1\r\n", "expected '$', got ':'"),
        (b"*1\r\n$-5\r\n", "invalid bulk length"),
        (b"*1\r\n$9223372036854775807\r\n", "max_packet_size"),
        (b"*1\r\n$1\r\nab\r\n", "longer than its length"),
        (b'GET "k\r\n', "unbalanced quotes"),
        (b"a" * 65536, "too big inline request"),
        (b"POST / HTTP/1.1\r\nHost: x\r\n\r\nFLUSHALL\r\n", "not HTTP"),
    ],
    ids=range(10),
)
def test_a_protocol_error_closes_only_its_connection(server, kv, sent, cause):
    with Resp(server.valkey_port) as broken:
        broken.socket.sendall(encode("SET", "before", 1) + sent)
        assert broken.read() == "OK"
        refusal = broken.read()
        assert refusal.startswith("ERR Protocol error") and cause in refusal
        assert broken.input.read() == b""
    assert kv("GET before") == "1"


def test_an_announced_length_allocates_nothing(server, kv):
    kv("PING")
    before = server.memory()
    clients = [Resp(server.valkey_port) for _ in range(20)]
    for client in clients:
        client.socket.sendall(b"*4000000\r\n$100000000\r\nabc")
    wait_until(lambda: kv.info("clients")["connected_clients"] == "21")
    assert server.memory() - before < 20 << 20


def test_a_pipeline_shares_its_syncs(kv):
    kv("SET first 1")
    before = int(kv.info("persistence")["log_syncs"])
    writes = [("HSET", f"k{i}", "f", i) for i in range(300)]
    writes += [words for i in range(100) for words in (("MULTI",), ("INCR", "n"), ("EXEC",))]
    replies = kv.pipeline([*writes, ("GET", "n"), ("DBSIZE",)])
    assert replies[:300] == [1] * 300 and replies[-3:] == [[100], "100", 302]
    assert int(kv.info("persistence")["log_syncs"]) - before <= 101


def test_a_stretch_of_writes_is_one_record(kv):
    kv("SET first 1")
    before = int(kv.info("persistence")["log_records"])
    kv.pipeline([("HSET", f"k{i}", "f", i) for i in range(300)])
    assert int(kv.info("persistence")["log_records"]) - before == 1


def test_errors_keep_their_places_in_a_pipeline(kv):
    replies = kv.pipeline(
        [
            ("SET", "a", 1),
            ("NOPE",),
            ("HGET", "a", "f"),
            ("GET",),
            ("SELECT", 1),
            ("GET", "a"),
            ("SELECT", 0),
            ("INCR", "a"),
        ]
    )
    assert [isinstance(reply, Refusal) for reply in replies] == [0, 1, 1, 1, 0, 0, 0, 0]
    assert replies[5:] == [None, "OK", 2]


def test_hello_switches_the_protocol(kv):
    kv("HSET h f v")
    assert kv.error("HELLO 4").startswith("NOPROTO")
    hello = kv("HELLO 3 AUTH default any SETNAME mine")
    assert (hello["proto"], hello["mode"], hello["role"]) == (3, "standalone", "master")
    assert kv("HGETALL h") == {"f": "v"} and kv("CLIENT GETNAME") == "mine"
    assert kv("RESET") == "RESET"
    assert kv("HGETALL h") == ["f", "v"] and kv("CLIENT GETNAME") is None


def test_clients_are_listed_and_killed(server, kv):
    with Resp(server.valkey_port) as other:
        other("CLIENT SETINFO LIB-NAME mine")
        other("SELECT 3")
        number = other("CLIENT ID")
        line = kv("CLIENT LIST ID", number)
        assert "db=3" in line and "lib-name=mine" in line and line.count("\n") == 1
        assert "cannot contain" in other.error("CLIENT SETNAME", "a\nid=1")
        assert kv("CLIENT KILL ID", number) == 1
        assert other.input.read() == b""
    assert kv("QUIT") == "OK" and kv.input.read() == b""


@pytest.mark.parametrize(
    ("line", "family"),
    [
        ("LPUSH k v", "lists"),
        ("sadd k v", "sets"),
        ("ZADD k 1 v", "sorted sets"),
        ("XADD k * a b", "streams"),
        ("SUBSCRIBE c", "pub/sub"),
        ("EVAL x 0", "Lua"),
    ],
)
def test_what_is_out_of_scope_says_so(kv, line, family):
    assert f"winnow does not support {family}" in kv.error(line)


def test_config_shows_real_settings_and_changes_only_those_that_it_can(serve):
    with Resp(serve("--durability=second", "--memory=64M").valkey_port) as kv:
        assert pairs(kv("CONFIG GET append* maxmemory")) == {
            "appendfsync": "everysec",
            "appendonly": "yes",
            "maxmemory": str(64 << 20),
        }
        assert kv("CONFIG SET appendonly yes search.default-timeout-ms 7") == "OK"
        assert "cannot be changed" in kv.error(
            "CONFIG SET search.default-timeout-ms 9 maxmemory-policy allkeys-lru"
        )
        assert kv("CONFIG GET search.default*") == ["search.default-timeout-ms", "7"]
        before = int(kv.info("persistence")["log_syncs"])
        assert kv.pipeline([("SET", "k", 1), ("SAVE",), ("BGSAVE",)]) == [
            "OK",
            "OK",
            "Background saving started",
        ]
        assert int(kv.info("persistence")["log_syncs"]) > before


def test_every_command_is_described_and_survives_odd_arguments(kv):
    commands = kv("COMMAND")
    assert len(commands) == kv("COMMAND COUNT") > 110
    assert kv("COMMAND GETKEYS MSET a 1 b 2") == ["a", "b"]
    kv("HSET h f 1")
    kv("JSON.SET j $ [1]")
    kv("FT.CREATE i SCHEMA f NUMERIC")
    odd = ["", "$", "-1", "9223372036854775807", "-9223372036854775808", b"\xff\x00", "*", "nan"]
    for name, *_ in commands:
        if name in ("quit", "multi", "flushall", "flushdb", "ft.dropindex"):
            continue
        firsts = ("h", "j", "i", "")
        kv.pipeline(
            [
                (name, first, *[word] * count)
                for first in firsts
                for word in odd
                for count in range(5)
            ]
        )
    assert kv("PING") == "PONG"


def test_limits_refuse_quickly_and_write_nothing(serve):
    with Resp(serve(config="max_packet_size = 1M").valkey_port) as kv:
        assert "the limit is 65530" in kv.error("MSET a 1", "k" * 65531, 2)
        assert "maximum allowed size" in kv.error("SETRANGE a 2000000 x")
        assert kv("DBSIZE") == 0
        assert kv("SET", "k" * 65530, "v") == "OK"
        assert kv("KEYS", "*k" * 30 + "*x") == []


def test_a_client_may_send_a_large_pipeline_before_it_reads(kv):
    value = "x" * 5000
    kv.socket.sendall(b"".join(encode("SET", i, value) + encode("GET", i) for i in range(6000)))
    assert [kv.read() for _ in range(12000)] == ["OK", value] * 6000


def test_a_client_that_closes_its_side_gets_every_reply(kv):
    kv.socket.sendall(b"MULTI\r\nINCR n\r\nEXEC\r\n" * 20000)
    kv.socket.shutdown(socket.SHUT_WR)
    assert kv.input.read().endswith(b":20000\r\n")
