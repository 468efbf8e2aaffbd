"""The exceptions by which a handler steers its job, wherever they were raised."""

from collections.abc import Iterator

from asyncq.values.errors import Fail, SessionExpired
from asyncq.values.limits import Snooze


def unwrap(error: BaseException) -> BaseException:
    """What a task group's exception stands for. A real error beside a `Snooze` is a failure."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    leaves = list(_leaves(error))
    for leaf in leaves:
        if isinstance(leaf, Fail | SessionExpired):
            return leaf
    snoozes = [leaf for leaf in leaves if isinstance(leaf, Snooze)]
    if len(snoozes) < len(leaves):
        return error
    return max(snoozes, key=lambda snooze: (snooze.microseconds, snooze.hold is not None))


class Unwrapping:
    """Raises from its block what `unwrap` finds."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and (meant := unwrap(error)) is not error:
            raise meant from meant.__cause__


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _leaves(member)
    else:
        yield error
