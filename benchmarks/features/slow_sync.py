"""A disk whose sync takes 5 ms longer, through a library that is preloaded into new processes."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

from benchmarks.processes import MeasurementFailed

SOURCE = """
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>
int fsync(int fd) { usleep(5000); return syscall(SYS_fsync, fd); }
int fdatasync(int fd) { usleep(5000); return syscall(SYS_fdatasync, fd); }
"""


@contextmanager
def slow_sync():
    if sys.platform != "linux" or not shutil.which("cc"):
        raise MeasurementFailed("A slow sync needs Linux and a C compiler named cc.")
    with tempfile.TemporaryDirectory(prefix="asyncq-bench-") as folder:
        library = f"{folder}/slow_sync.so"
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-"]
        subprocess.run(command, input=SOURCE, text=True, check=True)
        # PostgreSQL may run as another user, and would then start without the library.
        for path in (folder, library):
            os.chmod(path, 0o755)
        with patch.dict(os.environ, LD_PRELOAD=library):
            yield
