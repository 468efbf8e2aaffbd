"""A submission as the text of a row in the inbox.

The application's own connection writes that row, so it is checked on its way out. Whatever would
make the admitting transaction fail must be found here, or it would stop the whole queue.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeForm

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from asyncq.values.checks import MAX_INTEGER
from asyncq.values.drafts import Draft, Options, Policy, Sending, Submission
from asyncq.values.times import LATEST, NEVER

SIGNAL_TOKEN = "signal"  # a row's token, if it holds a signal and no jobs

type _Packed = tuple[list[int], list[Draft], Options]


def pack(submission: Submission, ids: Sequence[int]) -> str:
    return to_json([list(ids), *submission]).decode()


def unpack(text: str | bytes, first_id: int) -> tuple[list[int], Submission]:
    """Raises a `ValueError` that does not quote the text, which may hold a session id."""
    try:
        ids, drafts, options = _adapter(_Packed).validate_json(text, strict=True)
        for policy in {draft.policy for draft in drafts if draft.policy.on_finished}:
            _adapter(tuple[str, Policy]).validate_json(policy.on_finished, strict=True)
        for keys in {draft.keys for draft in drafts if draft.keys}:
            _adapter(dict[str, str]).validate_json(keys, strict=True)
    except ValidationError as error:
        raise ValueError(error.errors(include_input=False)[0]["msg"]) from None
    ids = ids or [first_id]  # an appended row is written before it has an id
    if len(ids) != len(drafts) or ids[:1] != [first_id] or not 0 < min(ids) <= max(ids) < NEVER:
        raise ValueError("its ids do not match its jobs")
    texts = [
        text
        for draft in drafts
        for text in (draft.args, draft.keys, draft.twin, draft.line)
        if text
    ]
    texts += options.idempotency or ()
    fields = [*options, *(field for policy in {d.policy for d in drafts} for field in policy)]
    if any("\0" in field for field in (*texts, *fields) if isinstance(field, str)):
        raise ValueError("it contains NUL")
    if any(abs(field) > MAX_INTEGER for field in fields if isinstance(field, int)):
        raise ValueError("a number is out of range")
    if not 0 <= options.delay <= LATEST or not -LATEST <= (options.at or 0) <= LATEST:
        raise ValueError("a time is out of range")
    expiries = [options.expires, options.expires_at, *(draft.policy.expires for draft in drafts)]
    if any(abs(time or 0) > LATEST for time in expiries):
        raise ValueError("an expiry is out of range")
    return ids, Submission(drafts, options)


def pack_signal(sending: Sending) -> str:
    return to_json(sending).decode()


def unpack_signal(text: str | bytes) -> Sending:
    try:
        sending: Sending = _adapter(Sending).validate_json(text, strict=True)
    except ValidationError as error:
        raise ValueError(error.errors(include_input=False)[0]["msg"]) from None
    if "\0" in sending.name + sending.value or not 0 <= (sending.sent_at or 0) <= LATEST:
        raise ValueError("it contains NUL, or a time that is out of range")
    return sending


def pack_page(page: Submission) -> str:
    return to_json(page).decode()


def unpack_page(text: str) -> Submission:
    """A staged page, which asyncq has written itself."""
    return Submission(*_adapter(tuple[list[Draft], Options]).validate_json(text))


@cache
def _adapter(form: TypeForm[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(form)
