"""A consistent copy of an SQLite file that others may be writing to."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from asyncq.values.errors import StoreError, UsageError


def write_backup(store: str, path: str | os.PathLike[str]) -> None:
    target = Path(os.path.abspath(os.path.expanduser(path)))
    try:
        if target.exists():
            raise UsageError(f"{target} exists, and a backup replaces nothing; name a new file.")
        # Under another name until it is whole, so that half a backup is never taken for one.
        with tempfile.TemporaryDirectory(prefix=".asyncq-", dir=target.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)  # it holds session ids
            _copy_pages(Path(store), draft)
            draft.rename(target)
        _sync(target.parent)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(
            f"The store {store} could not be backed up to {target} ({cause}); "
            "name a file in a writable folder that has room for it."
        ) from None


def _copy_pages(store: Path, draft: Path) -> None:
    with (
        closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(draft)) as copy,
    ):
        source.backup(copy)  # in one step: a copy in several starts over after every commit
        with copy:  # so that, once restored, it gives out none of the ids that came after it
            copy.execute("UPDATE asyncq_meta SET origin = 'backup'")
        copy.execute("PRAGMA journal_mode = DELETE")  # readable on read-only media too


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
