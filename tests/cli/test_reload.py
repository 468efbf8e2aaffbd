"""`asyncq worker --reload`."""

import signal

from tests.support.processes import is_alive
from tests.support.stores import sqlite_only
from tests.support.waiting import until

pytestmark = sqlite_only

APP = """
from tests.support.app import journal, queue

@queue.on_worker
async def version():
    journal.write("version", "{}")
    yield
"""


async def test_a_change_restarts_the_worker_and_a_mistake_waits_for_the_next(
    processes, journal, tmp_path
):
    (tmp_path / "project").mkdir()
    app = tmp_path / "project/myapp.py"
    app.write_text(APP.format("one"))
    parent = processes.python("-m", "asyncq", "worker", "myapp:queue", "--reload", cwd=app.parent)
    [first] = await journal.has("version", "one")
    app.write_text(APP.format("two"))
    await journal.has("version", "two")
    assert journal.pids("down")[0] == first and not is_alive(first)

    app.write_text("def broken(")
    await until(lambda: "Waiting for a change" in parent.output)
    assert "SyntaxError" in parent.output
    app.write_text(APP.format("three"))
    children = await journal.has("version", "three")
    parent.send_signal(signal.SIGINT)
    assert await parent.exit_code() == 0
    assert not any(map(is_alive, children))


async def test_reload_and_until_empty_exclude_each_other(processes):
    worker = processes.worker("--reload", "--until-empty")
    assert await worker.exit_code() == 1 and "choose one" in worker.output


async def test_without_watchfiles_the_error_names_the_extra(processes):
    worker = processes.script("""
        sys.modules["watchfiles"] = None
        from asyncq.cli import main
        main(["worker", "tests.support.app:queue", "--reload"])
    """)
    assert await worker.exit_code() == 1 and "asyncq[reload]" in worker.output
