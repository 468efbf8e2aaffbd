"""A PostgreSQL server and its synchronous standby behind a delayed link, and their faults.

It is the newest PostgreSQL, if that is installed.
"""

import asyncio
from contextlib import ExitStack

from benchmarks.relay import Relay
from tests.support.postgres import PostgresServer, find_version
from tests.support.standby import Standby
from tests.support.stores import query

FAULTS = ("cut", "stall", "restart", "failover")


class Cluster(ExitStack):
    async def __aenter__(self):
        with ExitStack() as stack:
            self._primary = stack.enter_context(
                PostgresServer(durable=False, binaries=find_version(18))
            )
            self._standby = stack.enter_context(Standby(self._primary))
            self._links = [
                stack.enter_context(Relay(s.url())) for s in (self._primary, self._standby)
            ]
            await query(self._primary.url(), "ALTER SYSTEM SET synchronous_standby_names = '*'")
            await query(self._primary.url(), "SELECT pg_reload_conf()")
            self.push(stack.pop_all())
        hosts = ",".join(f"127.0.0.1:{link.port}" for link in self._links)
        self.url = f"postgresql://postgres@{hosts}/postgres"
        return self

    async def __aexit__(self, *_):
        self.close()

    async def hit(self, fault, dice):
        """Give the fault that it was. There is only one standby, so a second failover restarts."""
        if fault == "failover" and self._standby:
            await asyncio.to_thread(self._primary.stop, "immediate")
            await asyncio.to_thread(self._standby.promote)
            self._primary, self._standby = self._standby, None
        elif fault in ("restart", "failover"):
            await asyncio.to_thread(self._primary.stop, dice.choice(["fast", "immediate"]))
            await asyncio.to_thread(self._primary.start)
            return "restart"
        else:
            seconds = dice.uniform(0.2, 2)
            for link in self._links:
                link.cut() if fault == "cut" else link.stall(seconds)
        return fault
