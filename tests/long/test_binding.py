"""Listening beyond loopback, in a network namespace of its own, where nobody else can reach it."""

import subprocess

from guarded import add_user, make_certificate
from program import PROGRAM

SERVE = ["unshare", "--map-root-user", "--net", PROGRAM, "serve", "--bind", "0.0.0.0"]


def ready_line_and_log(folder, *flags):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SERVE, "--data-dir", folder / "db", *flags], **pipes) as server:
        ready = server.stdout.readline()
        server.terminate()
        return ready, server.stderr.read()


def test_with_no_user_it_takes_a_flag(tmp_path):
    ready, log = ready_line_and_log(tmp_path)
    assert not ready and b"there is no user" in log
    ready, log = ready_line_and_log(tmp_path, "--allow-anyone-without-password")
    assert b"MySQL on 0.0.0.0:9306; HTTP on 0.0.0.0:9308" in ready
    assert b"anyone who can reach it" in log


def test_with_a_user_it_warns_until_it_has_tls(winnow, tmp_path):
    add_user(winnow, "ann", "admin")
    ready, log = ready_line_and_log(tmp_path)
    assert ready and b"can be overheard" in log
    certificate, key = make_certificate(tmp_path)
    ready, log = ready_line_and_log(tmp_path, "--tls-cert", certificate, "--tls-key", key)
    assert ready and b"warning" not in log
