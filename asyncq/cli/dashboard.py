"""`asyncq dashboard`."""

import os
import signal
from contextlib import suppress
lazy import secrets
lazy import socket

import click
lazy import uvicorn

from asyncq.cli.common import run, url_option
from asyncq.values.errors import UsageError
lazy from asyncq import Queue
lazy from asyncq.web.dashboard_app.token import behind_token

_LOOPBACK = "127.0.0.1"


@click.command()
@url_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="The port on 127.0.0.1, or 0 for any that is free.",
)
def dashboard(port: int) -> None:
    """Serve the dashboard on this machine, behind a random token."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # either signal is a clean stop
    with suppress(KeyboardInterrupt):
        run(lambda queue: _serve(queue, port))


async def _serve(queue: Queue, port: int) -> None:
    try:
        serve, protect = uvicorn.Server, behind_token
    except ModuleNotFoundError as error:
        raise UsageError(f"The dashboard needs {error.name}: pip install 'asyncq[web]'.") from None
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UsageError(f"Port {port} cannot be used ({cause}); pass another --port.") from None
    with listener:
        token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
        app = protect(queue, token, port)
        # An access log would show the token.
        config = uvicorn.Config(
            app, ws="none", access_log=False, log_level="warning", timeout_graceful_shutdown=2
        )
        click.echo(f"Open http://{_LOOPBACK}:{port}/?token={token}")
        await serve(config).serve([listener])
