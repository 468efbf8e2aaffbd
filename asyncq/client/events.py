"""One reader of the journal for each process, shared by all who wait for results or events."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from time import monotonic
from typing import NamedTuple

from asyncq.store.engine import Engine
from asyncq.store.interface import Closable
from asyncq.store.store import Store
from asyncq.tables import journal
from asyncq.values.checks import digest
from asyncq.values.errors import bad_option
from asyncq.values.info import Event, JobState

log = logging.getLogger("asyncq")

_END_OF_PAGE = 2**31
_PAGES_AT_ONCE = 100
_BUFFER = 2_000
_CHECK_EVERY = 0.5
_LINGER = 10  # checks without a listener, before the feed stops


class Cursor(NamedTuple):
    page: int  # of the journal
    place: int = _END_OF_PAGE

    def __str__(self) -> str:
        return f"{self.page}-{self.place}"


class Interest(NamedTuple):
    job: int | None = None
    session: str | None = None  # a digest


class Subscription:
    """Its fields are touched only on the listener's event loop."""

    def __init__(self, interest: Interest) -> None:
        self.interest = interest
        self.loop = asyncio.get_running_loop()
        self.events: deque[tuple[Cursor, Event]] = deque()
        self.behind = True  # it must read the store itself, because it may have missed something
        self._has_news = asyncio.Event()

    def receive(self, events: list[tuple[Cursor, Event]] | None) -> None:
        if events is None or len(self.events) > _BUFFER:  # a slow listener costs no memory
            self.events.clear()
            self.behind = True
        else:
            self.events += events
        self._has_news.set()

    async def wait(self) -> None:
        await self._has_news.wait()
        self._has_news.clear()


@contextmanager
def subscribe(store: Store, interest: Interest) -> Iterator[Subscription]:
    """The subscription's first `wait` ends once it is live. From then on it misses nothing."""
    subscription = Subscription(interest)
    engine = store.hold()
    engine.soon(lambda: _feed_of(store, engine).add(subscription))
    try:
        yield subscription
    finally:
        engine.soon(lambda: _feed_of(store, engine).remove(subscription))
        store.release(engine)


def stream(
    store: Store, job: Callable[[], Awaitable[int]] | None, session: str | None, since: str | None
) -> AsyncGenerator[Event]:
    """`job` finds the id of the job to follow."""
    cursor = None if since is None else _parse_cursor(since)
    now = store.read_from_thread(journal.position)  # at once, so that "now" is this call

    async def generate() -> AsyncGenerator[Event]:
        latest = Cursor(await asyncio.wrap_future(now))
        interest = Interest(await job() if job else None, session and digest(session))
        async with aclosing(_follow(store, interest, min(cursor or latest, latest))) as events:
            async for event in events:
                yield event

    return generate()


async def present_cursor(store: Store) -> str:
    return str(Cursor(await store.read(journal.position)))


async def _follow(store: Store, interest: Interest, cursor: Cursor) -> AsyncGenerator[Event]:
    """The events after `cursor`, for ever."""
    with subscribe(store, interest) as subscription:
        while True:
            await subscription.wait()
            more, subscription.behind = subscription.behind, False
            while more:
                pages = await store.read_patiently(journal.read, cursor.page - 1, _PAGES_AT_ONCE)
                more = len(pages) == _PAGES_AT_ONCE
                for page in pages:
                    for place, job, entry in _entries(page):
                        if place > cursor and _concerns(interest, job, entry):
                            yield _event(place, job, entry)
                    cursor = max(cursor, Cursor(page.id))
            while subscription.events and not subscription.behind:
                place, event = subscription.events.popleft()
                if place > cursor:
                    cursor = place
                    yield event


def _parse_cursor(text: object) -> Cursor:
    page, _, place = str(text).partition("-")
    if not all(part.isascii() and part.isdigit() and len(part) < 18 for part in (page, place)):
        raise bad_option("since", "the id of an earlier event", text)
    return Cursor(int(page), int(place))


def _entries(page: journal.Page) -> Iterator[tuple[Cursor, int, journal.Entry]]:
    place = 0
    for entry in page.entries:
        for job in entry.jobs:
            place += 1
            if job:
                yield Cursor(page.id, place), job, entry


def _concerns(interest: Interest, job: int, entry: journal.Entry) -> bool:
    return interest.job in (None, job) and (
        interest.session is None or interest.session in entry.sessions
    )


