"""SQLite URLs that other tools read as more than a file's name."""

import pytest

from asyncq import Queue, UsageError
from tests.support.tasks import echo


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///jobs.db?timeout=30",
        "sqlite:///jobs.db?mode=memory",
        "sqlite+aiosqlite:////data/jobs.db?password=hunter2",
        "sqlite:///my%20jobs.db",
        "sqlite:///file:jobs.db",
        "sqlite+aiosqlite:jobs.db",
        "sqlite+pysqlcipher:///jobs.db",
        "file:jobs.db",
        "file:/data/jobs.db?mode=ro",
        "file::memory:?cache=shared",
        ":memory:?cache=shared",
    ],
)
def test_it_is_refused_with_the_form_to_use(url):
    with pytest.raises(UsageError, match="sqlite:///") as caught:
        Queue(url)
    assert "hunter" not in str(caught.value)


async def test_the_refusal_leads_to_jobs_in_a_file_of_the_whole_name(tmp_path):
    path = tmp_path / "jobs.db?timeout=30"
    async with Queue(path) as queue:
        queue.include(echo)
        await queue.enqueue(echo(1))
    with pytest.raises(UsageError, match="give its absolute path"):
        Queue(f"sqlite:///{path}")
    async with Queue(str(path)) as queue:
        assert await queue.count() == 1
