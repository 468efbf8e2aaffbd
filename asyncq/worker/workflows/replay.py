"""Matching what a body asks for with what its log has, until it has caught up."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from asyncq.values.errors import InvalidArguments
from asyncq.values.workflows import ENTRY_KINDS, Record
from asyncq.worker.workflows.entries import Entry


class Replay:
    def __init__(self, log: Sequence[Record]) -> None:
        self.entries: list[Entry] = []
        self.sightings: deque[Record] = deque()  # what the body has yet to see again
        for record in log:
            if record.kind in ENTRY_KINDS:
                self.entries.append(Entry(len(self.entries), record))
            elif record.kind == "dropped":
                self.entries[record.entry or 0].is_dropped = True
            elif record.kind in ("seen", "cancel", "overtime"):
                self.sightings.append(record)
        self._ends_at_a_wait = bool(log) and log[-1].kind != "rewound"
        self._unasked = deque(self.entries)
        self._indexes: dict[Hashable, dict[Hashable, deque[Entry]]] = {}

    @property
    def first_unasked(self) -> Entry | None:
        return _first_unasked(self._unasked)

    @property
    def is_behind(self) -> bool:
        """Whether the body is at a place that an earlier run has got past."""
        return self._ends_at_a_wait or bool(self.first_unasked or self.sightings)

    def find_step(
        self, names: Sequence[str], args: str, fingerprint: Callable[[str], str]
    ) -> Entry | None:
        first = self.first_unasked
        if first and first.args == args and first.record.name in names:
            return first

        def identify(entry: Entry) -> Hashable:
            try:
                return fingerprint(entry.args or "")
            except InvalidArguments:
                return None

        return self._find("step", names, identify, fingerprint(args))

    def find(self, kind: str, names: Sequence[str | None], detail: str | None) -> Entry | None:
        return self._find(kind, names, _detail, detail)

    def _find(
        self,
        kind: str,
        names: Sequence[str | None],
        identify: Callable[[Entry], Hashable],
        identity: Hashable,
    ) -> Entry | None:
        """The first of the equal entries that has not been asked for again."""
        if not self.first_unasked:
            return None
        if (index := self._indexes.get(key := (kind, tuple(names)))) is None:
            index = self._indexes[key] = defaultdict(deque)
            for entry in self._by_name(kind, names):
                index[identify(entry)].append(entry)
        return _first_unasked(index[identity])

    def _by_name(self, kind: str, names: Sequence[str | None]) -> list[Entry]:
        if (named := self._indexes.get("by name")) is None:
            named = self._indexes["by name"] = defaultdict(deque)
            for entry in self._unasked:
                named[entry.record.kind, entry.record.name].append(entry)
        found = [entry for name in names for entry in named[kind, name] if not entry.is_asked]
        return sorted(found, key=lambda entry: entry.position)


def _first_unasked(entries: deque[Entry]) -> Entry | None:
    while entries and entries[0].is_asked:
        entries.popleft()
    return entries[0] if entries else None


def _detail(entry: Entry) -> Hashable:
    return entry.record.detail
