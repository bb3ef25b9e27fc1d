"""The files in doors/postgres/: statements, each with what PostgreSQL gives for it.

A statement ends with a semicolon at the end of a line, and a blank line parts it from the next.
Under it come `----` and its result: the columns and rows, or the tag, or the error. One that
follows `-- differs: REASON` has winnow's result, which is meant not to be PostgreSQL's.
"""

import re
from dataclasses import dataclass
from itertools import takewhile

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus

from program import ROOT

FILES = sorted((ROOT / "tests/doors/postgres").glob("*.test"))
RULE = "\n----\n"


@dataclass
class Case:
    text: str  # With its comments.
    expected: str

    @property
    def differs(self):
        comments = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return any(line.startswith("-- differs: ") for line in comments)

    @property
    def is_comment(self):
        return all(line.startswith("--") for line in self.text.splitlines())


def read_cases(path):
    blocks = re.split(r"\n\n+", path.read_text().strip("\n"))
    return [Case(*block.partition(RULE)[::2]) for block in blocks]


def shown(value):
    """On one line that is not blank and does not end in a space."""
    if value is None:
        return "NULL"
    text = value.decode().replace("\n", "\\n").replace("\r", "\\r")
    return f"'{text}'" if text in ("", "NULL") or text != text.strip() else text


class Runner:
    def __init__(self, connection):
        self.connection = connection
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        self.types = dict(connection.execute("SELECT oid, typname FROM pg_type").fetchall())

    def run(self, case):
        result = self.connection.pgconn.exec_(case.text.encode())
        if result.status == ExecStatus.FATAL_ERROR:
            state = result.error_field(DiagnosticField.SQLSTATE)
            if state is None:
                raise psycopg.OperationalError(f"the connection ended at: {case.text}")
            message = result.error_field(DiagnosticField.MESSAGE_PRIMARY)
            return f"ERROR {state.decode()}: {shown(message)}"
        if result.status != ExecStatus.TUPLES_OK:
            return shown(result.command_status)
        columns = range(result.nfields)
        heads = (f"{shown(result.fname(i))} {self.types.get(result.ftype(i))}" for i in columns)
        lines = ["(" + ", ".join(heads) + ")"]
        for row in range(result.ntuples):
            lines.append(" | ".join(shown(result.get_value(row, i)) for i in columns) or "()")
        return "\n".join(lines)


def check(connection, path, is_winnow):
    runner = Runner(connection)
    cases = [case for case in read_cases(path) if not case.is_comment]
    assert cases
    wrong = []
    for case in cases:
        got = runner.run(case)
        # On PostgreSQL, one that is said to differ must do so.
        if (got == case.expected) != (is_winnow or not case.differs):
            wrong.append(f"{case.text}\n  expected: {case.expected}\n       got: {got}")
    if wrong:
        raise AssertionError(f"{len(wrong)} of {len(cases)} are wrong:\n" + "\n".join(wrong))
