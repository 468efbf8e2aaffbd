"""Headless Chromium, and a server for it to visit. Import the `page` fixture into a test module."""

import asyncio
import contextlib
import shutil
import socket

import pytest
import uvicorn
from playwright.async_api import async_playwright

from tests.support.waiting import DEADLINE, until

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture
async def page():
    """A page in a new browser. The test fails if one of its scripts throws."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip(f"Browser tests need one of these on PATH: {', '.join(_NAMES)}.")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable)
        page = await (await browser.new_context()).new_page()
        page.set_default_timeout(DEADLINE * 1000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        await browser.close()
    assert not errors


class _Server(uvicorn.Server):
    def capture_signals(self):
        return contextlib.nullcontext()  # they are pytest's


@contextlib.asynccontextmanager
async def serving(app):
    """Serve an ASGI app on loopback, in the test's own event loop, and yield its URL."""
    config = uvicorn.Config(app, ws="none", log_config=None, timeout_graceful_shutdown=1)
    server = _Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            await until(lambda: server.started or task.done())
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task
