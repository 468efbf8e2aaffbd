"""Finding the application's queue from MODULE:ATTR."""

import importlib
import os
import sys

from asyncq.cli.common import given_url
from asyncq.values.errors import UsageError
lazy from asyncq import Queue
lazy from asyncq.client.queue import client_of


def load_queue(target: str) -> Queue:
    name, _, attribute = target.partition(":")
    if not attribute or not all(name.split(".")) or "/" in name or name.endswith(".py"):
        raise UsageError(f"{target!r} is not MODULE:ATTR; for `queue` in app.py, write app:queue.")
    sys.path.insert(0, os.getcwd())
    try:
        found = module = importlib.import_module(name)
    except SystemExit as error:
        raise UsageError(
            f"Importing {name} called sys.exit({error.code!r}). "
            'Put that code under `if __name__ == "__main__":`.'
        ) from None
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the application's own import failed, and its traceback says where
        raise UsageError(f"There is no module {name!r} in {os.getcwd()} or on the path.") from None
    queues = [key for key, value in vars(module).items() if isinstance(value, Queue)]
    hint = f"; did you mean {name}:{queues[0]}?" if queues else "."
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise UsageError(f"Module {name!r} has no attribute {attribute!r}{hint}")
        found = getattr(found, part)
    if not isinstance(found, Queue):
        raise UsageError(f"{target} is a {type(found).__name__}, not a Queue{hint}")
    return found


def load_queue_at_url(target: str) -> Queue:
    """As `load_queue`, on the store that `--url` names, if it names one."""
    if (url := given_url()) is None:
        return load_queue(target)
    wanted = client_of(Queue(url)).store.name
    os.environ["ASYNCQ_URL"] = url
    queue = load_queue(target)
    if client_of(queue).store.name != wanted:
        raise UsageError(
            f"{target} names its own store, {client_of(queue).store.name}; leave out --url, "
            "or make it a Queue() without a URL."
        )
    return queue
