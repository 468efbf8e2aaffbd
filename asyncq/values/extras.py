"""The check that an optional part's packages are installed."""

from importlib.util import find_spec

from asyncq.values.errors import AsyncqError


class MissingExtra(AsyncqError, ModuleNotFoundError):
    """A part of asyncq was imported without the packages that it needs."""


def require(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise MissingExtra(f"asyncq.{extra} needs {module}: pip install 'asyncq[{extra}]'.")
