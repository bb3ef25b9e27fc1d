import contextlib

import pytest

from program import Winnow

pytest.register_assert_rewrite("guarded", "resp", "serving", "web")

from real_postgres import RealPostgres  # noqa: E402
from resp import Resp  # noqa: E402
from serving import Server  # noqa: E402
from web import Web  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "real_postgres" in item.fixturenames or parameters.get("any_pg") == "real_pg":
            item.add_marker("reference")


@pytest.fixture
def winnow(tmp_path):
    return Winnow(tmp_path)


@pytest.fixture
def serve(winnow):
    """Starts servers on the database db, each of which must stop cleanly when the test ends.

    `config` is the body of a searchd section.
    """
    with contextlib.ExitStack() as stack:

        def start(
            *flags,
            config=None,
            data_dir="db",
            port="auto",
            http="auto",
            valkey="auto",
            postgres="auto",
            **options,
        ):
            arguments = [*flags]
            arguments += ["--data-dir", data_dir] if data_dir else []
            arguments += ["--mysql-port", port] if port else []
            arguments += ["--http-port", http] if http else []
            arguments += ["--valkey-port", valkey] if valkey else []
            arguments += ["--postgres-port", postgres] if postgres else []
            if config is not None:
                text = f"searchd {{\n{config}\n}}\n"
                arguments += ["--config", winnow.write("winnow.conf", text.encode())]
            server = Server(winnow, arguments, **options)
            stack.callback(lambda: server.ended or server.stop())
            return server

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def db(server):
    return server.connect()


@pytest.fixture
def web(server):
    web = Web(server)
    web.sql("SELECT 1")  # A connection that stays silent is soon closed.
    return web


@pytest.fixture
def kv(server):
    with Resp(server.valkey_port) as client:
        yield client


@pytest.fixture
def pg(server):
    return server.pg()


@pytest.fixture(scope="session")
def real_postgres():
    with RealPostgres() as running:
        yield running


@pytest.fixture
def real_pg(real_postgres):
    with contextlib.closing(real_postgres.connect()) as connection:
        yield connection


@pytest.fixture(params=["pg", "real_pg"], ids=["winnow", "reference"])
def any_pg(request):
    """Runs a test on winnow, and on PostgreSQL, which shows that it expects the right things."""
    return request.getfixturevalue(request.param)
