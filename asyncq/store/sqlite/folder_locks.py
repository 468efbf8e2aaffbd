"""Locks on single bytes of the folder that holds the store, one for each live worker.

A cleaner of old files may delete a worker's pipe, but not that folder. Such a lock belongs to one
open descriptor, so the kernel drops it when the worker dies and at no other time. Where the file
system refuses it, the pipe alone shows that the worker lives.
"""

import fcntl
import os
import struct
import sys
from contextlib import suppress

from asyncq.store import private_files


def take(folder: str, token: int) -> int | None:
    descriptor = None
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        private_files.descriptors.add(descriptor)
        _ask(descriptor, fcntl.F_OFD_SETLK, fcntl.F_RDLCK, token)
    return descriptor


def release(descriptor: int | None) -> None:
    if descriptor is not None:
        private_files.descriptors.discard(descriptor)
        os.close(descriptor)


def is_held(folder: str, token: int) -> bool:
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            return _ask(descriptor, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, token) != fcntl.F_UNLCK
        finally:
            os.close(descriptor)
    return False


def _ask(descriptor: int, command: int, kind: int, byte: int) -> int:
    """Pass a `struct flock` to the kernel, and give the kind of lock in its answer."""
    if sys.platform == "linux":
        layout, fields, kind_at = "hhqqi4x", (kind, os.SEEK_SET, byte, 1, 0), 0
    else:
        layout, fields, kind_at = "qqihh", (byte, 1, 0, kind, os.SEEK_SET), 3
    answer = fcntl.fcntl(descriptor, command, struct.pack(layout, *fields))
    return int(struct.unpack(layout, answer)[kind_at])
