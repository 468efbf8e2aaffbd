"""Defining tasks, and building and awaiting calls."""

import gc
import threading
import types

import pytest

import asyncq
from asyncq import AsyncqError, InvalidArguments, Queue, Rate, UsageError, current_job
from tests.support.waiting import drain, outcome, result, results


@asyncq.task
async def add(a: int, b: int = 1) -> int:
    return a + b


async def nothing(account: str = "") -> None: ...


async def test_awaiting_a_call_runs_it_here_without_store_or_limits(tmp_path):
    @Queue(tmp_path / "jobs.db").task(rate=Rate.every(3600))
    async def double(n: int) -> int:
        return 2 * n

    assert [await double(1), await double(n=2)] == [2, 4]
    assert list(tmp_path.iterdir()) == []


async def test_an_awaited_call_is_not_retried():
    attempts = []

    @asyncq.task(retries=5, backoff=0)
    def fail() -> None:
        attempts.append(current_job().attempt)
        raise KeyError("lost")

    with pytest.raises(KeyError):
        await fail()
    assert attempts == [1]


async def test_fn_is_the_undecorated_function():
    assert asyncq.task(nothing).fn is nothing
    assert await add.fn("a", "b") == "ab"


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [((), {}), (("seven",), {}), ((1, 2, 3), {}), ((1,), {"c": 2}), ((1,), {"a": 2})],
    ids=["missing", "wrong type", "too many", "unknown", "twice"],
)
def test_bad_arguments_are_refused_at_the_call(args, kwargs):
    with pytest.raises(InvalidArguments, match="add"):
        add(*args, **kwargs)


def test_a_forgotten_call_warns():
    with pytest.warns(RuntimeWarning, match="add"):
        add(1)
        gc.collect()


def test_a_name_clash_is_an_error_at_once():
    queue = Queue()
    queue.task(name="add")(nothing)
    with pytest.raises(AsyncqError, match="add"):
        queue.task(name="add")(lambda: None)
    with pytest.raises(AsyncqError, match="add"):
        queue.include(add)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("retries", -1),
        ("retrys", 3),
        ("backoff", -1),
        ("timeout", -1),
        ("timeout", float("nan")),
        ("executor", "fibre"),
        ("priority", "high"),
        ("rate", 5),
        ("concurrency", 0),
        ("max_waiting", -1),
        ("debounce", -1),
        ("on_finished", print),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(UsageError, match=option):
        Queue().task(**{option: value})(nothing)


@pytest.mark.parametrize("key", ["acount", lambda acount: acount], ids=["name", "function"])
@pytest.mark.parametrize(
    "options",
    [
        lambda key: {"unique": key},
        lambda key: {"rate": Rate(1, key=key)},
        lambda key: {"concurrency": asyncq.Concurrency(1, key=key)},
    ],
    ids=["unique", "rate", "concurrency"],
)
def test_a_key_must_name_an_argument(options, key):
    with pytest.raises(UsageError, match="acount"):
        Queue().task(**options(key))(nothing)


@pytest.mark.parametrize(
    "name",
    ["InvalidArguments", "JobFailed", "JobNotFound", "QueueFull", "StoreError", "UsageError"],
)
def test_every_error_is_an_asyncq_error(name):
    assert issubclass(getattr(asyncq, name), AsyncqError)


def test_errors_can_be_caught_by_their_broader_kinds():
    assert issubclass(UsageError, ValueError) and issubclass(UsageError, TypeError)
    assert issubclass(asyncq.StoreUnavailable, asyncq.StoreError)


def test_there_is_no_current_job_outside_a_handler():
    with pytest.raises(AsyncqError):
        current_job()


async def test_include_takes_tasks_and_modules(queue, box):
    module = types.ModuleType("library")
    module.renamed = asyncq.task(name="other.name")(nothing)
    queue.include(add, module)
    jobs = await queue.enqueue_many([add(1), module.renamed()])
    await box.run()
    assert await results(*jobs) == [2, None]
    assert [(await job.info()).task for job in jobs] == ["add", "other.name"]


async def test_a_plain_function_runs_in_a_thread(queue, box):
    @queue.task
    def where() -> int:
        return threading.get_ident()

    job = await queue.enqueue(where())
    await box.run()
    assert await result(job) != threading.get_ident()


async def test_an_awaitable_from_a_plain_function_is_awaited(queue, box):
    @queue.task
    def wrapper():
        return add.fn(1, 2)

    job = await queue.enqueue(wrapper())
    await box.run()
    assert await result(job) == await wrapper() == 3


async def test_a_job_waits_untouched_for_a_worker_that_knows_its_task(queue, new_queue):
    old = new_queue()
    known = old.task(nothing)
    queue.include(add)
    unknown_job, known_job = await queue.enqueue(add(1)), await old.enqueue(known())
    async with old.worker():
        await result(known_job)
        assert await outcome(unknown_job) == ("ready", 0)
        assert "worker" in (await unknown_job.info()).reason
    await drain(queue)
    assert await result(unknown_job) == 2


def test_a_name_of_none_means_the_functions_own():
    assert asyncq.task(name=None)(len).name == "len"
