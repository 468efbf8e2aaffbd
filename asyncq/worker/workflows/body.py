"""One run of a workflow's body: first through its log, and then on with the news as it comes.

The body sees one thing at a time, and runs until it waits again. Each thing that it asks for or
sees becomes a record in its next turn.
"""

import asyncio
import contextvars
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from asyncq.lifecycle.workflow_turns import Turn
from asyncq.tables.history import Answer
from asyncq.tables.signals import SignalRow
from asyncq.values.errors import UsageError
from asyncq.values.errors import describe as describe_error
from asyncq.values.times import NEVER
from asyncq.values.workflows import MAX_ENTRIES, EntryKind, Kind, Record
from asyncq.worker.workflows.agenda import Agenda
from asyncq.worker.workflows.body_loop import BodyLoop
from asyncq.worker.workflows.entries import Ending, Entry, describe
from asyncq.worker.workflows.news import Update
from asyncq.worker.workflows.replay import Replay

_NO_LOG = Replay(())


class Body:
    def __init__(self, new_turn: Callable[[], Turn], workflow: int, timeout: int | None) -> None:
        self.turn, self._new_turn = new_turn(), new_turn
        self.loop = BodyLoop(workflow, self._set_timer)
        self.agenda = Agenda()
        self.replay = _NO_LOG  # once it has caught up, too
        self.open: dict[int, Entry] = {}  # by position
        self.size = 0  # of its history
        self.sightings = 0
        self.last_seen = 0  # these two are places in the log
        self.last_timeout: int | None = None
        self.seed = ""
        self.must_cancel = self.was_cancelled = self.is_overtime = False
        self.is_fenced = False  # it can start nothing any more
        self.has_ended = self.must_redo = False
        self.value: Any = None
        self.error: BaseException | None = None
        self.divergence: str | None = None
        self._seq = 0
        self._timeout, self._deadline = timeout, NEVER
        self._signals_seen: dict[int, SignalRow] = {}
        self._stored_endings: dict[int, Ending] = {}
        self._main: asyncio.Task[None]

    # For the worker

    def start(
        self,
        run: Callable[[], Awaitable[Any]],
        context: contextvars.Context,
        stored: Update,
        now: int,
    ) -> None:
        if log := stored.log:
            self._recall(log, stored)
        else:
            log = [self._record("start", now, detail=secrets.token_hex(16), due=now, ref=0)]
        self.loop.now, self.seed = log[0].at, log[0].detail or ""
        if self._timeout is not None:
            self._deadline = (log[0].due or 0) + self._timeout
        self._main = self.loop.start(self._run_main(run), context)
        self._run()
        if stored.log:
            self._catch_up(self.replay)
        self.learn(stored)

    def learn(self, update: Update) -> None:
        for position, ending in update.endings.items():
            self.arrive(position, ending, ending.at)
        for answer in update.answers:
            self.arrive(answer.entry, answer.text, answer.at)
        if update.signals is not None:
            self.agenda.add_signals(update.signals)
        self.must_cancel |= update.is_cancelled

    def arrive(self, position: int, news: Ending | str, at: int) -> bool:
        if not (entry := self.open.get(position)) or entry.news is not None:
            return False
        entry.news = news
        self.agenda.add_arrival(entry, at)
        return True

    def advance(self, now: int) -> None:
        """Let the body see all that it can."""
        agenda = self.agenda
        # Steps that succeeded before a cancel come first, so that the body knows what to undo.
        may_redo, redo_from = not self.turn.records, self._seq
        while not self.is_fenced:
            at = max(now, self.loop.now)
            cancels = self.must_cancel and not self.was_cancelled
            if cancels:
                entry = agenda.take_success() if may_redo else None
            else:
                entry = agenda.take_next(self._deadline)
            if entry:
                news = entry.news
                ref = news.id if isinstance(news, SignalRow) else None
                at = max(at, entry.record.due or 0) if news is None else at
                record = self._record("seen", at, entry.position, ref=ref)
                if ref:
                    self.turn.seen_signals[ref] = record.seq
                elif isinstance(news, Ending) and news.failure:
                    self.turn.failures[news.job] = news.at
            elif cancels:
                record = self._record("cancel", at)
            elif self._deadline <= agenda.known_until and not agenda.lacks_signals:
                record = self._record("overtime", at)
            else:
                return
            self._see(record, entry)
            if cancels and self.has_ended and not self.was_cancelled:
                # It has run to its end without cleaning up, so a replay must see the cancel first.
                successes, self._seq = self.take_turn().successes, redo_from
                self.turn.successes, self.must_redo = successes, True
                self._record("cancel", at)
                self.was_cancelled = True

    @property
    def wake_at(self) -> int:
        return min(self.agenda.next_timer, self._deadline)

    def take_turn(self) -> Turn:
        turn, self.turn = self.turn, self._new_turn()
        turn.is_cancelled = self.was_cancelled
        return turn

    def blame(self, seq: int) -> None:
        self._record("blame", self.loop.now, ref=seq)

    def put_aside(self) -> None:
        """Its `finally` blocks run, but whatever they ask for is only cancelled."""
        self.is_fenced = True
        self.loop.close()
        self.open.clear()
        self.error = None

    # For the body's own code

    def ask(
        self,
        recorded: Entry | None,
        kind: EntryKind,
        name: str | None = None,
        detail: str | None = None,
        delay: int | None = None,
        args: str | None = None,
    ) -> Entry | None:
        """Take up the recorded entry, or else add one. None if the body may not go on."""
        if self.is_fenced:
            return None
        if not (entry := recorded):
            if missed := self.replay.first_unasked:
                self.diverge(f"asked for {describe(kind, name, args)}", missed)
                return None
            if self.size >= MAX_ENTRIES:
                raise UsageError(
                    f"A workflow's history holds at most {MAX_ENTRIES:,} entries. Before that, "
                    "go on in a new one: call job.then(the_workflow(state)), and return."
                )
            now = self.loop.now
            due = None if delay is None else now + delay
            entry = Entry(self.size, self._record(kind, now, self.size, name, detail, due, delay))
            self.size += 1
        entry.is_asked = True
        if kind != "change":
            self.open[entry.position] = entry
        if entry.record.due is not None:
            self.agenda.add_timer(entry, entry.record.due)
        return entry

    def drop(self, entry: Entry) -> None:
        """The body awaits the entry no longer. A step stays open until it has stopped."""
        if self.is_fenced or entry.is_over:
            return
        is_step = entry.record.kind == "step"
        if not entry.is_dropped:
            entry.is_dropped = True
            self._record("dropped", self.loop.now, entry.position)
            if is_step:
                self.turn.cancels.append(entry.position)
        if not is_step:
            entry.is_over = True
            del self.open[entry.position]

    def diverge(self, what: str, recorded: Entry | None = None) -> None:
        self.is_fenced = True
        self.divergence = self.divergence or (
            f"its history has {recorded}, but the body {what}" if recorded else what
        )

    def _set_timer(
        self, is_sleep: bool, delay: int, fire: Callable[[], None]
    ) -> Callable[[], None]:
        kind: EntryKind = "sleep" if is_sleep else "timeout"
        recorded = self.replay.find(kind, (None,), None)
        if not (entry := self.ask(recorded, kind, delay=delay)):
            return lambda: None
        entry.on_end = fire
        return lambda: self.drop(entry)

    async def _run_main(self, run: Callable[[], Awaitable[Any]]) -> None:
        try:
            value, error = await run(), None
        except BaseException as raised:
            value, error = None, raised
        if not self.is_fenced:
            self._end(value, error)

    def _end(self, value: Any, error: BaseException | None) -> None:
        if missed := self.replay.first_unasked:
            self.diverge(f"raised {describe_error(error)}" if error else "returned", missed)
        self.value, self.error = value, error
        self.is_fenced = self.has_ended = True

    def _recall(self, log: list[Record], stored: Update) -> None:
        replay = self.replay = Replay(log)
        self._seq, self.size = log[-1].seq + 1, len(replay.entries)
        for position, args in stored.step_args.items():
            replay.entries[position].args = args
        for entry in replay.entries:
            if entry.record.answer is not None:
                at = entry.record.answered_at or 0
                stored.answers.append(Answer(0, entry.position, entry.record.answer, at))
        self._signals_seen = {each.id: each for each in stored.signals or () if each.seen}
        self._stored_endings = stored.endings

    def _catch_up(self, replay: Replay) -> None:
        while replay.sightings and not self.is_fenced:
            record = replay.sightings.popleft()
            entry = None if record.entry is None else replay.entries[record.entry]
            if entry and not entry.is_asked:
                break
            if entry and record.ref:
                entry.news = self._signals_seen.pop(record.ref)
            elif entry:
                entry.news = self._stored_endings.pop(entry.position, entry.record.answer)
            self._see(record, entry)
        if not self.is_fenced and (missed := replay.first_unasked):
            waits = next(iter(self.open.values()), None)
            instead = (
                describe(waits.record.kind, waits.record.name, waits.args) if waits else "nothing"
            )
            self.diverge(f"asked for {instead}", missed)
        self.replay = _NO_LOG

    def _see(self, record: Record, entry: Entry | None) -> None:
        self.loop.now, self.last_seen = record.at, record.seq
        self.sightings += 1
        if entry is None:
            if not (self.was_cancelled or self.is_overtime):  # or it would abort the cleanup
                self._main.cancel()
            self.was_cancelled |= record.kind == "cancel"
            self.is_overtime |= record.kind == "overtime"
            self._deadline = NEVER
        elif not entry.is_over:
            entry.is_over = True
            del self.open[entry.position]
            if entry.record.kind == "timeout":
                self.last_timeout = record.seq
            if entry.on_end:
                entry.on_end()
                entry.on_end = None
        self._run()

    def _run(self) -> None:
        if not self.loop.run() and not self.is_fenced:
            advice = "Wait for a signal, a sleep or a step, and not in a loop around sleep(0)."
            self._end(None, UsageError(f"The workflow's body never waits. {advice}"))

    def _record(
        self,
        kind: Kind,
        at: int,
        entry: int | None = None,
        name: str | None = None,
        detail: str | None = None,
        due: int | None = None,
        ref: int | None = None,
    ) -> Record:
        record = tuple.__new__(
            Record, (self._seq, kind, at, entry, name, detail, due, ref, None, None)
        )
        self.turn.records.append(record)
        self._seq += 1
        return record
