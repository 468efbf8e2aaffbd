"""Child processes that cannot outlive their parent."""

import fcntl
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from asyncq.store import private_files

_VARIABLE = "ASYNCQ_LIFELINE"


class Child:
    """A Python process in a session of its own, so that only its parent signals it."""

    def __init__(self, arguments: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        theirs, self._ours = os.pipe()
        private_files.descriptors.add(self._ours)
        try:
            self.process = subprocess.Popen(
                [sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                env=os.environ | {_VARIABLE: str(theirs)},
                pass_fds=(theirs, *pass_fds),
                start_new_session=True,
            )
        finally:
            os.close(theirs)

    def kill(self) -> int:
        """End it, along with any processes that it started, and give its exit status."""
        if self._ours >= 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            private_files.descriptors.discard(self._ours)
            os.close(self._ours)
            self._ours = -1
        return self.process.wait()


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def hold_on() -> bool:
    """In a `Child`, arrange to die with the parent. Tell whether this process is one."""
    if (number := os.environ.pop(_VARIABLE, None)) is None:
        return False
    pipe = int(number)
    os.set_inheritable(pipe, False)
    # On Linux the kernel then ends us when the pipe closes, even if a handler holds the GIL.
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(pipe, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="asyncq lifeline", daemon=True).start()
    return True
