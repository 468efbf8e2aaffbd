"""A database that is not in UTF8 is refused, with a way out that keeps its jobs."""

import os
import re
import subprocess

import pytest

from asyncq import Queue, StoreError
from tests.support.servers import OwnServer, sql
from tests.support.tasks import echo
from tests.support.waiting import drain, result

GROUP = "é" * 150  # longer in bytes than the prefix that is indexed


@pytest.fixture(scope="module")
def server():
    with OwnServer() as server:
        yield server


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
async def test_the_commands_in_the_refusal_move_the_jobs(server, encoding, monkeypatch):
    old, new = encoding.lower(), f"{encoding.lower()}_moved"
    await sql(server.url(), f"CREATE DATABASE {old} ENCODING '{encoding}' TEMPLATE template0")
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("asyncq.store.postgres.connections._require_utf8", lambda *_: None)
        async with Queue(server.url(old)) as queue:
            queue.include(echo)
            job = await queue.enqueue(echo("café"), group=GROUP)

    with pytest.raises(StoreError, match=f"{encoding}.*UTF8") as caught:
        async with Queue(server.url(old)) as queue:
            await queue.count()
    assert caught.type is StoreError
    path = f"{server.binaries}:{os.environ['PATH']}"
    environment = {
        "PATH": path,
        "PGHOST": "127.0.0.1",
        "PGPORT": str(server.port),
        "PGUSER": "postgres",
    }
    for command in re.findall("`(.*?)`", str(caught.value)):
        command = command.replace("OLD", old).replace("NEW", new)
        subprocess.run(command, shell=True, env=environment, check=True)

    async with Queue(server.url(new)) as queue:
        queue.include(echo)
        later = await queue.enqueue(echo("€😀"))
        await drain(queue)
        assert [info.id for info in await queue.jobs(group=GROUP)] == [job.id]
        assert [await result(queue.job(job.id)), await result(later)] == ["café", "€😀"]
