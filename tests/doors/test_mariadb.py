"""MariaDB's command-line client, and its JDBC driver."""

import subprocess
from pathlib import Path

import pytest

from serving import PATIENCE, slow_query


def output(server, *arguments, **options):
    done = server.client("mariadb", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_script_runs(server):
    script = """
        CREATE TABLE t (title TEXT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2');
        INSERT INTO t VALUES (1, 'wheat; 小麦', (1, 0)), (2, 'chaff', (0, 2)), (3, NULL, (9, 9));
        BEGIN; DELETE FROM t WHERE id = 1; ROLLBACK;
        use shop
        DELIMITER //
        SELECT id, title, knn_dist() d FROM t WHERE knn(v, 3, (0, 0)); SELECT DATABASE() db//
    """
    assert output(server, input=script).splitlines() == [
        "id\ttitle\td",
        "1\twheat; 小麦\t1.000000",
        "2\tchaff\t4.000000",
        "3\tNULL\t162.000000",
        "db",
        "shop",
    ]


def test_an_error_stops_a_script(server):
    done = server.client("mariadb", input="SELECT 1;\nSELECT * FROM missing;\nSELECT 2;")
    assert (done.returncode, done.stdout) == (1, "1\n1\n")
    assert "ERROR 1146 (42S02) at line 2" in done.stderr


@pytest.mark.parametrize("password", [[], ["-psecret"]])
@pytest.mark.parametrize(
    "method", ["mysql_native_password", "caching_sha2_password", "client_ed25519"]
)
def test_any_login_is_let_in(server, method, password):
    assert output(server, f"--default-auth={method}", *password, "-Ne", "SELECT 7") == "7\n"


def test_status_and_ping(serve):
    server = serve(config="mysql_version_string = 5.7.99-mine")
    status = output(server, "-e", "status")
    assert "5.7.99-mine winnow" in status and "Threads: 1" in status
    assert server.client("mariadb-admin", "ping").stdout == "mysqld is alive\n"


def test_the_jdbc_driver(server, db, tmp_path):
    (tmp_path / "slow.sql").write_text(slow_query(db))
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/mariadb-java-client.jar"]
    program = [Path(__file__).with_name("JdbcCheck.java"), str(server.port), tmp_path / "slow.sql"]
    done = subprocess.run(
        java + program, capture_output=True, text=True, timeout=3 * PATIENCE, check=False
    )
    assert done.stdout == "passed with false\npassed with true\n", done.stderr
