"""Numbers that stand for those which only the commit can tell, such as a new job's id.

A provisional number is higher than any real one, and those of one kind rise as the real ones will.
So rules can compare them, and use them as keys. The server replaces each that is a statement's
parameter. It cannot do so inside a text or a digest.
"""

import secrets
from enum import IntEnum

from asyncq.store.interface import NeedsLock

SPAN = 10**6  # of each kind
# Random, so that no stored value or input can be taken for one.
BASE = (2**62 // 10**7 + 1 + secrets.randbelow(2**38)) * 10**7
DIGITS = str(BASE)[:-7]  # with which all of them begin


class Kind(IntEnum):
    JOB = 0
    ANSWER = 1  # given by a statement
    EVENT = 2
    REVISION = 3

    @property
    def base(self) -> int:
        return BASE + self * SPAN


RANGE = range(BASE + 1, BASE + len(Kind) * SPAN)


def require_final(number: int) -> int:
    if number in RANGE:
        raise NeedsLock
    return number
