"""Dependencies, twins, failures, groups, and kinds of task and argument."""

from functools import partial

from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import calls, drained, register, scenario
from benchmarks.probe import ADDRESS
from benchmarks.timing import from_callers


async def fill_and_drain(jobs, filling, **options):
    seconds = await kit.seconds_for(filling)
    return await drained(jobs, **options) | {"jobs/s enqueued": jobs / seconds}


@scenario
async def long_chain(jobs):
    return await fill_and_drain(jobs // 10, queue.chain(calls(app.noop, jobs // 10)))


@scenario
async def short_chains(jobs):
    chains = jobs // 10
    filling = from_callers(lambda _: queue.chain(calls(app.noop, 10)), range(chains), 100)
    return await fill_and_drain(chains * 10, filling)


@scenario
async def fan_out(jobs):
    parent = await kit.enqueue_noop(0)
    return await fill_and_drain(jobs + 1, queue.enqueue_many(calls(app.noop, jobs), after=parent))


@scenario
async def fan_in(jobs):
    async def fill():
        parents = await queue.enqueue_many(calls(app.noop, jobs))
        await queue.enqueue(app.noop(0, ADDRESS), after=parents)

    return await fill_and_drain(jobs + 1, fill())


@scenario
async def unique_merging(jobs):
    """Nine enqueues in ten meet a twin."""
    distinct = jobs // 10

    def send(number):
        return queue.enqueue(app.unique(number % distinct, ADDRESS))

    seconds = await kit.seconds_for(from_callers(send, range(jobs), 100))
    return await drained(distinct) | {"calls/s enqueued": jobs / seconds}


@scenario
async def fail_and_retry(jobs):
    """Every job takes two attempts."""
    await queue.enqueue_many(calls(app.fails_once, jobs // 10))
    return await drained(jobs // 10, quiet=True)


async def groups(jobs, jobs_each, at_most):
    count = min(jobs // jobs_each, at_most)

    def send(number):
        return queue.enqueue(app.noop(number, ADDRESS), group=f"tenant {number % count}")

    return await fill_and_drain(jobs, from_callers(send, range(jobs), 100)) | {"groups": count}


register("groups-10k", partial(groups, jobs_each=10, at_most=10_000))
register("groups-100k", partial(groups, jobs_each=1, at_most=100_000))


@scenario
async def batches(jobs):
    """Each `enqueue_many` of 100 is a stream, so turns scatter the drain over the whole table."""
    count = jobs // 100
    filling = from_callers(lambda _: queue.enqueue_many(calls(app.noop, 100)), range(count), 10)
    return await fill_and_drain(count * 100, filling)


@scenario
async def threads(jobs):
    await queue.enqueue_many(calls(app.in_thread, jobs // 4))
    return await drained(jobs // 4)


@scenario
async def processes(jobs):
    """With the default 10 slots. The time includes starting the processes."""
    await kit.enqueue_noop(0)  # Reports the first start from the worker itself.
    await queue.enqueue_many(calls(app.in_process, jobs // 10))
    return await drained(jobs // 10 + 1, slots=10)


@scenario
async def nested_models(jobs):
    orders = (app.ship(app.Order.example(number)) for number in range(jobs))
    return await fill_and_drain(jobs, queue.enqueue_many(orders))


@scenario
async def payload_100kb(jobs):
    large = (app.noop(number, "x" * 100_000) for number in range(jobs // 100))
    return await fill_and_drain(jobs // 100, queue.enqueue_many(large))