def _event(place: Cursor, job: int, entry: journal.Entry) -> Event:
    fraction = None if entry.progress is None else float(entry.progress)
    return Event(str(place), job, JobState(entry.state), fraction, entry.message)


class _Feed:
    """Lives on the store's thread."""

    def __init__(self, store: Store, engine: Engine) -> None:
        self._store, self._engine = store, engine
        self._by_key: dict[int | str | None, set[Subscription]] = {}
        self._newcomers: list[Subscription] = []
        self._has_news = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None
        self._epoch = 0
        self._look_at = 0.0

    def add(self, subscription: Subscription) -> None:
        self._by_key.setdefault(_key(subscription), set()).add(subscription)
        self._newcomers.append(subscription)
        self._has_news.set()
        self._pump = self._pump or asyncio.create_task(self._run())

    def remove(self, subscription: Subscription) -> None:
        listeners = self._by_key.get(_key(subscription), set())
        listeners.discard(subscription)
        if not listeners:
            self._by_key.pop(_key(subscription), None)

    async def close(self) -> None:
        if pump := self._pump:
            pump.cancel()
            await asyncio.wait([pump])

    async def _run(self) -> None:
        wake_ups: Closable | None = None
        position, unwanted = None, 0
        try:
            while self._by_key or unwanted < _LINGER:
                self._has_news.clear()
                try:
                    if self._by_key and await self._has_new_epoch():
                        position = None  # each listener must look for itself what is left
                    position = await self._pass_on(position) if self._by_key else None
                    if wake_ups is None:
                        token = secrets.randbits(62) + 1
                        wake_ups = await self._engine.database.listen(
                            "events", token, self._has_news.set
                        )
                        continue
                except Exception as error:
                    log.debug("The journal cannot be read: %r", error)
                    self._newcomers += [s for group in self._by_key.values() for s in group]
                    self._greet()  # their own reads wait, or tell them what is wrong
                    position = None
                    await asyncio.sleep(_CHECK_EVERY)
                unwanted = 0 if self._by_key else unwanted + 1
                timer = asyncio.get_running_loop().call_later(_CHECK_EVERY, self._has_news.set)
                await self._has_news.wait()
                timer.cancel()
        finally:
            self._pump = None
            if wake_ups:
                await wake_ups.close()

    async def _has_new_epoch(self) -> bool:
        if monotonic() < self._look_at:
            return False
        self._look_at = monotonic() + _CHECK_EVERY
        known, self._epoch = self._epoch, (await self._store.look()).epoch
        return known != self._epoch

    async def _pass_on(self, position: int | None) -> int:
        if position is None:
            position = await self._store.read_patiently(journal.position)
            self._newcomers = [s for group in self._by_key.values() for s in group]
        self._greet()
        pages = await self._store.read_patiently(journal.read, position, _PAGES_AT_ONCE)
        if len(pages) == _PAGES_AT_ONCE:
            self._has_news.set()
        news: dict[Subscription, list[tuple[Cursor, Event]] | None] = {}
        by_key = self._by_key
        for page in pages:
            for place, job, entry in _entries(page):
                for key in (job, None, *entry.sessions):
                    for listener in by_key.get(key, ()):
                        if _concerns(listener.interest, job, entry):
                            events = news[listener] = news.get(listener) or []
                            events.append((place, _event(place, job, entry)))
        _hand_out(news)
        return pages[-1].id if pages else position

    def _greet(self) -> None:
        newcomers, self._newcomers = self._newcomers, []
        _hand_out(dict.fromkeys(newcomers))


def _key(subscription: Subscription) -> int | str | None:
    job, session = subscription.interest
    return session if job is None else job


def _feed_of(store: Store, engine: Engine) -> _Feed:
    feed: _Feed = engine.services.get("feed") or engine.services.setdefault(
        "feed", _Feed(store, engine)
    )
    return feed


def _hand_out(news: dict[Subscription, list[tuple[Cursor, Event]] | None]) -> None:
    def receive(listeners: list[Subscription]) -> None:
        for listener in listeners:
            listener.receive(news[listener])

    by_loop: dict[asyncio.AbstractEventLoop, list[Subscription]] = {}
    for listener in news:
        by_loop.setdefault(listener.loop, []).append(listener)
    for loop, listeners in by_loop.items():
        with suppress(RuntimeError):  # that loop has closed
            loop.call_soon_threadsafe(receive, listeners)
