"""Every statement, command and route, as each role and as nobody.

Each table is compared with the server's own list, so nothing new can be left out of it.
"""

import re
import socket
import struct

import psycopg
import pymysql
import pytest

from doors.raw_client import DEPRECATE_EOF, QUERY, RawClient, error_of, login
from guarded import (
    ROLES,
    add_a_user_for_each_role,
    ask,
    basic,
    mysql_as,
    password_of,
    postgres_as,
    valkey_as,
)
from program import ROOT
from resp import Refusal, Resp
from serving import PATIENCE

RANK = {None: 0, "read": 1, "write": 2, "admin": 3}

# By the kind of statement that the parser makes of it: the least role, and the text.
MANTICORE = [
    ("Nothing", "read", "UNLOCK TABLES"),
    ("Select", "read", "SELECT * FROM t"),
    ("Select", "read", "EXPLAIN ANALYZE SELECT * FROM t"),
    ("Select", "admin", "SELECT prewarm('t')"),
    ("Select", "admin", "SELECT uncache('t')"),
    ("Insert", "write", "INSERT INTO t VALUES (2, 'b', 2)"),
    ("Insert", "write", "REPLACE INTO t VALUES (2, 'c', 2)"),
    ("Insert", "write", "INSERT INTO p (n) VALUES (7)"),
    ("Update", "write", "UPDATE t SET n = 3 WHERE id = 2"),
    ("Delete", "write", "DELETE FROM t WHERE id = 2"),
    ("CreateTable", "write", "CREATE TABLE made (n INT)"),
    ("AlterTable", "admin", "ALTER TABLE spare ADD COLUMN m INT"),
    ("TruncateTable", "admin", "TRUNCATE TABLE spare"),
    ("DropTable", "admin", "DROP TABLE spare"),
    ("Begin", "read", "BEGIN"),
    ("Savepoint", "read", "SAVEPOINT a"),
    ("EndTransaction", "read", "COMMIT"),
    ("Set", "read", "SET autocommit = 1"),
    ("Use", "read", "USE other"),
    ("Show", "read", "SHOW STATUS"),
    ("CallKeywords", "read", "CALL KEYWORDS('a', 't')"),
    ("Kill", "admin", "KILL QUERY {other}"),
    ("Flush", "write", "FLUSH RAMCHUNK t"),
    ("Optimize", "write", "OPTIMIZE TABLE t OPTION sync=1"),
    ("Backup", "admin", "BACKUP TO nightly"),
    ("LockTables", "read", "LOCK TABLES t WRITE"),
]

POSTGRES = [
    ("Select", "read", "SELECT * FROM p"),
    ("Select", "write", "SELECT nextval('p_id_seq')"),
    ("Select", "write", "SELECT setval('p_id_seq', 100)"),
    ("Select", "admin", "SELECT pg_prewarm('p')"),
    ("Select", "admin", "SELECT uncache('p')"),
    ("Insert", "write", "INSERT INTO p (n) VALUES (2) RETURNING id"),
    ("Update", "write", "UPDATE p SET n = n + 10"),
    ("Delete", "write", "DELETE FROM p WHERE n = 12"),
    ("CopyStatement", "read", "COPY p TO STDOUT"),
    ("CopyStatement", "write", "COPY p FROM STDIN"),
    ("CreateTable", "write", "CREATE TABLE made (n int)"),
    ("CreateTableAs", "write", "CREATE TABLE copied AS SELECT * FROM p"),
    ("CreateIndex", "write", "CREATE INDEX on_n ON p (n)"),
    ("CreateSchema", "write", "CREATE SCHEMA s"),
    ("CreateExtension", "write", "CREATE EXTENSION vector"),
    ("AlterExtension", "admin", "ALTER EXTENSION vector UPDATE"),
    ("CommentOn", "write", "COMMENT ON TABLE p IS 'ours'"),
    ("Vacuum", "write", "VACUUM p"),
    ("Reindex", "admin", "REINDEX TABLE p"),
    ("AlterTable", "admin", "ALTER TABLE p ADD COLUMN m int"),
    ("PrepareStatement", "read", "PREPARE adding AS INSERT INTO p (n) VALUES (5)"),
    ("ExecuteStatement", "write", "EXECUTE adding"),
    ("DeallocateStatement", "read", "DEALLOCATE adding"),
    ("SetStatement", "read", "SET default_transaction_read_only = off"),
    ("ResetStatement", "read", "RESET ALL"),
    ("ShowStatement", "read", "SHOW ALL"),
    ("TransactionStatement", "read", "BEGIN READ WRITE"),
    ("DeclareCursor", "read", "DECLARE c CURSOR FOR SELECT * FROM p"),
    ("FetchCursor", "read", "FETCH c"),
    ("CloseCursor", "read", "CLOSE c"),
    ("TransactionStatement", "read", "COMMIT"),
    ("DiscardStatement", "read", "DISCARD ALL"),
    ("UnlistenStatement", "read", "UNLISTEN *"),
    ("ExplainStatement", "read", "EXPLAIN DELETE FROM p"),
    ("TruncateTables", "admin", "TRUNCATE p"),
    ("DropObjects", "admin", "DROP TABLE p"),
]
NEVER_RUN_IN_POSTGRES = {"CheckpointStatement"}

