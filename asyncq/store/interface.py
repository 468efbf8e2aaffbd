"""What the two databases have in common.

Statements are in PostgreSQL's SQL, within the subset that `sqlite/dialect.py` can translate.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from operator import attrgetter
from time import time_ns
from typing import Any, Literal, NamedTuple, Protocol

from asyncq.values.errors import StoreError, StoreUnavailable
from asyncq.values.times import SECOND

type Rows = Sequence[Any]  # each row is a sequence of columns
type Channel = Literal["work", "events"]
type Clock = Callable[[], int]


def system_clock() -> int:
    return time_ns() // 1000


@dataclass(slots=True)
class Meta:
    """The one row that every transaction reads. It spares most of them any other question."""

    format: int
    last_job: int
    last_lane: int  # rises when a lane opens, or an older job returns to one
    last_event: int
    next_due: int  # no scheduled job is due before this
    last_move: int  # the end of the claim log
    folded: int  # how much of that log has been checkpointed
    notices: int  # rises when workers must look again at pauses, cancels and their own row
    last_revision: int  # orders the arguments of twins, and also signals, mail and settings
    clock: int  # about when the store last changed
    epoch: int  # rises when the store may have lost commits; see `continuity.py`
    id_offset: int  # on PostgreSQL, what is added to the sequence's values
    origin: str | None  # the server and the files that the store last changed in


META_COLUMNS = ", ".join(Meta.__slots__)
meta_values = attrgetter(*Meta.__slots__)
_SAVE_META = "UPDATE asyncq_meta SET " + ", ".join(
    f"{column} = ${n}" for n, column in enumerate(Meta.__slots__, 1)
)


class Watermark:
    """The highest job and event that the store is known to have committed."""

    def __init__(self, cells: memoryview | None = None) -> None:
        self._cells = memoryview(bytearray(16)).cast("q") if cells is None else cells

    def read(self) -> tuple[int, int]:
        return self._cells[0], self._cells[1]

    def raise_to(self, meta: Meta) -> None:
        cells = self._cells
        cells[0], cells[1] = max(cells[0], meta.last_job), max(cells[1], meta.last_event)


def only_row(rows: Rows) -> Any:
    """The row of a query on `asyncq_meta`, which has none while a dump is being loaded."""
    if not rows:
        raise StoreUnavailable("The store is being restored, or its table asyncq_meta was emptied.")
    return rows[0]


class Reader(ABC):
    """Sees what is committed, and takes no lock."""

    dialect: str
    origin_sql: str  # an expression for what `Meta.origin` should be

    def snapshot(self) -> AbstractAsyncContextManager[object]:
        """Within the block, all queries see the store as it stood at one moment."""
        return nullcontext()

    @abstractmethod
    async def fetch(self, sql: str, *params: Any) -> Rows: ...

    @abstractmethod
    async def time(self) -> int:
        """The store's clock."""

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        """Those of the workers that are alive and attending. SQLite's transactions see none."""
        return set()

    async def value(self, sql: str, *params: Any) -> Any:
        rows = await self.fetch(sql, *params)
        return rows[0][0] if rows else None

    async def column(self, sql: str, *params: Any) -> list[Any]:
        return [row[0] for row in await self.fetch_bulk(sql, *params)]

    async def fetch_bulk(self, sql: str, *params: Any) -> Rows:
        """As `fetch`, for many small rows of integers and text."""
        return await self.fetch(sql, *params)

    async def peek(self, sql: str, *params: Any) -> Rows:
        """As `fetch_bulk`, for rows that may change before the commit without harm.

        An optimistic transaction does not check them, and does not see its own writes in them.
        """
        return await self.fetch_bulk(sql, *params)


class Conflict(Exception):
    """What an optimistic transaction read has changed. Nothing was stored."""


class NeedsLock(Exception):
    """The transaction cannot be optimistic. Nothing was stored."""


class Later(NamedTuple):
    """A rule's result that is known only after the commit."""

    compute: Callable[[], Any]


