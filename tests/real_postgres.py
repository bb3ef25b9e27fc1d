"""PostgreSQL with pgvector, from conda-forge, in a folder of its own and on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from serving import PATIENCE, wait_until

PACKAGES = ("postgresql=18.6", "pgvector=0.8.1")


def fresh_database(port, name):
    """A connection to a new database that has pgvector."""
    address = {"host": "127.0.0.1", "port": port, "user": "winnow", "autocommit": True}
    with psycopg.connect(dbname="postgres", **address) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    connection = psycopg.connect(dbname=name, **address)
    connection.execute("CREATE EXTENSION vector")
    return connection


class RealPostgres:
    def __enter__(self):
        # It does not run as root, so neither it nor its files can be in root's home.
        self.home = Path(tempfile.mkdtemp(prefix="winnow-postgres-"))
        self.home.chmod(0o755)
        self.databases = 0
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        create = ["micromamba", "create", "-q", "-y", "-p", self.home / "env", "-c", "conda-forge"]
        subprocess.run([*create, *PACKAGES], check=True, stdout=subprocess.DEVNULL)
        programs, data = self.home / "env/bin", self.home / "data"
        data.mkdir()
        if user:
            shutil.chown(data, "nobody")
        initdb = [programs / "initdb", "-U", "winnow", "-E", "UTF8", "--locale=C", "-N", "-D", data]
        initdb += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, cwd=data, **user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        command = ["setpriv", "--pdeathsig=INT", programs / "postgres", "-D", data, "-k", data]
        command += ["-h", "127.0.0.1", "-p", str(self.port), "--fsync=off", "--timezone=UTC"]
        command += ["--default_text_search_config=pg_catalog.english"]
        with open(self.home / "log", "wb") as log:
            self.process = subprocess.Popen(command, stderr=log, cwd=data, **user)
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        wait_until(lambda: self.has_ended() or subprocess.run(ready, check=False).returncode == 0)
        assert not self.has_ended(), (self.home / "log").read_text()
        return self

    def __exit__(self, *error):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE)
        shutil.rmtree(self.home)

    def has_ended(self):
        return self.process.poll() is not None

    def connect(self):
        self.databases += 1
        return fresh_database(self.port, f"d{self.databases}")
