"""`winnow load`, briefly and at low rates."""

import json
import signal
import socket
import subprocess

import numpy as np

from guarded import add_user, password_of
from serving import wait_until

SMALL = ["--keys=300", "--connections=8"]


def test_a_run_writes_whole_products_to_every_index_and_leaves_nothing_else(winnow, server, kv):
    kv("FT.CREATE mine PREFIX 1 m: SCHEMA t TAG")
    kv("SET other 1")
    flags = [
        f"--port={server.valkey_port}",
        *SMALL,
        "--row=text",
        "--rate=500",
        "--seconds=0.2",
        "--json",
    ]
    run = json.loads(winnow.ok("load", *flags, "--keep"))
    assert 0 < run["p50_ms"] <= run["p99_ms"] and run["server_cpu_us"] > 0
    names = kv.keys("winnow-load:index:0", "@price:[100000 199999]")
    assert len(names) == len(kv.keys("winnow-load:index:sku", "it")) == 300
    assert kv.index_info("winnow-load:index:0")["indexed_writes"] > 350
    fields = [text.encode(errors="surrogateescape") for text in kv("HGETALL", names[0])]
    assert 4400 < sum(map(len, fields)) < 4700
    assert 0.7 < np.linalg.norm(np.frombuffer(fields[-1], "f4")) < 1.4
    winnow.ok("load", *flags, "--reuse")
    assert (kv("KEYS *"), kv("FT._LIST")) == (["other"], ["mine"])


def test_the_ladder_climbs_in_small_steps(winnow, server):
    flags = [
        f"--port={server.valkey_port}",
        *SMALL,
        "--start-rate=100",
        "--max-rate=145",
        "--seconds=0.05",
        "--long-seconds=0.02",
    ]
    shown = winnow.ok("load", *flags, "--row=others")
    assert shown.startswith("one, and 50 on other prefixes, over 300 keys:\n") and "peak" in shown
    assert shown.splitlines()[1].split()[0] == "100"


def test_an_interrupted_run_tidies_up(winnow, server, kv):
    flags = [f"--port={server.valkey_port}", *SMALL, "--row=one", "--rate=50", "--seconds=100"]
    with winnow.start("load", *flags, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        wait_until(lambda: kv("DBSIZE") == 300)
        process.send_signal(signal.SIGINT)
        assert b"interrupted" in process.stderr.read()
    assert (process.returncode, kv("DBSIZE"), kv("FT._LIST")) == (1, 0, [])


def test_bad_flags_and_absent_servers_are_named(winnow):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = f"--port={unused.getsockname()[1]}"
        for flag, cause in {
            "--keys=0": "--keys is 0",
            "--row=five": "five",
            "--prefix=x": "cannot connect to port",
        }.items():
            done = winnow.run("load", port, flag)
            assert done.returncode != 0 and cause in done.stderr.decode()


def test_it_logs_in(winnow, serve):
    add_user(winnow, "ann", "admin")
    flags = [f"--port={serve().valkey_port}", *SMALL, "--row=one", "--rate=500", "--seconds=0.1"]
    typed = password_of("ann").encode()
    assert json.loads(winnow.ok("load", *flags, "--json", "--user=ann", input=typed))["p50_ms"] > 0
    assert b"WRONGPASS" in winnow.run("load", *flags, "--user=ann", input=b"other").stderr
