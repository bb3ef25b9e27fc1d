import subprocess

from program import PROGRAM


def test_listening_beyond_loopback_gives_a_warning(tmp_path):
    """In a network namespace of its own, where nobody can reach it."""
    command = ["unshare", "--map-root-user", "--net", PROGRAM, "serve", "--bind", "0.0.0.0"]
    with subprocess.Popen(
        [*command, "--data-dir", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        ready = server.stdout.readline()
        server.terminate()
        assert b"anyone who can reach it" in server.stderr.read()
    assert b"MySQL on 0.0.0.0:9306; HTTP on 0.0.0.0:9308" in ready
