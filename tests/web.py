"""Reaches a server's HTTP door."""

import http.client
import json
import socket

from serving import PATIENCE


def strict_json(body):
    """As a strict reader takes it: UTF-8, with no NaN and no repeated key."""

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), pairs
        return dict(pairs)

    def refuse(word):
        raise ValueError(word)

    return json.loads(body.decode(), object_pairs_hook=unique, parse_constant=refuse)


def request(path, body=b"", *headers, method="POST", version="1.1"):
    lines = [f"{method} {path} HTTP/{version}", "Host: 127.0.0.1", *headers]
    lines += [f"Content-Length: {len(body)}"] if body else []
    return "\r\n".join([*lines, "", ""]).encode() + body


class Wire:
    """A connection that sends bytes as they are given."""

    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.http_port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def head(self):
        status = int(self.file.readline().split()[1])
        self.headers = http.client.parse_headers(self.file)
        return status

    def chunks(self):
        """It ends with None, unless the last chunk never comes."""
        while line := self.file.readline():
            chunk = self.file.read(int(line, 16))
            assert self.file.read(2) == b"\r\n"
            yield chunk or None
            if not chunk:
                return

    def reply(self):
        status = self.head()
        assert self.headers["Content-Type"].startswith("application/json")
        if self.headers["Transfer-Encoding"] == "chunked":
            *pieces, last = self.chunks()
            assert last is None
            return status, strict_json(b"".join(pieces))
        return status, strict_json(self.file.read(int(self.headers["Content-Length"] or -1)))

    def is_closed(self):
        try:
            return self.file.read(1) == b""
        except ConnectionResetError:
            return True

    def close(self):
        self.file.close()
        self.socket.close()


class Web(Wire):
    """One that sends whole requests."""

    def post(self, path, body, *headers):
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        self.send(request(path, text if isinstance(text, bytes) else text.encode(), *headers))
        return self.reply()

    def ok(self, path, body):
        status, reply = self.post(path, body)
        assert status == 200, reply
        return reply

    def error(self, path, body, status=400):
        got, reply = self.post(path, body)
        assert got == status, reply
        return reply["error"] if isinstance(reply["error"], str) else reply["error"]["reason"]

    def sql(self, statements):
        return self.ok("/sql?mode=raw", statements)

    def rows(self, statement):
        return [tuple(row.values()) for row in self.sql(statement)[0]["data"]]

    def search(self, **parts):
        return self.ok("/search", {"table": "t"} | parts)

    def hits(self, **parts):
        return self.search(**parts)["hits"]["hits"]

    def ids(self, query=None, **parts):
        return [hit["_id"] for hit in self.hits(query=query, **parts)]
