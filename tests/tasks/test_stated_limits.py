"""Values at a limit work; past it, the error names the limit."""

import random
from typing import Any

import pytest

from asyncq import AsyncqError, Concurrency, InvalidArguments, Queue, Rate
from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import result, state

MIB = 2**20


def nested(depth):
    value = 0
    for _ in range(depth):
        value = [value]
    return value


TOO_MUCH = {
    "large": (lambda: "x" * (16 * MIB + 1), "16 MiB"),
    "large in bytes": (lambda: "é" * (9 * MIB), "16 MiB"),
    "deep": (lambda: nested(101), "100"),
    "deeper than the stack": (lambda: nested(5000), "100"),
}


@pytest.mark.parametrize(
    "make", [lambda: "x" * (16 * MIB - 100), lambda: nested(99)], ids=["large", "deep"]
)
async def test_a_value_just_inside_the_limits_makes_the_round_trip(queue, box, make):
    queue.include(echo)
    job = await queue.enqueue(echo(make()))
    await box.run()
    intact = await result(job) == make()  # kept out of the assert, which would print 16 MiB
    assert intact


@sqlite_only
@pytest.mark.parametrize("case", TOO_MUCH)
async def test_arguments_past_a_limit_are_refused(queue, case):
    make, limit = TOO_MUCH[case]
    queue.include(echo)
    with pytest.raises(InvalidArguments, match=limit) as caught:
        await queue.enqueue(echo(make()))
    assert len(str(caught.value)) < 1000


@sqlite_only
@pytest.mark.parametrize("case", TOO_MUCH)
async def test_a_result_past_a_limit_fails_the_job(queue, box, case):
    make, limit = TOO_MUCH[case]

    @queue.task(retries=0)
    async def work() -> Any:
        return make()

    job = await queue.enqueue(work())
    await box.run()
    info = await job.info()
    assert info.state == "failed" and limit in info.error


async def test_names_groups_keys_and_sessions_may_have_1024_characters(queue, box, runs):
    # Four bytes each and incompressible, so too long for a PostgreSQL index entry.
    text = "".join(map(chr, random.Random(0).sample(range(0x20000, 0x2A000), 1024)))
    limits = {"rate": Rate(1, key="key", name=text), "concurrency": Concurrency(1, key="key")}
    work = runs.task(text, unique="key", **limits)
    job = await queue.enqueue(work(7, text), group=text, session=text)
    await queue.pause(text)
    await queue.resume(text)
    await box.run()
    assert await state(job) == "succeeded"
    assert await queue.count(task=text, group=text, session=text) == 1


@sqlite_only
@pytest.mark.parametrize("what", ["name", "rate", "group", "session", "key"])
async def test_longer_ones_are_refused(queue, what):
    def text(of):
        return "x" * (1025 if of == what else 1)

    with pytest.raises(AsyncqError, match=r"1,?024"):
        rate = Rate(1, key="key", name=text("rate"))
        work = queue.task(name=text("name"), rate=rate)(lambda key: None)
        await queue.enqueue(work(text("key")), group=text("group"), session=text("session"))


async def test_stored_error_text_is_cut(queue, box):
    @queue.task(retries=0)
    async def verbose() -> None:
        raise ValueError("é" * MIB)

    job = await queue.enqueue(verbose())
    await box.run()
    error = (await job.info()).error
    assert "ValueError" in error and 1000 < len(error.encode()) <= 64 * 1024


async def test_an_error_about_a_store_hides_its_password():
    with pytest.raises(AsyncqError, match="mysql") as caught:
        await Queue("mysql://ann:hunter2@127.0.0.1/jobs").count()
    assert "hunter2" not in str(caught.value)
    assert "hunter2" not in repr(Queue("postgresql://ann:hunter2@127.0.0.1/jobs"))


@sqlite_only
async def test_a_huge_value_is_refused_in_little_memory(processes):
    script = """
        import resource
        from pydantic import BaseModel

        class Upload(BaseModel):
            data: bytes

        @queue.task
        async def store(data: bytes = b"", upload: Upload | None = None, tree: list = ()): ...

        def refused(**arguments):
            try:
                store(**arguments)
            except asyncq.InvalidArguments as error:
                return "16 MiB" in str(error)

        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        tree, data = [], bytes(300_000_000)
        for _ in range(40):
            tree = [tree, tree]
        assert refused(data=data) and refused(upload=Upload(data=data)) and refused(tree=tree)
        assert refused(tree=["x" * 10**6] * 10**4)
    """
    await processes.script(script).succeeds()


async def test_a_huge_result_fails_its_job(queue, box):
    @queue.task
    async def grow() -> list:
        tree = []
        for _ in range(40):
            tree = [tree, tree]
        return tree

    job = await queue.enqueue(grow())
    await box.run()
    assert "16 MiB" in (await job.info()).error
