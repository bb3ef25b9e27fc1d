"""Users, passwords and TLS, with each door's real clients."""

import asyncio
import os
import pty
import resource
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import asyncpg
import glide_sync as glide
import manticoresearch as manticore
import psycopg
import pymysql
import pytest
import redis
import valkey

from guarded import (
    add_user,
    ask,
    basic,
    make_certificate,
    mysql_as,
    password_of,
    postgres_as,
    valkey_as,
)
from resp import Resp, encode
from serving import PATIENCE, wait_until
from web import Wire, request

PASSWORD = password_of("ann")


@pytest.fixture
def guarded(winnow, serve):
    add_user(winnow, "ann", "admin")
    return serve()


@pytest.fixture
def secure(winnow, serve, tmp_path):
    add_user(winnow, "ann", "admin")
    certificate, key = make_certificate(tmp_path)
    server = serve("--tls-cert", certificate, "--tls-key", key, config="ssl_required = always")
    server.certificate = str(certificate)
    server.trust = ssl.create_default_context(cafile=certificate)
    return server


def users(winnow, *words, typed=""):
    return winnow.ok("users", "--data-dir", "db", *words, input=typed.encode())


def test_the_file_is_private_and_salted(winnow):
    add_user(winnow, "ann", "admin", "same")
    add_user(winnow, "bob", "read", "same")
    users(winnow, "role", "bob", "--role", "write")
    assert users(winnow) == "user\trole\nann\tadmin\nbob\twrite\n"
    path = winnow.folder / "db/USERS"
    ann, bob = (line.split()[2] for line in path.read_text().splitlines()[1:3])
    assert ann.startswith("SCRAM-SHA-256$4096:") and ann != bob and "same" not in ann + bob
    assert path.stat().st_mode & 0o777 == 0o600

    command = ["users", "--data-dir", "db"]
    winnow.refuses("'ann' already", *command, "add", "ann", "--role", "read", input=b"x")
    winnow.refuses("has no user 'cy'", *command, "remove", "cy")
    winnow.refuses("a user's name", *command, "add", "a:b", "--role", "read", input=b"x")
    winnow.refuses("a password has 1 to", *command, "password", "ann", input=b"\n")
    winnow.refuses("--role is required", *command, "add", "cy", input=b"x")
    path.chmod(0o640)
    winnow.refuses("chmod 600", "serve", "--data-dir", "db")
    path.chmod(0o600)
    path.write_text(path.read_text().replace("bob write", "bob admin"))
    winnow.refuses("USERS is damaged at line 3", "serve", "--data-dir", "db")


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n"])
def test_a_password_from_a_file_is_its_first_line(winnow, serve, saved):
    users(winnow, "add", "ann", "--role", "read", typed=saved.format(PASSWORD))
    assert mysql_as(serve(), "ann").value("SELECT 1") == 1


