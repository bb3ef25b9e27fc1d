"""Users and certificates for a test's server, and clients that log in."""

import base64
import http.client
import json
import subprocess

from resp import Resp
from serving import PATIENCE

ROLES = ("read", "write", "admin")


def password_of(user):
    return f"{user}'s pässword"


def add_user(winnow, name, role, password=None):
    typed = f"{password or password_of(name)}\n".encode()
    winnow.ok("users", "--data-dir", "db", "add", name, "--role", role, input=typed)


def add_a_user_for_each_role(winnow):
    for role in ROLES:
        add_user(winnow, role, role)


def make_certificate(folder, name="server"):
    """It signs itself, and is for 127.0.0.1."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return certificate, key


def basic(user, password=None):
    pair = f"{user}:{password_of(user) if password is None else password}"
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}


def ask(server, method, path, body=None, headers=None, tls=None):
    """The status and body of one request."""
    address = ("127.0.0.1", server.http_port)
    link = (
        http.client.HTTPSConnection(*address, timeout=PATIENCE, context=tls)
        if tls
        else http.client.HTTPConnection(*address, timeout=PATIENCE)
    )
    try:
        link.request(
            method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        reply = link.getresponse()
        return reply.status, reply.read().decode()
    finally:
        link.close()


def mysql_as(server, user, **options):
    return server.connect(user=user, password=password_of(user).encode(), **options)


def postgres_as(server, user, **options):
    return server.pg(user=user, password=password_of(user), **options)


def valkey_as(server, user):
    client = Resp(server.valkey_port)
    assert client("AUTH", user, password_of(user)) == "OK"
    return client