VALKEY = {
    None: "auth hello quit reset",
    "read": """ping echo select client multi exec discard watch unwatch info config command module
        cluster readonly readwrite role time lastsave exists touch type ttl pttl expiretime
        pexpiretime scan keys randomkey dbsize get mget strlen getrange substr hget hmget hgetall
        hkeys hvals hlen hexists hstrlen hscan hrandfield json.get json.mget json.type json.strlen
        json.arrlen json.objlen json.objkeys json.arrindex ft._list ft.info ft.search ft.aggregate
        ft.explain ft.explaincli""",
    "write": """del unlink expire pexpire expireat pexpireat persist rename renamenx copy move set
        setnx setex psetex getset getdel getex mset msetnx append setrange incr decr incrby decrby
        incrbyfloat hset hmset hsetnx hdel hincrby hincrbyfloat json.set json.merge json.mset
        json.del json.forget json.clear json.numincrby json.nummultby json.toggle json.strappend
        json.arrappend json.arrinsert json.arrpop json.arrtrim ft.create""",
    "admin": "flushdb flushall swapdb ft.dropindex save bgsave",
}

ROW = {"table": "t", "id": 5, "doc": {"n": 1}}
HTTP = [
    (None, "GET", "/", None),
    (None, "GET", "/console/main.js", None),
    (None, "GET", "/health", None),
    ("read", "GET", "/metrics", None),
    ("read", "GET", "/status", None),
    ("read", "POST", "/search", {"table": "t"}),
    ("read", "POST", "/json/search", {"table": "t"}),
    ("read", "POST", "/sql", "SELECT * FROM t"),
    ("write", "POST", "/sql?mode=raw", "SELECT 1; DELETE FROM t WHERE id = 9"),
    ("admin", "POST", "/sql?mode=raw", "DROP TABLE spare"),
    ("write", "POST", "/insert", ROW),
    ("write", "POST", "/replace", ROW),
    ("write", "POST", "/update", ROW),
    ("write", "POST", "/t/_update/5", {"doc": {"n": 2}}),
    ("write", "POST", "/delete", {"table": "t", "id": 5}),
    ("write", "POST", "/bulk", {"insert": ROW}),
]


def kinds_in(header, *variants):
    text = (ROOT / "src" / header).read_text()
    lists = (
        re.search(rf"using {name} =\s+std::variant<(.*?)>;", text, re.S)[1] for name in variants
    )
    return {kind for kinds in lists for kind in re.findall(r"\w+", kinds)} - set(variants)


@pytest.fixture(params=list(RANK), ids=["nobody", *ROLES])
def role(request):
    return request.param


@pytest.fixture
def server(winnow, serve, role):
    """It fails the test if a reader or nobody has changed anything."""
    add_a_user_for_each_role(winnow)
    server = serve(config="backup_dir = backups")
    server.admin = mysql_as(server, "admin")
    for table in ("t", "spare"):
        server.admin.rows(f"CREATE TABLE {table} (body TEXT, n INT)")
    server.admin.rows("INSERT INTO t VALUES (1, 'a', 1)")
    postgres_as(server, "admin").execute(
        "CREATE TABLE p (id serial PRIMARY KEY, n int); INSERT INTO p (n) VALUES (1)"
    )
    commits = server.admin.rows("SHOW STATUS LIKE 'commits'")
    yield server
    has_written = server.admin.rows("SHOW STATUS LIKE 'commits'") != commits
    assert has_written == (RANK[role] >= RANK["write"])


def test_manticores_statements(server, role):
    assert {kind for kind, _, _ in MANTICORE} == kinds_in("sql/syntax.h", "Body", "Definition")
    db = role and mysql_as(server, role)
    for kind, needed, text in MANTICORE:
        statement = text.format(other=server.admin.thread_id())
        if role is None:
            # In place of the password that it has been asked for.
            stranger = RawClient(server, flags=None)
            stranger.send(login(DEPRECATE_EOF), 1)
            assert stranger.receive().startswith(b"\xfecaching_sha2_password\0")
            stranger.send(bytes([QUERY]) + statement.encode().ljust(40), 3)
            assert error_of(stranger.receive())[0] == 1045
            assert stranger.receive() is None
            stranger.close()
        elif RANK[role] >= RANK[needed]:
            db.rows(statement)
        elif kind == "Kill":
            assert "there is no connection" in db.error(statement)[1]
        else:
            number, message = db.error(statement)
            assert number == 1227 and f"needs the role {needed}" in message, statement


def run_in_postgres(pg, statement):
    if not statement.startswith("COPY"):
        pg.execute(statement)
        return
    with pg.cursor().copy(statement) as copy:
        list(copy) if "TO" in statement else copy.write_row((50, 50))


