"""A short chaos run. `python -m tests.chaos` is the long one."""

from tests.chaos.cluster import FAULTS, Cluster
from tests.chaos.run import run


async def test_no_promise_is_broken_under_kills_freezes_and_shutdowns(url, tmp_path):
    problems, figures = await run(url, tmp_path, jobs=2_000, faults=6, seed=1)
    assert problems == []
    assert figures["jobs acknowledged"] >= 2_000
    assert figures["steps"]
    assert figures["SIGKILL"] and figures["SIGSTOP"] and figures["SIGTERM"]


async def test_none_is_broken_across_a_link_that_fails_and_servers_that_do(postgres_url, tmp_path):
    async with Cluster() as cluster:
        problems, figures = await run(cluster.url, tmp_path, 1_500, len(FAULTS), 1, cluster)
    assert problems == []
    assert figures["jobs acknowledged"] >= 1_500
    assert figures["steps"]
    assert all(figures[fault] for fault in FAULTS)
