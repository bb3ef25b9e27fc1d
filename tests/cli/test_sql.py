"""`winnow sql`, both on its own and through the server that holds its folder."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pytest

from program import whole_numbers
from serving import PATIENCE, slow_query, wait_until

FOLDER = "a folder whose path is too long for the address of a socket " * 2


@pytest.fixture(params=["alone", "served"])
def sql(request, winnow, serve):
    """The arguments that start the command."""
    if request.param == "served":
        serve(data_dir=FOLDER, port="0")
    return "sql", "--data-dir", FOLDER


def test_facets_follow_the_rows(winnow, sql):
    winnow.ok(*sql, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1, 5), (2, 5)")
    shown = winnow.ok(*sql, "SELECT id FROM t LIMIT 1 FACET n; SELECT 7 next")
    assert shown == "id\n1\n\nn\tcount(*)\n5\t2\nnext\n7\n"


def test_piped_output_is_tsv_with_escapes(winnow, sql):
    assert winnow.ok(*sql, "CREATE TABLE t (s STRING, f FLOAT)") == ""
    assert winnow.ok(*sql, "SELECT * FROM t") == "id\ts\tf\n"
    script = (
        "\ufeffINSERT INTO t VALUES (1, 'a\\tb\\\\N\r\n;\\0é', 0.5),\r\n (2, NULL, 1); -- ;\r\n"
    )
    assert winnow.ok(*sql, input=script.encode()) == ""
    assert winnow.ok(*sql, "SELECT * FROM t ORDER BY id; SELECT 1 a, '' bb\\G") == (
        "id\ts\tf\n1\ta\\tb\\\\N\\r\\n;\\0é\t0.500000\n2\t\\N\t1.000000\n"
        f"{'*' * 27} 1. row {'*' * 27}\n a: 1\nbb: \n"
    )


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("SELECT 1,\n  FROM t;", "at line 5, column 3"),
        ("SELECT 'unclosed;", "at line 4, column 10"),
        ("INSERT INTO t\nVALUES (1, 2);", "line 4: duplicate id"),
        ("BEGIN; DELETE FROM t WHERE id = 1; SELECT x FROM t;", "line 4: "),
        ("BEGIN; DELETE FROM t WHERE id = 1;", "no COMMIT, so their transaction was rolled back"),
    ],
)
def test_a_script_stops_at_its_first_error(winnow, sql, statement, why):
    script = f"CREATE TABLE t (n INT);\nINSERT INTO t VALUES (1, 1);\n# Now:\n  {statement}\n"
    done = winnow.run(*sql, input=f"{script}INSERT INTO t VALUES (2, 2);".encode())
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
    assert why in done.stderr.decode()
    assert winnow.ok(*sql, "SELECT * FROM t") == "id\tn\n1\t1\n"


def test_warnings_go_to_standard_error(winnow, sql):
    done = winnow.run(*sql, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1, 1), (1, 2)")
    assert (done.returncode, done.stdout) == (0, b"")
    assert done.stderr.startswith(b"winnow: warning: ") and b"repeated" in done.stderr


def test_statements_run_as_they_come(winnow, sql):
    with winnow.start(*sql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for number in (b"1", b"2"):
            process.stdin.write(b"SELECT %s a;" % number)
            assert [process.stdout.readline() for _ in range(2)] == [b"a\n", number + b"\n"]
    assert process.returncode == 0


def test_a_large_value_passes_whole(winnow, sql):
    text = "0;2\\G56" * 2_500_000
    script = "SELECT '{}' a".format(text.replace("\\", "\\\\"))
    is_same = winnow.ok(*sql, input=script.encode()) == "a\n{}\n".format(text.replace("\\", "\\\\"))
    assert is_same


def test_output_that_cannot_be_written_is_an_error(winnow, sql):
    with open("/dev/full", "wb") as full:
        done = winnow.run(*sql, "SELECT 1", stdout=full)
    assert done.returncode == 1 and b"cannot write standard output" in done.stderr


def test_sql_and_search_share_their_tables(winnow):
    base = whole_numbers(50, 2)
    winnow.ok("import", winnow.write("base.npy", base))
    winnow.ok("sql", "--data-dir", "db", "INSERT INTO t VALUES (77, (500, 500))")
    assert winnow.search(base[:1] * 0 + 500, "-k", 1) == [(0, 77, 0)]
    query = f"SELECT id FROM t WHERE knn(embedding, 1, {tuple(base[9].tolist())})"
    assert winnow.ok("sql", "--data-dir", "db", query) == "id\n9\n"


class Terminal:
    def __init__(self, winnow, *arguments):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = winnow.start(
            *arguments,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"HOME": str(winnow.folder), "TERM": "xterm", "LC_ALL": "C"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.read("winnow> ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        os.close(self.master)

    def read(self, until):
        text = b""
        while not text.endswith(until.encode()):
            assert select.select([self.master], [], [], PATIENCE)[0], text
            text += os.read(self.master, 1)
        return re.sub(r"\d\.\d{3} s", "T", text.decode().replace("\r", ""))

    def is_editing(self):
        return not termios.tcgetattr(self.master)[3] & termios.ICANON

    def is_waiting_for_a_key(self):
        with open(f"/proc/{self.process.pid}/stat") as stat:
            return self.is_editing() and stat.read().split()[2] == "S"

    def type(self, keys, until="\nwinnow> "):
        wait_until(self.is_waiting_for_a_key)
        os.write(self.master, keys.encode())
        return self.read(until)

    def leave(self, keys):
        self.type(keys, until="")
        assert self.process.wait(PATIENCE) == 0


def test_the_shell_draws_tables_and_remembers(winnow, sql):
    with Terminal(winnow, *sql) as shell:
        assert "OK, 0 rows affected (T)" in shell.type("CREATE TABLE t (s STRING);\n")
        shell.type("INSERT INTO t VALUES (1, '小麦;'),\n", until="     -> ")
        assert "3 rows affected" in shell.type("(20, 'é\\n\u202e'), (3, NULL);\n")
        assert "winnow: there is no table 'u'" in shell.type("SELECT * FROM u; DROP TABLE t;\n")
        table = (
            "+----+-----------------+\n"
            "| id | s               |\n"
            "+----+-----------------+\n"
            "|  1 | 小麦;           |\n"
            "|  3 | NULL            |\n"
            "| 20 | é\\n\\xe2\\x80\\xae |\n"
            "+----+-----------------+\n"
            "3 rows (T)\n"
        )
        assert table in shell.type("SELECT * FROM t ORDER BY id;\n")
        shell.leave("quit\n")
    history = winnow.folder / ".winnow_history"
    assert history.stat().st_mode & 0o077 == 0
    with Terminal(winnow, *sql) as shell:
        assert table in shell.type("\x10\n")  # Ctrl-P.
        shell.type("BEGIN;\n")
        assert "rolled back" in shell.type("\x04", until="back")
        assert shell.process.wait(PATIENCE) == 0


def test_stored_text_cannot_drive_the_terminal(winnow, sql):
    winnow.ok(*sql, input=b"CREATE TABLE t (s STRING); INSERT INTO t VALUES (1, '\x1b[2J\xc2\x9b')")
    with Terminal(winnow, *sql) as shell:
        assert " s: \\x1b[2J\\xc2\\x9b\n" in shell.type("SELECT * FROM t\\G\n")
        shell.leave("\\q\n")


@pytest.mark.parametrize("served", [False, True])
def test_ctrl_c_cancels_and_the_shells_threads_go_on(winnow, serve, served):
    server = serve()
    holder = server.connect()
    lines = re.sub(" OR ", "\nOR ", slow_query(holder)).splitlines()
    if not served:
        server.stop()
    with Terminal(winnow, "sql", "--data-dir", "db") as shell:
        shell.type("DROP TABLE slow\n", until="     -> ")
        shell.type("\x03")
        for line in lines:
            shell.type(line + "\n", until="     -> ")
        shell.type(";\n", until="\n")
        while not select.select([shell.master], [], [], 0.1)[0]:
            os.write(shell.master, b"\x03")
            shown = shell.read("^C")
        assert "cancelled" in shown + shell.read("winnow> ")
        assert "| 200000 |" in shell.type("SELECT COUNT(*) c FROM slow;\n", until="1 row")
        shell.read("winnow> ")
        shell.leave("exit;\n")


def test_the_shell_ends_when_its_server_has_gone(winnow, server):
    with Terminal(winnow, "sql", "--data-dir", "db") as shell:
        server.stop()
        shell.type("SELECT 1;\n", until="lost the connection to the server")
        assert shell.process.wait(PATIENCE) == 1


def test_postgres_dialect(winnow):
    sql = "sql", "--data-dir", "db", "--dialect", "postgres"
    script = """
        CREATE TABLE t (id serial PRIMARY KEY, s text, v vector(2)); /* ; /* ; */ ; */
        INSERT INTO t (s, v) VALUES ($$a;\\$$, '[1,2]'), (NULL, '[3,4]');;
        SELECT * FROM t ORDER BY v <-> '[3,3]' -- ;
    """
    assert winnow.ok(*sql, input=script.encode()) == "id\ts\tv\n2\t\\N\t[3,4]\n1\ta;\\\\\t[1,2]\n"
    for statements, why in [
        ("BEGIN; DELETE FROM t;\nSELECT 1,\n nope", 'line 3: column "nope" does not exist'),
        ("BEGIN; DELETE FROM t", "no COMMIT"),
        ("COPY t FROM STDIN", "psql"),
    ]:
        done = winnow.run(*sql, statements)
        assert done.returncode == 1 and why in done.stderr.decode()
    done = winnow.run(*sql, "DROP TABLE IF EXISTS u; SELECT count(*) FROM t")
    assert done.stdout == b"count\n2\n" and b'notice: table "u" does not exist' in done.stderr


def test_postgres_dialect_leaves_a_served_folder_to_psql(winnow, server):
    done = winnow.run("sql", "--data-dir", "db", "--dialect", "postgres", "SELECT 1")
    assert done.returncode == 1 and b"connect psql" in done.stderr
