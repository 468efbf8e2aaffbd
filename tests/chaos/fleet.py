"""The processes of a chaos run, and the signals that hit them."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

from tests.chaos.log import Log
from tests.support.processes import ROOT

_TROUBLE = ("will be tried again", "taken for dead", "cut off from", "never retrieved")


class Member:
    """A place in the fleet. When its process has died of a fault, a new one takes over."""

    def __init__(self, role, arguments, url, folder):
        self.role = role
        self._arguments, self._folder = arguments, folder
        self._environment = os.environ | {
            "ASYNCQ_URL": url,
            "ASYNCQ_CHAOS_FOLDER": str(folder),
        }
        self._names = (f"{role}-{life}" for life in itertools.count())
        self._start()

    def _start(self):
        self._name = next(self._names)
        self._ended_by = self._frozen_until = None
        with (self._folder / f"{self.role}.out").open("a") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-m", *self._arguments],
                cwd=ROOT,
                env=self._environment | {"ASYNCQ_CHAOS_PROCESS": self._name},
                stdin=subprocess.PIPE,  # the process exits when this closes
                stdout=output,
                stderr=output,
                process_group=0,  # so that the system wakes it if it is orphaned while frozen
            )

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def frozen(self):
        return self._frozen_until is not None

    @property
    def untouched(self):
        return self.running and not (self._ended_by or self.frozen)

    @property
    def finished(self):
        return not (self.running or self._ended_by)

    def log_fault(self, name, target):
        with closing(Log(self._folder, "faults-0")) as log:
            log.write("fault", signal=name, target=target)

    def hit(self, fault, seconds=0):
        self.log_fault(fault.name, self._name)
        self._process.send_signal(fault)
        if fault == signal.SIGSTOP:
            self._frozen_until = time.monotonic() + seconds
        else:
            self._ended_by = fault

    def tend(self):
        if self._frozen_until and self._frozen_until < time.monotonic():
            self._frozen_until = None
            self._process.send_signal(signal.SIGCONT)
        if not self.running:
            code = self._process.returncode
            # A signal kills a producer, and a worker that is still starting or already exiting.
            assert code in (0, -(self._ended_by or 0)), f"{self.role} exited with {code}"
            if self._ended_by:
                self._process.stdin.close()
                self._start()

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()

    def complaints(self):
        lines = (self._folder / f"{self.role}.out").read_text(errors="replace").splitlines()
        return [f"{self.role}: {line}" for line in lines if any(t in line for t in _TROUBLE)]
