"""File descriptors that stand for this process, and that a forked child must not keep open."""

import os

descriptors: set[int] = set()


def _drop_in_child() -> None:
    # Replace them, not close them: the objects that own them still hold their numbers.
    if descriptors:
        null = os.open(os.devnull, os.O_RDONLY)
        for descriptor in descriptors:
            os.dup2(null, descriptor, inheritable=False)
        os.close(null)
        descriptors.clear()


os.register_at_fork(after_in_child=_drop_in_child)
