"""Ways in that are not a door's own: web pages, and names that look like paths."""

import pytest

from guarded import add_user, ask, basic
from resp import Resp
from web import request


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("rebound.example:9308", 403),
        ("127.0.0.1.example", 403),
        ("LOCALHOST", 200),
        ("[::1]:80", 200),
        ("search.internal:443", 200),
    ],
)
def test_a_site_that_points_its_name_here_can_read_nothing(serve, host, status):
    server = serve(config="http_hosts = search.internal, other.internal")
    for path in ("/", "/status", "/metrics"):
        assert ask(server, "GET", path, headers={"Host": host})[0] == status


def test_another_origin_cannot_use_a_password_that_the_browser_remembers(winnow, serve):
    add_user(winnow, "ann", "admin")
    server = serve()
    for origin, status in (
        ("https://other.example", 403),
        ("null", 403),
        ("https://db.example", 200),
    ):
        headers = basic("ann") | {"Host": "db.example", "Origin": origin}
        assert ask(server, "POST", "/sql", "SELECT 1", headers)[0] == status


@pytest.mark.parametrize(
    "opening",
    [
        request("/", b"x"),
        b"GET / HTTP/1.1\r\n",
        b"OPTIONS /a HTTP/1.1\r\n",
        b"\x16\x03\x01\x02\x00\x01",  # A page chooses much of what a TLS hello holds,
        b"\x00\x03\x00\x50\x21\x12\xa4\x42",  # and of a request to a TURN server.
    ],
)
def test_nothing_that_a_browser_sends_becomes_a_valkey_command(server, kv, opening):
    with Resp(server.valkey_port) as browser:
        browser.socket.sendall(opening + b"\r\nSET planted 1\r\n")
        assert browser.read().startswith("ERR") and browser.input.read() == b""
    assert kv("DBSIZE") == 0


def test_a_backup_stays_in_its_folder(serve, tmp_path):
    (tmp_path / "backups").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "backups/link").symlink_to(tmp_path / "elsewhere")
    assert "has no backup_dir" in serve(data_dir="other").connect().error("BACKUP TO 'a'")[1]
    db = serve(config="backup_dir = backups").connect()
    outside = [
        "../elsewhere",
        tmp_path / "elsewhere",
        tmp_path / "backups2",
        "link",
        "link/a",
        "no/../link/a",
        "/",
    ]
    for path in outside:
        assert db.error(f"BACKUP TO '{path}'")[0] == 1227, path
    assert "control characters" in db.error("BACKUP TO 'a\\0/../..'")[1]
    assert not list((tmp_path / "elsewhere").iterdir()) and not (tmp_path / "backups2").exists()
    for path in ("'a/b'", "plain", tmp_path / "backups/whole"):
        ((made, *_),) = db.rows(f"BACKUP TO {path}")
        assert made.startswith(f"{tmp_path}/backups/")


def test_stop_words_come_only_from_their_folder(serve, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/ours.txt").write_bytes("\ufeffWheat\r\n\r\nchaff  über\r\n".encode())
    (tmp_path / "lists/latin.txt").write_bytes("über".encode("latin-1"))
    (tmp_path / "private.txt").write_text("private")
    db = serve(config="stopwords_dir = lists").connect()
    creating = "CREATE TABLE t (body TEXT) stopwords='{}'"
    for path in ("../private.txt", tmp_path / "private.txt", tmp_path / "missing.txt"):
        assert db.error(creating.format(path))[0] == 1227
    assert "not in UTF-8" in db.error(creating.format("latin.txt"))[1]
    db.rows(creating.format("en ours.txt"))
    (tmp_path / "lists/ours.txt").unlink()
    db.rows("ALTER TABLE t ADD COLUMN more TEXT")
    assert [row[1] for row in db.rows("CALL KEYWORDS('the wheat über sieve chaff', 't')")] == [
        "sieve"
    ]
    assert "Wheat; chaff; über" in db.rows("SHOW CREATE TABLE t")[0][1]


def test_names_never_become_paths(server, db, pg, kv, tmp_path):
    name = "../../planted"
    db.rows(f"CREATE TABLE `{name}a` (body TEXT)")
    db.rows(f"INSERT INTO `{name}a` VALUES (1, 'x')")
    db.rows(f"FLUSH RAMCHUNK `{name}a`")
    pg.execute(f'CREATE SCHEMA "{name}"; CREATE TABLE "{name}"."{name}" (n int UNIQUE)')
    pg.execute(f'INSERT INTO "{name}"."{name}" VALUES (1)')
    pg.execute("VACUUM")
    kv("FT.CREATE", name, "SCHEMA", name, "TEXT")
    kv("HSET", name, name, "x" * 5000)
    for path in ("/console/../../etc/passwd", "/console/%2e%2e/USERS", "/USERS"):
        assert ask(server, "GET", path)[0] == 404
    server.stop()
    assert not list(tmp_path.parent.glob("*planted*")) and not list(tmp_path.rglob("*planted*"))
