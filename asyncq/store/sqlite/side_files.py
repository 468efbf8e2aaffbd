"""How processes on one machine find each other: small files in a folder beside the store.

Each listener keeps a named pipe open. Writing a byte wakes it, and the pipe cannot be opened for
writing once its process is dead. So one file gives both wake-ups and presence, and presence
depends on no heartbeat that a busy handler could hold up.
"""

import asyncio
import errno
import mmap
import os
import stat
from collections.abc import Callable
from contextlib import suppress

from asyncq.store import private_files
from asyncq.store.interface import Channel
from asyncq.store.sqlite import folder_locks


class SideFolder:
    def __init__(self, database_path: str) -> None:
        self.path = database_path + "-asyncq"
        self.parent = os.path.dirname(database_path)
        self._database_path = database_path

    def create(self, name: str, make: Callable[[str], None]) -> str:
        """Make a file that whoever can write the store can write too."""
        owner = os.stat(self._database_path)
        mode = stat.S_IMODE(owner.st_mode)
        path = os.path.join(self.path, name)
        for new, maker, bits in (
            (self.path, os.mkdir, mode | mode >> 2 & 0o111),
            (path, make, mode),
        ):
            with suppress(FileExistsError):
                maker(new)
                with suppress(PermissionError):
                    os.chown(new, owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)
                os.chmod(new, bits)
        return path

    def share(self, name: str, size: int) -> mmap.mmap:
        """Memory that all processes on the store see."""
        with open(self.create(name, touch), "r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(bytes(max(size - file.tell(), 0)))
            file.flush()
            return mmap.mmap(file.fileno(), size, trackfd=False)

    def is_present(self, token: int) -> bool:
        return self.knock(f"work-{token}") or folder_locks.is_held(self.parent, token)

    def ring(self, news: set[tuple[Channel, int]]) -> None:
        # Wake-ups are hints, and must not turn a commit into an error.
        with suppress(OSError):
            for name in os.listdir(self.path):
                channel, _, token = name.partition("-")
                if any(channel == to and token != str(sender) for to, sender in news):
                    self.knock(name, b"!")

    def knock(self, name: str, message: bytes = b"") -> bool:
        """Whether the pipe's listener lives. In doubt it does, so that no job runs twice."""
        path = os.path.join(self.path, name)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ENXIO:
                with suppress(OSError):
                    os.unlink(path)
            return error.errno not in (errno.ENXIO, errno.ENOENT)
        with suppress(OSError):  # a full pipe has been rung enough
            os.write(descriptor, message)
        os.close(descriptor)
        return True


def touch(path: str) -> None:
    open(path, "x").close()


class Pipe:
    def __init__(self, folder: SideFolder, name: str, wake: Callable[[], None]) -> None:
        self._folder, self._name, self._wake = folder, name, wake
        self._path = os.path.join(folder.path, name)
        self._loop = asyncio.get_running_loop()
        self._descriptor = self._open()

    def _open(self) -> int:
        # It gets its real name only when open, or it could be swept away as a dead one.
        hidden = self._folder.create(f".{self._name}", os.mkfifo)
        descriptor = os.open(hidden, os.O_RDWR | os.O_NONBLOCK)
        private_files.descriptors.add(descriptor)
        os.rename(hidden, self._path)
        self._loop.add_reader(descriptor, self._on_ring)
        return descriptor

    def _on_ring(self) -> None:
        os.read(self._descriptor, 65536)
        self._wake()

    def mend(self) -> None:
        """Put the pipe back if somebody tidied it away."""
        if not os.path.exists(self._path):
            old, self._descriptor = self._descriptor, self._open()
            self._release(old)

    def _release(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        private_files.descriptors.discard(descriptor)
        os.close(descriptor)

    @property
    def closed(self) -> bool:
        return self._descriptor < 0

    async def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)
        self._release(self._descriptor)
        self._descriptor = -1
        self._wake = lambda: None  # it would keep the worker, and so its queue, alive


class Attendance(Pipe):
    """A worker's pipe, and the lock that vouches for the worker if the pipe is deleted."""

    def __init__(self, folder: SideFolder, token: int, wake: Callable[[], None]) -> None:
        super().__init__(folder, f"work-{token}", wake)
        self._lock = folder_locks.take(folder.parent, token)

    async def close(self) -> None:
        folder_locks.release(self._lock)
        await super().close()
