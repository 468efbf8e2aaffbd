"""Tasks that are made of partials, methods and decorated functions, and calls as coroutines."""

import asyncio
import functools
import inspect

import anyio
import pytest
from pydantic import BaseModel

import asyncq
from asyncq import InvalidArguments, Rate, UsageError
from tests.support.tasks import echo
from tests.support.waiting import drain, results


def add(a: int, b: int) -> int:
    return a + b


class Counter:
    def __init__(self, start):
        self.start = start

    def add(self, b: int) -> int:
        return self.start + b

    __call__ = add


def explicit(fn):
    @functools.wraps(fn)
    def wrapper(b):
        return fn(1, b)

    return wrapper


def by_position(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(1, *args, **kwargs)

    return wrapper


def only_by_position(fn):
    @functools.wraps(fn)
    async def wrapper(*args):
        return await asyncio.to_thread(fn, 1, *args)

    return wrapper


def by_name(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, b=1, **kwargs)

    return wrapper


def if_missing(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        kwargs.setdefault("b", 1)
        return fn(*args, **kwargs)

    return wrapper


def trailing(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, 1, **kwargs)

    return wrapper


def merging(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, **{**kwargs, "b": 1})

    return wrapper


def changing_first(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(abs(args[0]), *args[1:], b=1, **kwargs)

    return wrapper


def for_itself(fn):
    @functools.wraps(fn)
    def wrapper(b: int, *args, **kwargs):
        return fn(1, *args, b=0, **kwargs) + b

    return wrapper


def transparent(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)

    return wrapper


ADD_ONE = {
    "partial": functools.partial(add, 1),
    "renamed partial": functools.update_wrapper(functools.partial(add, 1), add),
    "method": Counter(1).add,
    "instance": Counter(1),
    "stacked": transparent(by_position(transparent(add))),
    **{w.__name__: w(add) for w in (explicit, by_position, only_by_position, by_name, if_missing)},
    **{w.__name__: w(add) for w in (trailing, merging, changing_first, for_itself)},
}
TASKS = {
    executor: [asyncq.task(fn, name=name, executor=executor) for name, fn in ADD_ONE.items()]
    for executor in (None, "process")
}


@pytest.mark.parametrize("executor", TASKS)
async def test_a_task_takes_what_its_wrapper_leaves_to_the_caller(queue, executor):
    queue.include(*TASKS[executor])
    jobs = await queue.enqueue_many(task("6") for task in TASKS[executor])
    await drain(queue, concurrency=1)
    assert await results(*jobs) == [7] * len(ADD_ONE)
    for task in TASKS[executor]:
        assert await task(1) == 2
        with pytest.raises(InvalidArguments):
            task("many")


def test_a_wrapper_that_supplies_nothing_keeps_the_checks():
    with pytest.raises(InvalidArguments, match="b"):
        asyncq.task(transparent(add))(1)


async def test_a_process_task_that_is_defined_late_works_or_is_refused_at_once(queue):
    with pytest.raises(UsageError, match="importable"):
        queue.task(by_position(add), executor="process")
    names = ["renamed partial", "method"]
    tasks = [queue.task(ADD_ONE[name], name=name, executor="process") for name in names]
    jobs = await queue.enqueue_many(task(6) for task in tasks)
    await drain(queue, concurrency=1)
    assert await results(*jobs) == [7, 7]


def region_of(order: Order) -> str:
    return order.region


@asyncq.task(rate=Rate(100, key=region_of))
async def ship(order: Order) -> Order:
    return order


class Order(BaseModel):
    region: str


async def test_an_annotation_may_name_a_class_that_is_defined_later(queue):
    queue.include(ship)
    job = await queue.enqueue(ship({"region": "north"}))
    await drain(queue)
    assert await results(job) == [Order(region="north")]


async def test_a_call_is_accepted_wherever_a_coroutine_is():
    async with asyncio.TaskGroup() as group:
        first = group.create_task(echo(1))
        assert "pending" in repr(first)
    assert first.result() == 1
    assert await asyncio.to_thread(asyncio.run, echo(2)) == 2
    async with anyio.create_task_group() as group:
        group.start_soon(echo, 3)
    unstarted = asyncio.create_task(echo(4))
    unstarted.cancel()
    with pytest.raises(asyncio.CancelledError):
        await unstarted
    call = echo(5)
    assert inspect.getcoroutinestate(call) == inspect.CORO_CREATED
    call.close()  # and so it does not warn
