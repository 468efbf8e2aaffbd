"""A worker's copy of what operators have set at run time."""

from pydantic_core import from_json

from asyncq.tables import settings
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.settings import Settings

_AT_ONCE = 20_000


class SettingsFeed:
    def __init__(self) -> None:
        self.settings = Settings()
        self.is_behind = True
        self._version = 0

    async def read(self, work: UnitOfWork) -> set[str]:
        """One page of the changes. Give their subjects, as the settings' names have them."""
        rows = await settings.read_since(work, self._version, _AT_ONCE)
        for version, name, text in rows:
            self._version = version
            self.settings.set(name, from_json(text))
        self.is_behind = len(rows) >= _AT_ONCE
        return {name.partition(":")[2] for _, name, _ in rows}
