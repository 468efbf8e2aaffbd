"""A short chaos run. `python -m tests.chaos` is the long one."""

from tests.chaos.run import run


async def test_no_promise_is_broken_under_kills_freezes_and_shutdowns(url, tmp_path):
    problems, figures = await run(url, tmp_path, jobs=2_000, faults=6, seed=1)
    assert problems == []
    assert figures["jobs acknowledged"] >= 2_000
    assert figures["SIGKILL"] and figures["SIGSTOP"] and figures["SIGTERM"]