class Transaction(Reader):
    """A rule never meets a concurrent change, because transactions take effect one at a time.

    This one holds the write lock throughout. See `optimistic.py` for the other kind, to which the
    methods matter that do nothing here.
    """

    # This process's workers that cannot show, just now, that they live. They must claim nothing.
    absent: Collection[int] = ()

    def __init__(self, meta: Sequence[Any], now: int, origin: str) -> None:
        self.meta = Meta(*meta)
        self.now = now
        self.origin = origin
        self.changed = False
        self.sender = 0  # the token of the worker at work, which need not wake itself
        self.news: set[tuple[Channel, int]] = set()
        self.is_read_without_lock = False  # by workers, who must then not be woken early
        self._stored_meta = tuple(meta)

    def announce(self, channel: Channel, sender: int = 0) -> None:
        """After the commit, wake the channel's listeners, except the one whose token is given."""
        self.news.add((channel, sender))

    def note_due(self, at: int) -> None:
        """A job was scheduled for that time."""
        if at < self.meta.next_due:
            self.meta.next_due = at
            self.announce("work", self.sender)

    def need_lock(self) -> None:
        """Go on only with the write lock held."""

    def rely_on(self, *fields: str) -> None:
        """Commit only if those fields of `meta` were up to date."""

    async def see_news(self, likely: bool) -> None:
        """Make sure that `meta` tells of all lanes and due times from before this transaction."""

    def later[T](self, compute: Callable[[], T]) -> T:
        """What a rule returns in place of a result that needs `final`, or the latest `meta`."""
        return compute()

    def final(self, numbers: Sequence[int]) -> Sequence[int]:
        """The real ids for those that were provisional."""
        return numbers

    async def time(self) -> int:
        return self.now

    async def save_meta(self) -> None:
        meta = self.meta
        # The clock alone is worth a write only now and then.
        outdated = self.changed and self.now - meta.clock > SECOND // 2
        if outdated or meta_values(meta) != self._stored_meta:
            meta.clock = max(meta.clock, self.now)
            await self.write(_SAVE_META, *meta_values(meta))

    def was_only_restarted(self) -> bool:
        """Whether the change of origin looks like a clean restart, on the same files."""
        return False

    async def skip_ids(self, count: int, at_least_after: int) -> None:
        """Never give out the next `count` job ids."""
        self.meta.last_job = max(self.meta.last_job, at_least_after) + count

    @abstractmethod
    async def execute(self, sql: str, *params: Any, expect: int) -> int:
        """Run a statement and tell how many rows it changed. Any but `expect` may be a conflict."""

    @abstractmethod
    async def write(self, sql: str, *params: Any) -> None:
        """Run a statement on one table, at some point before the next read or the commit."""

    @abstractmethod
    async def reserve_ids(self, count: int) -> Sequence[int]:
        """Rising job ids that no committed job has had."""


class Closable(Protocol):
    async def close(self) -> None: ...


class CommitInDoubt(Exception):
    """The connection broke during a commit. `Database.was_committed` can tell how it ended."""


class Database(ABC):
    """Connections to one store. Everything here runs on the store's own thread."""

    # Whether a forked child can safely ignore the connections that it inherits.
    survives_fork: bool
    needs_tidying = False
    can_be_optimistic = False
    watermark: Watermark
    # Set from another thread, to make a wait for the write lock give up at once.
    interrupted = False

    @abstractmethod
    async def reader(self) -> Reader: ...

    @abstractmethod
    async def begin(self) -> Transaction:
        """Take the write lock, or fail within about a second so that the caller can try again."""

    async def begin_optimistic(self, is_retry: bool, is_shared: bool) -> Transaction:
        """It `is_shared` if several operations take part."""
        raise NeedsLock

    @abstractmethod
    async def commit(self) -> None: ...

    @abstractmethod
    async def rollback(self) -> None: ...

    async def may_have(self, token: str) -> bool:
        """False if that `connection=` enqueue is surely not committed. It waits for no lock."""
        return True

    async def was_committed(self) -> bool:
        raise NotImplementedError

    @abstractmethod
    async def check_room(self) -> None:
        """Raise if the disk is full."""

    def release_reserve(self) -> None:
        """Give up the disk space that is kept for deleting jobs on a full disk."""
        return

    async def compact(self) -> bool:
        """Give some unused space back to the disk, and tell whether there is more."""
        return False

    async def tidy(self) -> None:
        """Called every second, between transactions, if it `needs_tidying`."""
        return

    @abstractmethod
    def explain(self, error: Exception) -> StoreError | None:
        """The driver's error in our terms: `StoreUnavailable` if waiting may help."""

    @abstractmethod
    async def disconnect(self) -> None:
        """Close the reader and the writer. They open again when they are needed."""

    @abstractmethod
    async def listen(self, channel: Channel, token: int, wake: Callable[[], None]) -> Closable:
        """Call `wake` when there may be news. It is a hint: some are lost, and some are false."""

    @abstractmethod
    async def attend(
        self, token: int, wake: Callable[[], None], cut_off: Callable[[], None]
    ) -> Closable:
        """Listen for work, and show other processes that `token` lives.

        `cut_off` is called before they can come to think otherwise.
        """

    @abstractmethod
    async def find_dead(self, tokens: Sequence[int]) -> list[int]:
        """Those of the workers whose jobs may now be taken over."""
