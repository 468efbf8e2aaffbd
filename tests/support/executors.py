"""Running one function wherever a handler can run."""

import asyncio
import inspect

import pytest

everywhere = pytest.mark.parametrize("where", ["loop", "thread", "process"])


def task_in(queue, where, fn, **options):
    """A task that runs `fn`, which is at the top of a module, and may be async."""
    options = {"name": fn.__name__, "retries": 0} | options
    if where == "process":
        return queue.task(fn, executor="process", **options)

    async def on_loop(case: str):
        value = fn(case)
        return await value if inspect.isawaitable(value) else value

    def in_thread(case: str):
        return asyncio.run(on_loop(case)) if inspect.iscoroutinefunction(fn) else fn(case)

    return queue.task(on_loop if where == "loop" else in_thread, **options)
