import pytest

from asyncq import Fail, current_job


class Steps:
    """Tasks for workflows to use, which note each run."""

    def __init__(self, queue):
        self.ran = []
        self.broken = set()

        @queue.task
        async def do(name: str) -> str:
            self.ran.append(name)
            if name in self.broken:
                raise Fail(f"{name} is broken")
            return name.upper()

        @queue.task(backoff=60)
        async def take_minutes(name: str, minutes: int) -> str:
            if current_job().attempt <= minutes:
                raise RuntimeError("not yet")
            return await do(name)

        self.do, self.take_minutes = do, take_minutes


@pytest.fixture
def steps(queue):
    return Steps(queue)
