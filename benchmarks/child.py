"""The main program of a process started by `processes.start`."""

import json
import os
import pkgutil
import sys
import threading
import time

import uvloop

from benchmarks import probe


def answer_parent() -> None:
    """Report CPU time for each line of input, and die with the parent, however it ends."""
    while os.read(0, 1):
        probe.report("cpu", time.process_time())
    os._exit(0)


def main() -> None:
    function = pkgutil.resolve_name(sys.argv[1])
    probe.report("ready", 0)
    if os.read(0, 1):
        threading.Thread(target=answer_parent, daemon=True).start()
        uvloop.run(function(**json.loads(sys.argv[2])))


if __name__ == "__main__":
    main()
