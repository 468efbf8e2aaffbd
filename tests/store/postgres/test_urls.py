"""PostgreSQL URLs as providers hand them out, and what a wrong one is told."""

import asyncio
import logging
import traceback
from urllib.parse import quote

import pytest

from asyncq import AsyncqError, Queue, StoreError, StoreUnavailable, UsageError
from tests.support.network import with_parts
from tests.support.postgres import free_port
from tests.support.processes import Processes
from tests.support.servers import OwnServer, pgbouncer, sql
from tests.support.stores import store_of
from tests.support.tasks import echo
from tests.support.waiting import drain, result

PASSWORD = "hunter2@/?#:& +é[hunter3"
ENCODED = quote(PASSWORD, safe="")


@pytest.fixture(scope="module")
def server():
    """`ann` owns the database `app`, and has a store there. `bob` may only log in."""
    with OwnServer(tls=True) as server:
        for statement in (
            f"CREATE ROLE ann LOGIN PASSWORD '{PASSWORD}'",
            "CREATE ROLE bob LOGIN PASSWORD 'hunter2'",
            "CREATE DATABASE app OWNER ann",
            "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        ):
            asyncio.run(sql(server.url(), statement))
        asyncio.run(count(fill("postgresql://{ann}@{host}/app", server)))
        yield server


def fill(form, server):
    return form.format(
        ann=f"ann:{ENCODED}",
        encoded=ENCODED,
        plus=quote(PASSWORD, safe="+"),
        raw=PASSWORD,
        host=f"127.0.0.1:{server.port}",
        port=server.port,
        closed=f"127.0.0.1:{free_port()}",
        folder=server.folder,
    )


async def count(url):
    async with Queue(url) as queue:
        return await queue.count()


async def refusal(url, caplog):
    """The error that `url` gets, which must be one sentence that gives no password away."""
    caplog.set_level(logging.DEBUG, "asyncq")
    with pytest.raises(AsyncqError) as caught:
        await count(url)
    error = caught.value
    assert "hunter" not in "".join([*traceback.format_exception(error), repr(error), caplog.text])
    assert str(error).endswith(".") and "\n" not in str(error)
    return error


@pytest.mark.parametrize(
    "form",
    [
        "postgres://{ann}@{host}/app",
        "postgresql+asyncpg://{ann}@{host}/app?ssl=true&prepared_statement_cache_size=0",
        " postgresql+psycopg://{ann}@{host}/app?connect_timeout=10&keepalives_idle=30\n",
        "postgresql://ann:{raw}@{host}/app?sslmode=disable",
        "postgresql://{ann}@{host}/app?sslmode=require&channel_binding=prefer",
        "postgresql://{ann}@{host}/app?sslmode=no-verify&pgbouncer=true&schema=public",
        "postgresql://{ann}@localhost:{port}/app?sslmode=verify-full&sslrootcert={folder}/data/server.crt",
        "postgresql://{host}/app?user=ann&password={encoded}&application_name=me@home",
        "postgresql://{ann}@{closed},{host}/app?target_session_attrs=read-write",
        "postgresql://ann@/app?host={folder}&port={port}",
        "postgresql://ann@{host}/app?password={plus}",
        "postgresql://bob:hunter2@127.0.0.1/nope?user=ann&password={encoded}&port={port}&dbname=app",
        "postgresql://{ann}@{host}/app?options=-c+search_path%3Dpublic&gssencmode=prefer",
        "postgresql://{ann}@{host}/app?search_path=nope,+public&client_encoding=LATIN1",
    ],
)
async def test_a_url_form_works(server, form, caplog):
    caplog.set_level(logging.DEBUG, "asyncq")
    async with Queue(fill(form, server)) as queue:
        queue.include(echo)
        job = await queue.enqueue(echo("€"))
        await drain(queue)
        assert await result(job) == "€"
        assert "hunter" not in repr(queue) + repr(store_of(queue).location) + caplog.text


async def test_the_systems_certificates_can_vouch_for_the_server(server, monkeypatch, caplog):
    url = fill(
        "postgres://{ann}@localhost:{port}/app?sslmode=verify-full&sslrootcert=system", server
    )
    assert "certificate verify failed" in str(await refusal(url, caplog))
    monkeypatch.setenv("SSL_CERT_FILE", f"{server.folder}/data/server.crt")
    assert await count(url) == await count(fill("postgres://{ann}@{host}/app", server))


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("ann:hunter2@{host}/app", ["authentication failed", "check the user and the password"]),
        ("{host}/app?user=ann&password=hunter2&hunter3", ["authentication failed"]),
        ("ann@{host}/app", ["password"]),
        ("{ann}@{host}/nope", ['"nope" does not exist', "create the database"]),
        ("bob:hunter2@{host}/postgres", ["permission denied for schema public", "grant"]),
        ("bob:hunter2@{host}/app", ["permission denied for table asyncq_", "grant"]),
        ("{ann}@{host}/app?search_path=nope", ["search_path", "create the schema"]),
        ("{ann}@{host}/app?sslmode=sure", ["not valid", "sslmode"]),
        ("{ann}@{host}/app?colour=red", ["colour"]),
        ("{ann}@{host}/app?sslmode=verify-ca&sslrootcert={folder}/nope", ["sslrootcert does not"]),
        ("{ann}@{host}/app?sslmode=require&sslcrl={folder}/nope", ["sslcrl does not"]),
        ("{ann}@{host}/app?sslmode=disable&sslrootcert=system", ["not valid", "needs TLS"]),
        ("{ann}@{host}/app?target_session_attrs=best", ["not valid", "read-write"]),
        ("{ann}@{host}/app?service=nope", ["'nope' is not in"]),
        ("{ann}@{host}/app?oauth_client_secret=hunter2", ["oauth_client_secret"]),
        ("ann:hunter2@{closed},{host}/app", ["authentication failed"]),
        ("{ann}@127.0.0.1:99999/app", ["not valid", "port"]),
    ],
)
async def test_a_mistake_is_named_at_once(server, form, words, caplog, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    error = await refusal(fill(f"postgresql://{form}", server), caplog)
    assert type(error) is StoreError, error  # waiting cannot help
    assert all(word in str(error) for word in ["127.0.0.1", *words]), error


async def test_an_unreachable_server_is_named(caplog, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0.3)
    monkeypatch.setattr("asyncq.store.batching._WARN_AFTER", 0)
    place = f"127.0.0.1:{free_port()}/app"
    error = await refusal(f"postgresql://ann:{ENCODED}@{place}?sslpassword=hunter4", caplog)
    assert isinstance(error, StoreUnavailable)
    assert place in str(error) and "check that its server runs" in str(error)
    assert place in caplog.text


async def test_a_poolers_refusals_are_named_at_once(server, caplog, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0)
    async with pgbouncer(fill("postgres://bob:hunter2@{host}/app", server), "transaction") as url:
        for wrong, advice in (
            (with_parts(url, user="bob:hunter3"), "check the user and the password"),
            (url.replace("/app", "/nope"), "create the database"),
            (f"{url}?search_path=jobs", "set that option on the role"),
            (f"{url}?sslmode=require", "turn TLS on"),
        ):
            error = await refusal(wrong, caplog)
            assert type(error) is StoreError and advice in str(error), error


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2",
        "postgresql://ann:hunter2@127.0.0.1:port/app",
        "postgresql+asyncpg:/app?password=hunter2",
        "postgresql:/ann:hunter2@127.0.0.1/app",
        "'postgresql://ann:hunter2@127.0.0.1/app'",
        "jdbc:postgresql://127.0.0.1/app?password=hunter2",
        "ann:hunter2@127.0.0.1/app",
        "user=ann password=hunter2 host=127.0.0.1",
    ],
)
def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(UsageError, match="postgresql://user:password@") as caught:
        Queue(url)
    assert "hunter" not in str(caught.value)


async def test_the_command_says_what_is_wrong_in_one_line(server, journal):
    with Processes(fill("postgres://ann:hunter2@{host}/app", server), journal) as processes:
        worker = processes.worker()
        assert await worker.exit_code() == 1
    (line,) = worker.output.splitlines()
    assert "authentication failed" in line and "hunter" not in line


async def test_without_the_extra_the_error_gives_the_install_command(journal):
    script = """
        sys.modules["asyncpg"] = None
        try:
            asyncio.run(queue.count())
        except asyncq.AsyncqError as error:
            print(error)
    """
    with Processes(f"postgres://ann:hunter2@127.0.0.1:{free_port()}/app", journal) as processes:
        output = await processes.script(script).succeeds()
    assert "pip install 'asyncq[postgres]'" in output and "hunter" not in output
