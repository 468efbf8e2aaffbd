"""Ending a worker's process while threads still run jobs.

A thread cannot be stopped, and its job must not go back while it runs. Replacing the process with
a new program ends the threads, and that program puts the jobs back.
"""

import os
import sys
from typing import NoReturn

from asyncq.lifecycle import crash_recovery
from asyncq.store.location import Location, locate
from asyncq.tables.job_store import JobStore

_PATIENCE = 2.0


def end_threads_and_put_back(location: Location, token: int) -> NoReturn:
    command = [sys.executable, "-m", __name__, str(token)]
    os.execve(sys.executable, command, os.environ | {"ASYNCQ_URL": location.address})


def _put_back(token: int) -> None:
    leaving = JobStore(locate(None)).write_from_thread(
        crash_recovery.leave, token, [], {}, "stopped"
    )
    try:
        leaving.result(_PATIENCE)
    except Exception:
        print("Some jobs could not be put back; another worker will do so.", file=sys.stderr)


if __name__ == "__main__":
    _put_back(int(sys.argv[1]))
