"""An application whose handlers start processes. Its store comes from $ASYNCQ_URL."""

import asyncio
import contextlib
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.support.app import journal, queue
from tests.support.tasks import block_at_gate

AT_GATE = "from tests.support.spawning import at_gate; at_gate({!r})"


def at_gate(label):
    block_at_gate(journal, label)


def use_processes(how: str) -> int:
    method, _, kind = how.partition(" ")
    if kind == "pool":
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.apply_async(time.sleep, [1000])  # still busy when the block ends
            return pool.apply(abs, [-7])
    if kind == "executor":
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as executor:
            return executor.submit(abs, -7).result()
    if (pid := os.fork()) and kind == "reap":
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        return 7
    if pid:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) or 7
    return sys.exit(7) if kind == "exit" else 0


in_thread = queue.task(use_processes, name="in_thread", retries=0)
in_process = queue.task(use_processes, name="in_process", retries=0, executor="process")


@queue.task(retries=0)
async def on_loop(how: str) -> int:
    return use_processes(how)


@queue.task(retries=0)
def wait_for_child(how: str) -> None:
    command = [sys.executable, "-c", AT_GATE.format(how)]
    if how == "run":
        subprocess.run(command, check=True)
    elif how == "posix_spawn":
        assert os.waitpid(os.posix_spawn(sys.executable, command, os.environ), 0)[1] == 0
    elif how == "system":
        assert os.system(subprocess.list2cmdline(command)) == 0
    else:
        with ProcessPoolExecutor(1, multiprocessing.get_context(how)) as executor:
            executor.submit(at_gate, how).result()


@queue.task(retries=0)
async def await_child() -> None:
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", AT_GATE.format("async"))
    assert await child.wait() == 0
