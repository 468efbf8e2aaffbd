"""One queue across threads, event loops and forks."""

import asyncio
import gc
import threading

import pytest

from asyncq import Queue, UsageError
from tests.support.tasks import echo
from tests.support.waiting import drain, result, results, until


async def test_threads_enqueue_side_by_side_with_or_without_a_loop(queue):
    queue.include(echo)

    def blocking(n):
        return queue.sync.enqueue(echo(n))

    def own_loop(n):
        return asyncio.run(queue.enqueue(echo(n)))

    ways = [blocking, own_loop] * 10
    jobs = await asyncio.gather(*(asyncio.to_thread(way, n) for n, way in enumerate(ways)))
    await drain(queue)
    assert await results(*jobs) == list(range(20))


async def test_a_result_reaches_a_waiter_on_another_loop(queue):
    queue.include(echo)

    async def elsewhere():
        return await result(await queue.enqueue(echo("hello")))

    async with queue.worker():
        assert await asyncio.to_thread(lambda: asyncio.run(elsewhere())) == "hello"


async def test_sync_does_not_hang_on_the_thread_of_a_running_loop(queue):
    queue.include(echo)
    async with queue.worker():
        assert await result(queue.sync.enqueue(echo(1))) == 1


async def test_sync_carries_the_session_of_its_caller(queue):
    queue.include(echo)

    def request():
        with queue.session("s"):
            queue.sync.enqueue(echo())

    await asyncio.to_thread(request)
    assert await queue.count(session="s") == 1


async def test_a_queue_outlives_loops_that_close_in_mid_call(queue, processes):
    script = """
        import uvloop

        async def abandon():
            asyncio.ensure_future(queue.count())
            await asyncio.sleep(0)

        for run in (asyncio.run, uvloop.run, asyncio.run):
            run(abandon())
            run(queue.enqueue(echo()))
            run(queue.worker().run(until_empty=True))
    """
    await processes.script(script).succeeds()
    assert await queue.count(state="succeeded") == 3


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
async def test_parent_and_children_use_the_queue_after_a_fork(queue, processes, loop):
    script = f"""
        import uvloop

        {loop}.run(queue.enqueue(echo("before")))
        assert type(store_of(queue)._engine.loop).__module__.startswith("{loop}")
        children = []
        for n in range(3):
            children.append(os.fork())
            if children[-1] == 0:
                queue.sync.enqueue(echo("child"))
                {loop}.run(queue.enqueue(echo("child")))
                if n == 0:
                    asyncio.run(queue.close())
                sys.exit(0)
        queue.sync.enqueue(echo("during"))
        assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]
        queue.sync.enqueue(echo("after"))
    """
    output = await processes.script(script).succeeds()
    assert [line for line in output.splitlines() if "fork()" not in line] == []
    values = sorted(info.args["value"] for info in await queue.jobs())
    assert values == ["after", "before", *["child"] * 6, "during"]


@pytest.mark.parametrize(
    "script",
    [
        "queue.sync.enqueue(echo())",
        "asyncio.run(queue.enqueue(echo()))",
        "import uvloop; uvloop.run(queue.enqueue(echo()))",
    ],
)
async def test_a_program_that_never_closes_its_queue_exits_quietly(queue, processes, script):
    assert await processes.script(script).succeeds() == ""
    assert await queue.count() == 1


async def test_a_queue_that_is_dropped_takes_its_threads_with_it(url):
    before = set(threading.enumerate())
    queue = Queue(url)
    await drain(queue)
    started = set(threading.enumerate()) - before
    assert started
    del queue
    await until(lambda: gc.collect() >= 0 and not any(thread.is_alive() for thread in started))


async def test_sync_takes_no_connection_but_none(queue):
    assert queue.sync.enqueue(echo(), connection=None).id
    with pytest.raises(UsageError, match="await queue"):
        queue.sync.enqueue(echo(), connection=object())


@pytest.mark.parametrize("embedded", [False, True])
async def test_starting_a_process_under_uvloop_waits_for_no_transaction(processes, embedded):
    script = """
        import contextlib, threading, uvloop

        async def main():
            began, spawned = threading.Event(), threading.Event()

            async def long_transaction(tx):
                began.set()
                return spawned.wait(20)

            async with queue.worker() if sys.argv[1] == "True" else contextlib.nullcontext():
                writing = store_of(queue).write(long_transaction)
                await asyncio.to_thread(began.wait)
                await (await asyncio.create_subprocess_exec("true")).wait()
                Executor(client_of(queue)).close()  # as for a process task
                spawned.set()
                assert await writing

        from asyncq.worker.processes.executor import Executor
        uvloop.run(main())
    """
    await processes.script(script, str(embedded)).succeeds()
