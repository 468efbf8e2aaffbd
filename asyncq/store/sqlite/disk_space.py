"""The store's use of its disk: a reserve for when that is full, and giving unused pages back."""

import errno
import os
import shutil
import sqlite3
import tempfile
from contextlib import suppress

from asyncq.store.sqlite.side_files import SideFolder, touch

_KIB = 1024
_LEAST_RESERVE, _MOST_RESERVE = 256 * _KIB, 4096 * _KIB
_LARGEST_REWRITE = 64 * _KIB * _KIB
_PAGES_AT_ONCE = 500
_INCREMENTAL = 2


class Reserve:
    """A file that takes up room, because deleting jobs must first write to the WAL."""

    def __init__(self, folder: SideFolder) -> None:
        self._folder = folder
        self._path = os.path.join(folder.path, "reserve")

    def keep(self, store_size: int) -> None:
        """Grow or shrink it with the store, but never take the last of the disk for it."""
        wanted = min(max(store_size, _LEAST_RESERVE), _MOST_RESERVE)
        with suppress(OSError), open(self._folder.create("reserve", touch), "r+b") as file:
            lacking = wanted - file.seek(0, os.SEEK_END)
            if lacking < -wanted:
                file.truncate(wanted)
            elif 0 < 2 * lacking < free_space(self._folder.parent):
                file.write(os.urandom(lacking))  # some file systems would not store zeros

    def release(self, size: int = _MOST_RESERVE) -> None:
        with suppress(OSError):
            os.truncate(self._path, max(os.path.getsize(self._path) - size, 0))


def free_space(folder: str) -> int:
    usage = shutil.disk_usage(folder)
    return usage.free if os.geteuid() else usage.total - usage.used


def check_room(folder: str) -> None:
    """Write, because a quota shows in no figure."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            for _ in range(4):  # a write that finds some room only comes up short
                file.write(bytes(_LEAST_RESERVE // 4))
    except OSError as error:
        if is_full(error):
            raise


def is_full(error: Exception) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])


def size_of(connection: sqlite3.Connection, pages: str = "page_count") -> int:
    return pragma(connection, pages) * pragma(connection, "page_size")


def allow_shrinking(connection: sqlite3.Connection) -> None:
    """It takes effect in a file that is still empty, or at the next VACUUM."""
    connection.execute(f"PRAGMA auto_vacuum = {_INCREMENTAL}")


def can_shrink(connection: sqlite3.Connection) -> bool:
    return pragma(connection, "auto_vacuum") == _INCREMENTAL


def is_worth_shrinking(connection: sqlite3.Connection, folder: str) -> bool:
    """A queue that prunes as fast as it fills would only take the pages again."""
    unused = size_of(connection, "freelist_count")
    return unused > min(max(size_of(connection) // 4, _LEAST_RESERVE), free_space(folder))


def shrink(connection: sqlite3.Connection) -> bool:
    """In a transaction, cut some unused pages off the file, and tell whether more are left."""
    connection.execute(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})").fetchall()
    return bool(pragma(connection, "freelist_count"))


def rewrite(connection: sqlite3.Connection) -> None:
    """Make a file shrinkable that was not created so, if that is quick and all of it is ours.

    VACUUM may renumber the rows of an application's tables.
    """
    foreign = (
        "SELECT 1 FROM sqlite_master WHERE substr(tbl_name, 1, 7) NOT IN ('asyncq_', 'sqlite_')"
    )
    in_use = size_of(connection) - size_of(connection, "freelist_count")
    if in_use < _LARGEST_REWRITE and not connection.execute(foreign).fetchall():
        allow_shrinking(connection)
        connection.execute("VACUUM")
