"""Bodies whose behaviour could depend on when their worker does something."""

import gc

from asyncq import current_job
from asyncq.testing import stepped_worker
from tests.support.waiting import result


async def test_the_garbage_collector_cannot_make_a_body_ask_for_a_step(
    queue, box, steps, monkeypatch
):
    @queue.task
    async def collect() -> None:
        gc.collect()

    async def pages():
        try:
            yield 1
        finally:
            await steps.do("close")

    @queue.workflow
    async def untidy() -> str:
        cycle = [pages()]
        cycle.append(cycle)
        await anext(cycle[0])
        del cycle
        await collect()
        await current_job().sleep(60)
        return "done"

    monkeypatch.setattr(stepped_worker, "_REPLAYS", 0)  # so that `collect` finds it in memory
    job = await queue.enqueue(untidy())
    gc.disable()
    try:
        await box.run()
        await box.advance(60)
    finally:
        gc.enable()
    assert await result(job) == "done"
