"""What stands behind a `Queue`, and is shared by its handles and its workers."""

import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Concatenate

from asyncq.client.permits import Permits
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.lifecycle.resuming import finish_abandoned_batches
from asyncq.reports.reasons import explained_infos
from asyncq.tables import search
from asyncq.tables.job_store import JobStore
from asyncq.tables.search import Selection
from asyncq.tables.unit_of_work import JobReader
from asyncq.tasks.codec import Handle
from asyncq.tasks.registry import Registry
from asyncq.values.info import JobInfo
from asyncq.values.limits import Limit
from asyncq.worker.host import ChildSetup

# In a sandbox's child process, this points the application's queue at the sandbox.
on_new_client: list[Callable[[Client], None]] = []


class Client:
    def __init__(
        self,
        registry: Registry,
        store: JobStore,
        keep: int,
        handle_type: Callable[[Client, int], Handle],
        made_at: object,
    ) -> None:
        self.registry, self.keep = registry, keep
        self.store, self.permits = store, Permits()  # the sandbox replaces these three
        self.child_setup: list[ChildSetup] = []
        self.made_at = made_at  # the place in the application's code
        self._handle_type = handle_type
        weakref.finalize(self, store.close_from_thread).atexit = False
        for callback in on_new_client:
            callback(self)

    def job(self, job_id: int) -> Handle:
        return self._handle_type(self, job_id)

    async def sleep(self, microseconds: int) -> None:
        await self.permits.sleep(microseconds)

    def limits(self) -> dict[str, tuple[Limit, ...]]:
        tasks = self.registry.by_any_name
        return {name: self.registry.all_limits(task) for name, task in tasks.items()}

    async def read_jobs[T](
        self, query: Callable[Concatenate[JobReader, ...], Awaitable[T]], *args: Any, **how: bool
    ) -> T:
        return await self.store.read_jobs(admit_inbox, query, *args, **how)

    async def infos(self, ids: Iterable[int]) -> list[JobInfo]:
        return await self.read_jobs(explained_infos, list(ids), self.limits())

    async def count(self, chosen: Selection) -> int:
        if not chosen.is_counted:
            await finish_abandoned_batches(self.store)
        return await self.read_jobs(search.count, chosen, counters_only=chosen.is_counted)

    async def list_jobs(self, chosen: Selection, limit: int, before: int) -> list[JobInfo]:
        await finish_abandoned_batches(self.store)
        found: list[JobInfo] = []
        # Some may have moved on meanwhile, and a short page would be taken for the last.
        while wanted := limit - len(found):
            ids = await self.read_jobs(search.find_ids, chosen, wanted, before)
            found += [info for info in await self.infos(ids) if info.state in chosen.states]
            if len(ids) < wanted:
                break
            before = ids[-1]
        return found