def test_a_typed_password_is_not_shown(winnow, serve):
    ours, theirs = pty.openpty()
    command = ["users", "--data-dir", "db", "add", "ann", "--role", "read"]
    with winnow.start(*command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        shown = b""
        for prompt, answer in ((b"Password: ", PASSWORD), (b"Once more: ", PASSWORD), (b"ann", "")):
            while prompt not in shown:
                shown += os.read(ours, 100)
            os.write(ours, f"{answer}\n".encode())
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0 and PASSWORD.encode() not in shown
    assert postgres_as(serve(), "ann").execute("SELECT current_user").fetchone() == ("ann",)


def test_mysql_clients_log_in(guarded):
    for _ in ("with the server's key", "by the quick proof"):
        for user, password in (("ann", "wrong"), ("ann", ""), ("nobody", PASSWORD)):
            with pytest.raises(pymysql.OperationalError, match=f"1045.*denied for user '{user}'"):
                guarded.connect(user=user, password=password.encode())
        assert mysql_as(guarded, "ann", database="any").value("SELECT DATABASE()") == "any"


def test_mariadbs_client_logs_in(guarded):
    for _ in ("with the server's key", "by the quick proof"):
        assert (
            "Access denied"
            in guarded.client("mariadb", "-uann", "-pwrong", "-e", "SELECT 7").stderr
        )
        done = guarded.client("mariadb", "-uann", f"-p{PASSWORD}", "-Ne", "SELECT 7")
        assert done.stdout == "7\n", done.stderr


def test_the_owner_needs_no_password_at_the_folders_socket(guarded, winnow):
    assert winnow.ok("sql", "--data-dir", "db", "SELECT 7 a") == "a\n7\n"
    add_user(winnow, "bob", "read")
    place = {"unix_socket": str(winnow.folder / "db/winnow.sock"), "user": "bob"}
    with pytest.raises(pymysql.OperationalError, match="1045"):
        pymysql.connect(**place)
    with (
        pymysql.connect(**place, password=password_of("bob").encode()) as bob,
        pytest.raises(pymysql.OperationalError, match="needs the role write"),
    ):
        bob.query("CREATE TABLE t (n INT)")


def test_postgresql_clients_log_in(guarded, winnow):
    for user in ("ann", "nobody"):
        with pytest.raises(
            psycopg.OperationalError, match=f'authentication failed for user "{user}"'
        ):
            guarded.pg(user=user, password="wrong")
    postgres_as(guarded, "ann", require_auth="scram-sha-256")
    # Clients bring the ligature and the wide space to a normal form first.
    add_user(winnow, "bob", "read", "\ufb01ne\u2003day")
    guarded.pg(user="bob", password="\ufb01ne\u2003day")

    async def with_asyncpg():
        link = await asyncpg.connect(
            host="127.0.0.1", port=guarded.postgres_port, user="ann", password=PASSWORD
        )
        assert await link.fetchval("SELECT session_user") == "ann"
        await link.close()

    asyncio.run(with_asyncpg())


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("library", [redis, valkey])
def test_valkey_clients_log_in(guarded, winnow, library, protocol):
    add_user(winnow, "default", "read")

    def connect(**given):
        port = guarded.valkey_port
        return library.Redis("127.0.0.1", port, protocol=protocol, retry=None, **given)

    assert connect(username="ann", password=PASSWORD).set("k", "v" * 100_000)
    reader = connect(password=password_of("default"))
    assert reader.strlen("k") == 100_000
    with pytest.raises(library.exceptions.NoPermissionError):
        reader.delete("k")
    for wrong in (
        {},
        {"username": "ann", "password": "wrong"},
        {"username": "ann", "password": PASSWORD + "\0"},
    ):
        with pytest.raises(library.exceptions.AuthenticationError):
            connect(**wrong).get("k")


def test_http_clients_log_in(guarded, winnow):
    add_user(winnow, "bob", "read", "a:b c")
    settings = manticore.Configuration(host=f"http://127.0.0.1:{guarded.http_port}")
    with manticore.ApiClient(settings, *next(iter(basic("ann").items()))) as client:
        manticore.UtilsApi(client).sql("CREATE TABLE t (n INT)")
    address = f"http://127.0.0.1:{guarded.http_port}/sql"
    curl = [
        "curl",
        "-sf",
        "--noproxy",
        "*",
        "--anyauth",
        "-u",
        "bob:a:b c",
        "-d",
        "SELECT * FROM t",
        address,
    ]
    assert b'"hits"' in subprocess.check_output(curl)
    for wrong in (
        basic("ann", "x"),
        basic("x", PASSWORD),
        {"Authorization": "Basic !"},
        {"Authorization": "Bearer x"},
    ):
        assert ask(guarded, "GET", "/status", headers=wrong)[0] == 401


def test_a_stranger_cannot_make_the_server_hold_much_or_long(winnow, serve):
    add_user(winnow, "ann", "admin")
    server = serve(config="network_timeout = 2s")
    web = Wire(server)
    web.send(request("/bulk", b"", "Content-Length: 100000000") + b"{")
    assert web.reply()[0] == 401
    with (
        Resp(server.valkey_port) as kv,
        Resp(server.valkey_port) as silent,
        valkey_as(server, "ann") as known,
    ):
        kv.socket.sendall(b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$100000000\r\n")
        assert "16384 bytes before AUTH" in kv.read()
        assert silent.input.read() == b"" and web.is_closed()
        assert known("PING") == "PONG"


def test_a_running_server_follows_its_users(server, winnow):
    anonymous = server.connect()
    add_user(winnow, "ann", "admin")
    add_user(winnow, "bob", "write")
    assert ask(server, "GET", "/status")[0] == 401
    ann, bob = mysql_as(server, "ann"), postgres_as(server, "bob")
    users(winnow, "role", "bob", "--role", "read")
    wait_until(lambda: [row[5] for row in ann.rows("SHOW PROCESSLIST")] == ["ann"])
    assert anonymous.error("SELECT 1") == (4031, "the server's users have changed: log in again")
    with pytest.raises(psycopg.OperationalError, match="users have changed"):
        bob.execute("SELECT 1")

    users(winnow, "password", "ann", typed="another")
    with pytest.raises(pymysql.OperationalError, match="1045"):
        mysql_as(server, "ann")
    assert ask(server, "GET", "/status", headers=basic("ann"))[0] == 401
    assert ask(server, "GET", "/status", headers=basic("ann", "another"))[0] == 200

    users(winnow, "remove", "ann")
    assert "none left" in users(winnow, "remove", "bob")
    with pytest.raises(pymysql.OperationalError, match="1045"):
        server.connect()


def test_auth_needs_a_user(winnow):
    winnow.write("a.conf", b"searchd {\nauth = 1\n}")
    winnow.refuses("there is no user", "serve", "--data-dir", "db", "-c", "a.conf")


def test_logs_hold_no_password_and_no_forged_line(winnow, serve):
    add_user(winnow, "ann", "admin", "secret-right")
    server = serve(config="query_log_min_msec = 0")
    forged = "x\n2030-01-01T00:00:00.000Z error: forged\u2028\x1b[2J"
    for user, password in (("ann", "secret-wrong"), ("secret-misplaced", "x"), (forged, "x")):
        with pytest.raises(pymysql.OperationalError):
            server.connect(user=user, password=password)
        with pytest.raises(psycopg.OperationalError):
            server.pg(user=user, password=password)
        assert ask(server, "GET", "/status", headers=basic(user, password))[0] == 401
    with Resp(server.valkey_port) as kv:
        kv("AUTH ann secret-right")
        kv("HELLO 2 AUTH ann secret-right")
        kv("SET", forged, "secret-value")
    db = server.connect(user="ann", password="secret-right")
    db.rows(f"SELECT '{forged}'")
    db.error("CREATE USER bob IDENTIFIED BY 'secret-new'")
    server.stop()
    log = server.log()
    assert "secret" not in log and "\x1b" not in log
    assert "wrong password for user 'ann'" in log and log.count("forged") == 2
    assert not any(line.startswith("2030") for line in log.splitlines())


def test_every_door_takes_tls_on_threads(secure):
    wide = "é" * 400_000
    db = mysql_as(secure, "ann", ssl=secure.trust)
    db.rows("CREATE TABLE t (s STRING)")
    db.rows("INSERT INTO t VALUES (1, %s)", wide)
    assert db.value("SELECT s FROM t") == wide

    checked = {"sslmode": "verify-full", "sslrootcert": secure.certificate}
    pg = postgres_as(secure, "ann", channel_binding="require", **checked)
    assert pg.execute("SELECT s = %s, s FROM t", [wide]).fetchone() == (True, wide)
    postgres_as(secure, "ann", channel_binding="disable", **checked)

    status, reply = ask(
        secure, "POST", "/sql", f"SELECT s FROM t /* {wide} */".encode(), basic("ann"), secure.trust
    )
    assert status == 200 and wide in reply

    kv = redis.Redis(
        "127.0.0.1",
        secure.valkey_port,
        username="ann",
        password=PASSWORD,
        ssl=True,
        ssl_ca_certs=secure.certificate,
    )
    # More than the sockets hold in either direction, all sent before any is read.
    batch = kv.pipeline(transaction=False)
    for i in range(30):
        batch.set(i, wide).get(i)
    assert batch.execute() == [True, wide.encode()] * 30


def test_other_clients_take_tls(secure):
    verified = [f"--ssl-ca={secure.certificate}", "--ssl-verify-server-cert"]
    done = secure.client("mariadb", "-uann", f"-p{PASSWORD}", *verified, "-Ne", "SELECT 7")
    assert done.stdout == "7\n", done.stderr
    psql = [
        "psql",
        "-XAtc",
        "SELECT 7",
        f"host=127.0.0.1 port={secure.postgres_port} user=ann sslmode=require",
    ]
    assert subprocess.check_output(psql, env=os.environ | {"PGPASSWORD": PASSWORD}) == b"7\n"
    cli = [
        "redis-cli",
        "-p",
        str(secure.valkey_port),
        "--tls",
        "--cacert",
        secure.certificate,
        "--user",
        "ann",
        "PING",
    ]
    assert subprocess.check_output(cli, env=os.environ | {"REDISCLI_AUTH": PASSWORD}) == b"PONG\n"
    client = glide.GlideClient.create(
        glide.GlideClientConfiguration(
            [glide.NodeAddress("127.0.0.1", secure.valkey_port)],
            use_tls=True,
            credentials=glide.ServerCredentials(PASSWORD, "ann"),
            request_timeout=PATIENCE * 1000,
            advanced_config=glide.AdvancedGlideClientConfiguration(
                PATIENCE * 1000, tls_config=glide.TlsAdvancedConfiguration(use_insecure_tls=True)
            ),
        )
    )
    assert client.ping() == b"PONG"
    client.close()
    addresses = [
        f"jdbc:mariadb://127.0.0.1:{secure.port}/?useSsl=true&serverSslCert={secure.certificate}",
        f"jdbc:postgresql://127.0.0.1:{secure.postgres_port}/a?sslmode=verify-ca&sslrootcert={secure.certificate}",
    ]
    drivers = "/usr/share/java/mariadb-java-client.jar:/usr/share/java/postgresql.jar"
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-Dfile.encoding=UTF-8",
        "-cp",
        drivers,
        Path(__file__).with_name("JdbcLogin.java"),
    ]
    done = subprocess.run(
        [*java, "ann", *addresses], input=PASSWORD.encode(), capture_output=True, check=False
    )
    assert done.stdout == b"7\n7\n", done.stderr


def test_a_server_that_requires_tls_says_so_at_every_door(secure):
    with pytest.raises(pymysql.OperationalError, match="only connections with TLS"):
        mysql_as(secure, "ann", ssl_disabled=True)
    with pytest.raises(psycopg.OperationalError, match="only connections with TLS"):
        postgres_as(secure, "ann", sslmode="disable")
    status, reply = ask(secure, "GET", "/status", headers=basic("ann"))
    assert status == 403 and "use https" in reply
    with Resp(secure.valkey_port) as kv:
        assert "only connections with TLS" in kv.error("AUTH ann", PASSWORD)


def test_plain_bytes_after_a_request_for_tls_are_never_commands(secure):
    with socket.create_connection(("127.0.0.1", secure.postgres_port), PATIENCE) as link:
        start = b"\0\3\0\0user\0ann\0\0"
        link.sendall(b"\0\0\0\x08\x04\xd2\x16\x2f" + (len(start) + 4).to_bytes(4, "big") + start)
        reply = link.makefile("rb").read()
    assert reply.startswith(b"S") and b"SCRAM" not in reply
    assert "TLS with 127.0.0.1" in secure.log()


def test_the_server_ends_a_tunnel_in_good_order(secure):
    cli = ["openssl", "s_client", "-quiet", "-connect", f"127.0.0.1:{secure.valkey_port}"]
    commands = encode("AUTH", "ann", PASSWORD) + encode("SET", "k", 1) + encode("QUIT")
    done = subprocess.run(cli, input=commands, capture_output=True, timeout=PATIENCE, check=True)
    assert done.stdout == b"+OK\r\n" * 3


def test_a_renewed_certificate_is_read_on_a_signal(secure, tmp_path):
    address = ("127.0.0.1", secure.http_port)
    db, old = mysql_as(secure, "ann", ssl=secure.trust), ssl.get_server_certificate(address)
    (tmp_path / "server.key").write_text("half written")
    secure.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "cannot use" in secure.log())
    assert ssl.get_server_certificate(address) == old
    renewed = make_certificate(tmp_path)[0].read_text()
    secure.process.send_signal(signal.SIGHUP)
    wait_until(lambda: ssl.get_server_certificate(address) == renewed)
    assert db.value("SELECT 1") == 1


def test_bad_certificates_are_named(winnow, tmp_path):
    (certificate, key), (_, other) = make_certificate(tmp_path), make_certificate(tmp_path, "other")
    serve = ["serve", "--data-dir", "db", "--tls-cert"]
    winnow.refuses("needs both", *serve, certificate)
    winnow.refuses("No such file", *serve, "missing.crt", "--tls-key", key)
    winnow.refuses("as a certificate", *serve, key, "--tls-key", key)
    winnow.refuses(f"cannot use {other} as the key", *serve, certificate, "--tls-key", other)


def test_a_file_that_could_not_be_read_is_tried_again(winnow, serve):
    add_user(winnow, "ann", "admin")
    add_user(winnow, "bob", "read")
    server = serve()
    ann, _bob = mysql_as(server, "ann"), mysql_as(server, "bob")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    users(winnow, "remove", "bob")
    wait_until(lambda: "Too many open files" in server.log())
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    wait_until(lambda: len(ann.activity()) == 1)
