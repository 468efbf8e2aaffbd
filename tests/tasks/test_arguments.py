"""Arguments and results arrive as they were given, or are refused."""

import enum
import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

import asyncq
from asyncq import InvalidArguments, JobFailed
from tests.support.stores import sqlite_only
from tests.support.waiting import outcome, result


class Colour(enum.Enum):
    RED = "red"


class User(BaseModel):
    name: str
    born: date | None = None


class Admin(User):
    level: int = 1


class Aliased(BaseModel):
    user_name: str = Field(alias="userName")


class Upload(BaseModel):
    parts: list[bytes]
    by: Aliased
    at: datetime
    sizes: set[Decimal]


UPLOAD = Upload(
    parts=[b"\x89PNG", b"text"],
    by=Aliased(userName="Ann"),
    at=datetime(2030, 1, 2, tzinfo=UTC),
    sizes={Decimal("0.10")},
)


@dataclass
class Order:
    buyer: User
    prices: list[Decimal]


def identity(annotation, received, name="identity"):
    @asyncq.task(name=name)
    async def task(value: annotation) -> annotation:
        received.append(value)
        return value

    return task


FAITHFUL = [
    (User, User(name="Ann", born=date(1990, 1, 2))),
    (Order, Order(User(name="Ann"), [Decimal("0.10")])),
    (datetime, datetime(2030, 1, 2, 3, 4, 5, 678, UTC)),
    (datetime, datetime(2030, 1, 2, tzinfo=timezone(timedelta(hours=5, minutes=30)))),
    (datetime, datetime(2030, 1, 2)),
    (timedelta, timedelta(days=400, microseconds=1)),
    (UUID, UUID(int=7)),
    (Decimal, Decimal("12345678901234567890.1234567890")),
    (Colour, Colour.RED),
    (bytes, bytes(range(256))),
    (Upload, UPLOAD),
    (tuple[Upload, bytes, Colour], (UPLOAD, b"\xff", Colour.RED)),
    (Any, {"$asyncq.bytes": "aGk="}),
    (set[int], {3, 1, 2}),
    (tuple[int, str], (1, "a")),
    (dict[int, list[bytes]], {1: [b"\xff"]}),
    (int, 2**70),
    (float, 0.1 + 0.2),
    (float, 1e300),
    (str, "NUL \x00, quotes '\", \\u0000, é and \N{SNOWMAN}"),
    (int | None, None),
    (Any, {"z": 1, "a": [1.0, True, None]}),
]


async def test_values_arrive_equal_and_in_their_types(queue, box):
    received = [[] for _ in FAITHFUL]
    jobs = []
    for index, (annotation, value) in enumerate(FAITHFUL):
        task = identity(annotation, received[index], f"task{index}")
        queue.include(task)
        jobs.append(await queue.enqueue(task(value)))
    await box.run()
    for (_, value), seen, job in zip(FAITHFUL, received, jobs, strict=True):
        returned = await result(job)
        assert seen == [value] == [returned]
        assert type(seen[0]) is type(value) is type(returned)
    assert repr(received[-1][0]) == repr(FAITHFUL[-1][1])  # key order, and 1.0 is not 1


@sqlite_only
@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (SecretStr, SecretStr("hunter2")),
        (float | None, math.inf),
        (Aliased, Aliased(userName="Ann")),
        (User, Admin(name="Ann", level=9)),
        (Any, (1, 2)),
        (Any, {1, 2}),
        (Any, {1: "a"}),
        (Any, b"bytes"),
        (Any, Colour.RED),
        (Any, [User(name="Ann")]),
        (dict[str, Any], {"when": datetime(2030, 1, 2, tzinfo=UTC)}),
        (str | UUID, UUID(int=7)),
        (str, "lone \ud800"),
    ],
    ids=lambda value: ascii(value)[:30],
)
async def test_a_value_that_json_would_change_arrives_intact_or_is_refused(
    queue, box, annotation, value
):
    received = []
    task = identity(annotation, received)
    queue.include(task)
    try:
        await queue.enqueue(task(value))
    except InvalidArguments:
        assert await queue.count() == 0
    else:
        await box.run()
        assert received == [value] and type(received[0]) is type(value)


@sqlite_only
async def test_a_validator_does_not_change_a_value_twice(queue, box):
    received = []
    task = identity(Annotated[int, AfterValidator(lambda n: n + 1)], received)
    queue.include(task)
    try:
        await queue.enqueue(task(1))
    except InvalidArguments:
        assert await queue.count() == 0
    else:
        await box.run()
        assert received == [2]


@pytest.mark.parametrize("value", [object(), print, iter([1])], ids=["object", "function", "iter"])
def test_nothing_is_pickled(value):
    with pytest.raises(InvalidArguments):
        identity(Any, [])(value)


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(InvalidArguments):
        identity(Any, [])(loop)


async def test_ordinary_coercion_is_allowed():
    assert await identity(int, [])("7") == 7
    assert await identity(User, [])({"name": "Ann"}) == User(name="Ann")


async def test_arguments_may_be_named_like_options(queue, box):
    @queue.task
    async def awkward(self: int, delay: int, priority: int, id: int, json: int, model_config: int):
        return [self, delay, priority, id, json, model_config]

    job = await queue.enqueue(awkward(self=1, delay=2, priority=3, id=4, json=5, model_config=6))
    await box.run()
    assert await result(job) == [1, 2, 3, 4, 5, 6]
    assert (await job.info()).priority == 0


async def test_every_kind_of_parameter_works(queue, box):
    @queue.task
    async def mixed(a: int, /, b: int = 2, *rest: int, c: int, _d: int = 5, **more: int):
        return [a, b, list(rest), c, _d, more]

    job = await queue.enqueue(mixed(1, 2, "3", c=4, e="6"))
    await box.run()
    assert await result(job) == [1, 2, [3], 4, 5, {"e": 6}]


async def test_changing_a_value_after_the_enqueue_does_not_reach_the_job(queue, box):
    task = identity(list[int], [])
    queue.include(task)
    numbers = [1]
    job = await queue.enqueue(task(numbers))
    numbers.append(2)
    await box.run()
    assert await result(job) == [1]


@pytest.mark.parametrize(("annotation", "value"), [(Any, object()), (int, "seven")])
async def test_a_result_that_cannot_be_stored_fails_one_job(queue, box, runs, annotation, value):
    @queue.task(retries=0)
    async def unstorable() -> annotation:
        return value

    bad, good = await queue.enqueue_many([unstorable(), runs.task()()])
    await box.run()
    with pytest.raises(JobFailed, match=r"(?i)result|return"):
        await result(bad)
    assert [await outcome(bad), await outcome(good)] == [("failed", 1), ("succeeded", 1)]
