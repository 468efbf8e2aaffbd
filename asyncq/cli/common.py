"""What the commands share: finding the store, reporting mistakes, and printing safely."""

import io
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
lazy import asyncio

import click
lazy from rich.console import Console

from asyncq.values.checks import printable
from asyncq.values.errors import AsyncqError
lazy from asyncq import Queue
lazy from asyncq.client.queue import client_of

_FIRST_CONTACT = 2.0


def _remember_url(context: click.Context, _option: object, url: str | None) -> None:
    if url is not None:
        context.meta["asyncq.url"] = url  # the group and its command share `meta`


url_option = click.option(
    "--url",
    metavar="URL",
    expose_value=False,
    callback=_remember_url,
    help="The store: a path or postgresql://...  [default: $ASYNCQ_URL, else asyncq.db]",
)


def given_url() -> str | None:
    """The value of `--url`, from before or after the command's name."""
    return click.get_current_context().meta.get("asyncq.url")


def existing_queue(url: str | None = None) -> Queue:
    """A queue without tasks on the chosen store, which it never creates."""
    return Queue(given_url() if url is None else url, create=False)


def run[T](command: Callable[[Queue], Awaitable[T]], queue: Queue | None = None) -> T:
    """Run `command` on `queue`, by default the existing one, and close that afterwards."""

    async def main(queue: Queue) -> T:
        async with queue:
            await check_store(queue)
            return await command(queue)

    return asyncio.run(main(queue or existing_queue()))


async def check_store(queue: Queue) -> None:
    """Fail soon if the store is out of reach. The library would wait half a minute, or for ever."""
    opening = client_of(queue).store.open()
    while not (await asyncio.wait([opening], timeout=_FIRST_CONTACT))[0]:
        if trouble := client_of(queue).store.trouble:
            opening.cancel()
            if client_of(queue).store.location.is_file:  # a file that is locked does exist
                return
            raise trouble
    await opening


def counted(count: int, noun: str = "job") -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def console(*, stderr: bool = False) -> Console:
    """A rich console that reads no markup. Text from the store must still be made `printable`."""

    class PlainConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # for `plain_endings`; rich would exit with status 1

    return PlainConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def plain_endings() -> Iterator[None]:
    """Turn a mistake into one line on standard error, and a closed pipe into a quiet exit."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a job's text may not fit the locale
    try:
        yield
    except AsyncqError as error:
        raise click.ClickException(printable(error)) from None
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:  # without its context, click prints no usage lines
        raise click.UsageError(printable(error.format_message())) from None
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
