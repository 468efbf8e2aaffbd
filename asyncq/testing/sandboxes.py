"""Opening a sandbox, and moving its clock."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from pathlib import Path

from asyncq.client.queue import Queue, client_of
from asyncq.lifecycle import resuming
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.store.interface import system_clock
from asyncq.store.location import locate
from asyncq.testing.redirecting import RedirectInChild, redirect
from asyncq.testing.stepped_worker import SteppedWorker
from asyncq.testing.virtual_clock import VirtualClock
from asyncq.values.errors import bad_option
from asyncq.values.times import Duration, duration, instant, to_datetime
from asyncq.worker.host import ChildSetup

_redirects: list[ChildSetup] = []  # of all open sandboxes, since a handler may use several queues


class Sandbox:
    """Nothing runs, and no time passes, except in `run` and `advance`."""

    def __init__(self, queue: Queue, clock: VirtualClock, worker: SteppedWorker) -> None:
        self._queue, self._clock, self._worker = queue, clock, worker

    @property
    def now(self) -> datetime:
        return to_datetime(self._clock.now)

    async def run(self) -> None:
        """Run everything that is due now, and all that it leads to."""
        await self.advance(0)

    async def advance(self, by: Duration) -> None:
        """Move the clock, running what falls due on the way, schedules too."""
        clock = self._clock
        until = clock.now + duration("advance()'s duration", by)
        store = client_of(self._queue).store
        await store.write(admit_inbox)
        while True:
            next_at = min(await self._worker.settle(), clock.next_alarm)
            if await resuming.finish_all(store):  # its caller may have been cancelled
                continue
            if next_at > until:
                break
            await clock.move_to(max(next_at, clock.now))
        await clock.move_to(until)
        await self._worker.park_workflows()
        await self._queue.prune()


@asynccontextmanager
async def sandbox(
    queue: Queue, now: datetime | None = None, *, concurrency: int = 10, url: str | None = None
) -> AsyncIterator[Sandbox]:
    """Point `queue` at a temporary store, or at the one at `url`, whose clock starts at `now`."""
    if not isinstance(queue, Queue):
        raise bad_option("sandbox()'s first argument", "a Queue", queue)
    client = client_of(queue)
    start = system_clock() if now is None else instant("now", now)
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clock = VirtualClock(start, folder / "clock")
        worker = SteppedWorker(client, concurrency, clock)
        location = locate(folder / "sandbox.db" if url is None else url)
        _redirects.append(in_child := RedirectInChild(client, location, folder / "clock"))
        stack.callback(_redirects.remove, in_child)
        stack.callback(vars(client).update, vars(client).copy())
        client.child_setup = _redirects
        redirect(client, location, lambda: clock.now, clock.sleep)
        stack.push_async_callback(client.store.close)
        stack.push_async_callback(worker.close)
        yield Sandbox(queue, clock, worker)