def test_postgresqls_statements(server, role):
    kinds = {kind for kind, _, _ in POSTGRES} | NEVER_RUN_IN_POSTGRES
    assert kinds == kinds_in("sql/postgres/syntax/tree.h", "Body")
    pg = role and postgres_as(server, role, prepare_threshold=None)
    for _, needed, statement in POSTGRES:
        if role is None:
            with socket.create_connection(("127.0.0.1", server.postgres_port), PATIENCE) as link:
                start = struct.pack(">I", 3 << 16) + b"user\0admin\0\0"
                query = statement.encode() + b"\0"
                link.sendall(
                    struct.pack(">I", len(start) + 4)
                    + start
                    + b"Q"
                    + struct.pack(">I", len(query) + 4)
                    + query
                )
                replies = link.makefile("rb").read()
            assert b"SCRAM-SHA-256" in replies and replies.endswith(b"expected a SASL response\0\0")
        elif RANK[role] >= RANK[needed]:
            run_in_postgres(pg, statement)
        else:
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match=f"the role {needed}"):
                run_in_postgres(pg, statement)
    if role:
        asked = "SELECT has_table_privilege('t', 'INSERT'), has_table_privilege('t', 'truncate')"
        assert pg.execute(asked).fetchone() == (role != "read", role == "admin")
        assert pg.info.parameter_status("is_superuser") == ("on" if role == "admin" else "off")


def test_valkeys_commands(server, role):
    needs = {name: needed for needed, names in VALKEY.items() for name in names.split()}
    with valkey_as(server, "admin") as admin:
        arities = {name: abs(arity) for name, arity, *_ in admin("COMMAND")}
    assert set(needs) == set(arities)
    commands = [(needs[name], [name, *["1"] * (count - 1)]) for name, count in arities.items()]
    commands += [("admin", ["CONFIG", "SET", "search.default-timeout-ms", "9"])]
    for needed, words in commands:
        with valkey_as(server, role) if role else Resp(server.valkey_port) as client:
            (reply,) = client.pipeline([words])
        refusal = reply.split()[0] if isinstance(reply, Refusal) else None
        if RANK[role] < RANK[needed] or (role is None and words == ["hello"]):
            assert refusal == ("NOPERM" if role else "NOAUTH"), words
        else:
            assert refusal not in ("NOPERM", "NOAUTH"), words

    with Resp(server.valkey_port) as client:
        logs_in = [("AUTH", role, password_of(role))] if role else []
        batch = [("GET", "k"), ("SET", "k", 1), ("MULTI",), ("SET", "k", 2), ("EXEC",)]
        replies = client.pipeline([*logs_in, *batch, ("RESET",), ("GET", "k")])[len(logs_in) :]
    assert [reply.split()[0] if isinstance(reply, str) else reply for reply in replies] == {
        None: [*["NOAUTH"] * 5, "RESET", "NOAUTH"],
        "read": [None, "NOPERM", "OK", "NOPERM", "EXECABORT", "RESET", "NOAUTH"],
    }.get(role, [None, "OK", "OK", "QUEUED", ["OK"], "RESET", "NOAUTH"])


def test_https_routes(server, role):
    status, listed = ask(server, "GET", "/nowhere", headers=basic("read"))
    paths = set(re.findall(r"/\w*", listed)) - {"/nowhere"}
    assert status == 404 and paths <= {path.split("?")[0] for _, _, path, _ in HTTP}
    for needed, method, path, body in HTTP:
        status, reply = ask(server, method, path, body, basic(role) if role else None)
        wanted = 200 if RANK[role] >= RANK[needed] else 403 if role else 401
        assert status == wanted, (path, reply)


def test_others_statements_are_hidden_from_all_but_admins(winnow, serve):
    add_a_user_for_each_role(winnow)
    server = serve()
    admin, reader, other = (mysql_as(server, user) for user in ("admin", "read", "read"))
    pg = postgres_as(server, "write")
    with valkey_as(server, "write") as kv, valkey_as(server, "admin") as boss:
        assert [row[5] for row in reader.rows("SHOW PROCESSLIST")] == ["read", "read"]
        assert len(admin.rows("SHOW PROCESSLIST")) == 6
        listed = pg.execute("SELECT usename, protocol, state FROM pg_stat_activity").fetchall()
        assert listed == [("write", "postgres", "active"), ("write", "valkey", "idle")]
        ending = "SELECT pg_terminate_backend(%s)"
        assert pg.execute(ending, [admin.thread_id()]).fetchone() == (False,)
        assert re.findall(r"user=(\w+)", kv("CLIENT LIST")) == ["write"]
        assert kv("CLIENT KILL TYPE normal") == 0
        assert boss("CLIENT KILL TYPE normal") == 1
    reader.rows(f"KILL {other.thread_id()}")
    with pytest.raises(pymysql.OperationalError):
        other.rows("SELECT 1")
    assert admin.value("SELECT USER()").startswith("admin@127.0.0.1")
