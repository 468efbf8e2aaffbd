"""What the worker command logs, and how it exits, whatever the application does at import."""

import textwrap

import pytest

from tests.support.stores import sqlite_only

APP = """
import logging, logging.config, os, sys
from asyncq import Queue

queue = Queue()
{}

@queue.task(executor="process")
def work():
    logging.getLogger("asyncq").warning("from the child")

if __name__ == "app" and "worker" in sys.argv:
    queue.sync.enqueue(work())
"""
CONSOLE = '"version": 1, "handlers": {"h": {"class": "logging.StreamHandler"}}'
SETUPS = {
    "nothing": "",
    "bare dictConfig": 'logging.config.dictConfig({"version": 1})',
    "dictConfig": f'logging.config.dictConfig({{{CONSOLE}, "root": {{"handlers": ["h"]}}}})',
    "root": "logging.root.addHandler(logging.StreamHandler())",
    "asyncq": 'logging.getLogger("asyncq").addHandler(logging.StreamHandler())',
    "null": 'logging.getLogger("asyncq").addHandler(logging.NullHandler())',
}

pytestmark = sqlite_only


def worker_with(processes, folder, code, *options):
    (folder / "app.py").write_text(APP.format(textwrap.dedent(code)))
    arguments = ["-m", "asyncq", "worker", "app:queue", "--until-empty", *options]
    return processes.python(*arguments, cwd=folder)


@pytest.mark.parametrize("setup", SETUPS)
async def test_each_line_appears_once(processes, tmp_path, setup):
    output = await worker_with(processes, tmp_path, SETUPS[setup]).succeeds()
    assert [output.count(line) for line in ("Worker started", "from the child")] == [1, 1]


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        ("sys.exit(0)", [], "Importing app called sys.exit(0)"),
        ("@queue.on_worker\nasync def hook(): yield sys.exit(0)", [], "on_worker hook called"),
        ("@queue.on_worker\nasync def hook(): yield sys.exit()", ["--processes=1"], "keep failing"),
        (
            "@queue.on_worker\nasync def hook(): yield os._exit(0)",
            ["--processes=1"],
            "keep failing",
        ),
    ],
)
async def test_an_early_exit_is_no_success(processes, tmp_path, code, options, message):
    worker = worker_with(processes, tmp_path, code, *options)
    assert await worker.exit_code() != 0
    assert message in worker.output
