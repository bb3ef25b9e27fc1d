"""The keyspace: against a real server, over restarts, and from many connections."""

import contextlib
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resp import Refusal, Resp, encode
from serving import wait_until


@pytest.fixture
def peer(tmp_path_factory):
    path = tmp_path_factory.mktemp("redis") / "socket"
    command = [
        "redis-server",
        "--port",
        "0",
        "--unixsocket",
        path,
        "--save",
        "",
        "--dir",
        path.parent,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(path.exists)
            yield path
        finally:
            process.terminate()


# A capital letter stands for a key, a field, a value, a number, a time or a database.
FORMS = (
    """
    get K|set K V|set K V nx|set K V xx get|set K V keepttl|set K V exat U|set K V ex I xx nx
    set K V pxat 4000000000500 get|set K V ex|getset K V|getdel K|getex K persist|getex K exat T
    setnx K V|mget K K K
    mset K V K V|msetnx K V K V|mset K V K|append K V|strlen K|getrange K I I|setrange K S V|incr K
    decr K|incrby K I|decrby K I|incrbyfloat K R|hset K F V|hset K F V F V F V|hset K F V F
    hmset K F V|hsetnx K F V|hget K F|hmget K F F|hgetall K|hdel K F F|hexists K F|hlen K|hkeys K
    hvals K|hstrlen K F|hincrby K F I|hincrbyfloat K F R|hscan K 0 match G count 99|del K K|unlink K
    exists K K|type K|expireat K T|expireat K T nx|expireat K T gt|expireat K T xx lt|expire K -1
    expireat K T nx gt|pexpireat K P|expiretime K|pexpiretime K|persist K|rename K K|renamenx K K
    copy K K|copy K K db D replace|move K D|keys G|dbsize|select D|multi|exec|exec|discard|watch K
    unwatch|echo V|ping|nope S|get|hrandfield K 99|setex K -3 V|touch K
""".strip()
    .replace("\n    ", "|")
    .split("|")
)
RARE = ["flushdb", "swapdb D D", "flushall"]
CHOICES = {
    "K": ["a", "b", "c", "d:1", "", b"\xff\x00", "a[b]"],
    "F": ["f", "g", "", "long" * 40],
    "V": [
        "",
        "1",
        "-7",
        "2.5",
        "007",
        " 1",
        "9223372036854775807",
        "text",
        "x" * 1500,
        b"\x00\r\n",
    ],
    "I": [0, 1, -1, 3, -4, 2**63 - 1, -(2**63), "1.0", "+1", ""],
    "S": [0, 2, 1200, -1, "x"],
    "R": [0.5, -1.25, "1e3", "x", "1 ", 3],
    "T": [1, 4_000_000_000, 5_000_000_000, 0, 2**62, "x"],
    "U": [4_000_000_000, 0, 2**62, "x"],
    "P": [4_000_000_000_500, 4_000_000_000_499, 5],
    "D": [0, 0, 1, 16],
    "G": ["*", "?", "[a-c]", "[^a]*", "*:?", "a\\[*", "l*g", "[b-a]"],
}


def comparable(words, reply):
    """Without the order that neither server promises."""
    if isinstance(reply, Refusal) or reply in (None, "QUEUED"):
        return type(reply), reply
    if words[0] == "hscan":
        return comparable(["hgetall"], reply[1])
    if words[0] == "hgetall" and isinstance(reply, list):
        return sorted(zip(reply[::2], reply[1::2], strict=True))
    return (
        sorted(reply)
        if words[0] in ("keys", "hkeys", "hvals", "hrandfield")
        else (type(reply), reply)
    )


@pytest.mark.parametrize("seed", range(6))
def test_replies_are_those_of_a_real_server(serve, peer, seed):
    draw = random.Random(seed)
    port = serve("--durability=second").valkey_port
    links = [(Resp(port), Resp(peer), []) for _ in range(2)]
    for ours, theirs, _ in links:
        ours("HELLO", 2 + seed % 2)
        theirs("HELLO", 2 + seed % 2)
    for _ in range(1200):
        ours, theirs, queued = draw.choice(links)
        forms = [
            draw.choice(RARE if draw.random() < 0.003 else FORMS)
            for _ in range(draw.choice([1, 1, 8]))
        ]
        commands = [
            [draw.choice(CHOICES.get(word, [word])) for word in form.split()] for form in forms
        ]
        for words, got, wanted in zip(
            commands, ours.pipeline(commands), theirs.pipeline(commands), strict=True
        ):
            if words[0] == "exec" and isinstance(wanted, list) and isinstance(got, list):
                assert len(got) == len(wanted) == len(queued)
                for each, one, other in zip(queued, got, wanted, strict=True):
                    assert comparable(each, one) == comparable(each, other), each
            else:
                assert comparable(words, got) == comparable(words, wanted), words
            if wanted == "QUEUED":
                queued.append(words)
            elif words[0] in ("exec", "discard"):
                queued.clear()


def test_keys_expire_for_every_reader(server, kv):
    kv("FT.CREATE i SCHEMA t TAG")
    kv.pipeline(
        [
            ("HSET", "a", "t", "x"),
            ("HSET", "b", "t", "x"),
            ("EXPIRE", "b", 900),
            ("SET", "s", 1, "PX", 900_000),
        ]
    )
    assert 890 < kv("TTL b") <= 900 and 890_000 < kv("PTTL s") <= 900_000
    assert kv.info("keyspace")["db0"] == "keys=3,expires=2"
    kv("WATCH b")
    with Resp(server.valkey_port) as other:
        other("PEXPIRE b 1")
    time.sleep(0.005)
    assert (kv("EXISTS b"), kv("DBSIZE"), kv.keys("i", "*"), sorted(kv("KEYS *"))) == (
        0,
        2,
        ["a"],
        ["a", "s"],
    )
    assert server.connect().rows("SELECT __key FROM i") == [("a",)]
    assert kv.pipeline([("MULTI",), ("PING",), ("EXEC",)])[2] is None
    assert kv("HSET b u y") == 1 and kv("TTL b") == -1 and kv.keys("i", "@t:{x}") == ["a"]


def test_a_scan_meets_every_lasting_key_once(kv):
    kv.pipeline([("SET", f"s{i}", i) if i % 2 else ("HSET", f"h{i}", "f", i) for i in range(3000)])
    seen, cursor, steps = [], "0", 0
    while cursor != "0" or not steps:
        cursor, names = kv("SCAN", cursor, "MATCH", "[hs]*", "TYPE", "hash")
        seen += names
        steps += 1
        kv.pipeline(
            [("HSET", f"new{steps}-{i}", "f", 1) for i in range(9)]
            + [("HSET", f"h{2 * steps}", "g", 1)]
        )
    assert steps > 20 and sorted(seen) == sorted(f"h{i}" for i in range(0, 3000, 2))
    assert kv("EXISTS", kv("RANDOMKEY")) == 1


def test_keys_and_indexes_survive_a_kill(serve):
    server = serve()
    with Resp(server.valkey_port) as kv:
        kv("FT.CREATE i PREFIX 1 d: SCHEMA t TAG w TEXT")
        kv.pipeline([("HSET", f"d:{i}", "t", i % 3, "w", f"word{i} " * 300) for i in range(50)])
        kv.pipeline(
            [
                ("RENAME", "d:0", "e:0"),
                ("EXPIRE", "d:1", 900),
                ("SELECT", 5),
                ("JSON.SET", "j", "$", "[1]"),
            ]
        )
    server.kill()
    with Resp(serve().valkey_port) as kv:
        assert kv("HGET e:0 w") == "word0 " * 300 and kv("TTL d:1") > 800
        assert len(kv.keys("i", "@t:{0}")) == 16 and kv.keys("i", "word7") == ["d:7"]
        assert kv.pipeline([("SELECT", 5), ("JSON.GET", "j")]) == ["OK", "[1]"]


def test_a_damaged_value_is_an_error_that_names_its_file(serve, winnow):
    server = serve()
    with Resp(server.valkey_port) as kv:
        kv.pipeline([("SET", "k", "sieve" * 400), ("SET", "other", "flail" * 400)])
        (log,) = (winnow.folder / "db").glob("*.wal")
        with open(log, "r+b") as file:
            file.seek(file.read().index(b"sieve") + 7)
            file.write(b"?")
        damaged, sound = kv.pipeline([("GET", "k"), ("GET", "other")])
        assert f"{log.name} is damaged" in damaged and sound == "flail" * 400
        assert kv("SET k new") == "OK" and kv("GET k") == "new"


def test_threads_lose_no_update(serve):
    port = serve("--durability=second").valkey_port

    def work(number):
        with Resp(port) as kv:
            for _ in range(60):
                kv.pipeline([("INCR", "hits"), ("HINCRBY", "h", number, 1)])
                done = None
                while done is None:
                    _, value = kv.pipeline([("WATCH", "cas"), ("GET", "cas")])
                    done = kv.pipeline(
                        [("MULTI",), ("SET", "cas", int(value or 0) + 1), ("EXEC",)]
                    )[2]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    with Resp(port) as kv:
        assert kv("MGET hits cas") == ["360", "360"] and kv("HVALS h") == ["60"] * 6


def test_threads_that_search_see_all_of_an_exec_or_none(server, kv):
    kv("FT.CREATE i SCHEMA n NUMERIC w TEXT")
    kv.pipeline([("HSET", f"k{i}", "n", 0, "w", "zero") for i in range(4)])

    def write():
        with Resp(server.valkey_port) as writer:
            for n in range(1, 200):
                writer.pipeline(
                    [
                        ("MULTI",),
                        *[("HSET", f"k{i}", "n", n, "w", f"w{n}") for i in range(4)],
                        ("EXEC",),
                    ]
                )
                assert len(writer.keys("i", f"w{n} @n:[{n} {n}]")) == 4

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            total, *found = kv("FT.SEARCH i *")
            assert total == 4 and all(fields == found[1] for fields in found[1::2])
        writing.result()


def test_writes_that_the_throttle_puts_off_all_arrive(serve):
    server = serve("--durability", "second", config="memory_limit = 16M")
    db, rounds, rng = server.connect(), 0, random.Random(1)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Resp(server.valkey_port)) for _ in range(8)]
        clients[0]("FT.CREATE notes SCHEMA body TEXT")

        def is_throttled_often():
            nonlocal rounds
            for n, client in enumerate(clients):
                body = rng.randbytes(8000).hex(" ", 4)
                writes = (encode("HSET", f"{rounds}:{n}:{i}", "body", body) for i in range(50))
                client.socket.sendall(b"".join(writes))
            assert {client.read() for client in clients for _ in range(50)} == {1}
            rounds += 1
            return int(dict(db.rows("SHOW STATUS"))["throttled_commits"]) >= 5

        wait_until(is_throttled_often)
        assert clients[0]("DBSIZE") == rounds * 8 * 50
