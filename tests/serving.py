"""Runs `winnow serve` for a test, and reaches it with real clients."""

import re
import signal
import subprocess
import time
from pathlib import Path

import psycopg
import pymysql

PATIENCE = 120  # Seconds after which a test is taken to hang.


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.005)
    return outcome


class Connection(pymysql.Connection):
    def rows(self, statement, *arguments):
        with self.cursor() as cursor:
            cursor.execute(statement, arguments or None)
            return list(cursor.fetchall())

    def value(self, statement, *arguments):
        ((value,),) = self.rows(statement, *arguments)
        return value

    def error(self, statement, *arguments):
        """The number and message of the error that it must give."""
        try:
            self.rows(statement, *arguments)
        except pymysql.Error as error:
            return error.args
        raise AssertionError(f"{statement} succeeded")

    def fill(self, table, count):
        """Makes a table whose rows are (1, 1), (2, 2)..."""
        self.rows(f"CREATE TABLE {table} (n BIGINT)")
        values = ",".join(f"({i},{i})" for i in range(1, count + 1))
        self.rows(f"INSERT INTO {table} VALUES {values}")

    def activity(self):
        """For each connection's id, whether it is running a statement."""
        return {row[0]: row[2] == "Query" for row in self.rows("SHOW PROCESSLIST")}

    def wait_until_busy(self, *others):
        wait_until(lambda: all(self.activity()[other.thread_id()] for other in others))


def slow_query(db):
    """Makes a table, and gives a query on it that computes 600 million sines."""
    db.fill("slow", 200_000)
    terms = ("SIN(" * 50 + f"n + {i}" + ")" * 50 + " > 2" for i in range(60))
    return "SELECT COUNT(*) FROM slow WHERE " + " OR ".join(terms)


class Server:
    def __init__(self, winnow, arguments, **options):
        self.folder = winnow.folder
        self.connections = []
        self.pg_connections = []
        self.errors = Path(winnow.folder, f"stderr-{time.monotonic_ns()}")
        with open(self.errors, "wb") as errors:
            self.process = winnow.start(
                "serve", *arguments, stdout=subprocess.PIPE, stderr=errors, **options
            )
        self.ready = self.process.stdout.readline().decode()
        if not self.ready:
            self.process.communicate()
        assert self.ready.startswith("winnow is ready: MySQL on "), self.log()
        ports = dict(re.findall(r"(MySQL|HTTP|Valkey|PostgreSQL) on [^;]*?:(\d+)\b", self.ready))
        self.port, self.http_port = (int(ports.get(door, 0)) for door in ("MySQL", "HTTP"))
        self.valkey_port = int(ports.get("Valkey", 0))
        self.postgres_port = int(ports.get("PostgreSQL", 0))
        self.ended = False

    def log(self):
        return self.errors.read_text(errors="replace")

    def connect(self, **options):
        options = {"autocommit": True, "read_timeout": PATIENCE, "user": "anyone"} | options
        self.connections.append(Connection(host="127.0.0.1", port=self.port, **options))
        return self.connections[-1]

    def pg(self, **options):
        options = {"autocommit": True, "user": "winnow", "dbname": "winnow"} | options
        self.pg_connections.append(
            psycopg.connect(host="127.0.0.1", port=self.postgres_port, **options)
        )
        return self.pg_connections[-1]

    def client(self, program, *arguments, **options):
        """Runs one of MariaDB's programs."""
        address = ["--no-defaults", "-h127.0.0.1", f"-P{self.port}"]
        command = [program, *address, "--default-character-set=utf8mb4", *arguments]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE} | options
        return subprocess.run(command, check=False, **options)

    def memory(self, kind="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{kind}:\s*(\d+) kB", status)[1]) << 10

    def stop(self, how=signal.SIGTERM, status=0):
        """Fails unless it ends with `status`, and with no report from a sanitizer."""
        self.ended = True
        if how:
            self.process.send_signal(how)
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()
            for connection in self.pg_connections:
                connection.close()
        assert self.process.returncode == status, self.log()
        assert not re.search("Sanitizer|runtime error", self.log()), self.log()

    def kill(self):
        self.stop(signal.SIGKILL, -signal.SIGKILL)
