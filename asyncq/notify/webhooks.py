"""A webhook about a job's ending, signed by the Standard Webhooks scheme."""

import base64
import hmac
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, Unpack

import httpx
from pydantic_core import to_json

from asyncq import Fail, JobInfo, Task, TaskOptions, UsageError, task
from asyncq.notify import retry_after
from asyncq.notify.notices import (
    TIMEOUT,
    DeliveryFailed,
    DeliveryRefused,
    PerJob,
    notice_id,
    summary,
    value_for,
)
from asyncq.tasks.task import default_backoff

# The endpoint is gone, or refuses what every attempt would send. Other answers, such as 400, 401
# and 404, also come from a receiver that is being deployed, or whose secret is being changed.
_GONE = 410
_UNACCEPTABLE = (413, 414, 415, 422, 431)

_tls_context = cache(httpx.create_ssl_context)  # loading the certificates blocks the event loop

# httpx logs each request's URL, and a chat app's URL is its password.
_posting = ContextVar("asyncq_posting", default=False)
logging.getLogger("httpx").addFilter(lambda record: not _posting.get())


def _default_payload(info: JobInfo) -> dict[str, Any]:
    return {
        "type": f"job.{info.state}",
        "timestamp": info.finished_at,
        "text": summary(info),
        "data": info.model_dump(include={"id", "task", "state", "attempts", "error", "group"}),
    }


def webhook(
    url: PerJob[str | None],
    *,
    secret: str | bytes | None,
    payload: PerJob[Any] = _default_payload,
    headers: Mapping[str, str] | None = None,
    **options: Unpack[TaskOptions],
) -> Task[[JobInfo], None]:
    """A task for `on_finished=` that posts JSON. `options` are task options.

    `url` and `payload` may be functions of the `JobInfo`, plain or async. If `url` gives None,
    nothing is sent. `secret=None` sends no signature. The URL, the secret and the headers stay in
    this process, and never reach the store.
    """
    key = None if secret is None else _signing_key(secret)
    own_headers = _check_headers(headers or {})
    if not callable(url):
        _parse_url(url)

    async def notify_by_webhook(info: JobInfo) -> None:
        if (chosen := await value_for(info, url)) is None:
            return
        try:
            target = _parse_url(chosen)
        except UsageError as error:
            raise Fail(str(error)) from None
        body = to_json(await value_for(info, payload), inf_nan_mode="null")
        sent = httpx.Headers(own_headers)
        sent.update(_standard_headers(notice_id(info), body, key))
        await _post(target, body, sent)

    defaults: TaskOptions = {"timeout": TIMEOUT}
    options["backoff"] = retry_after.obeying(options.get("backoff", default_backoff))
    return task(notify_by_webhook, **(defaults | options))


async def _post(url: httpx.URL, body: bytes, headers: httpx.Headers) -> None:
    token = _posting.set(True)
    try:
        # The task's timeout bounds the whole exchange. The answer's body is never read.
        async with (
            httpx.AsyncClient(verify=_tls_context(), timeout=None) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            pass
    except httpx.HTTPError as error:
        # The text of other errors can quote the request or the answer.
        detail = f": {error}" if isinstance(error, httpx.ConnectError) else ""
        raise DeliveryFailed(
            f"The webhook at {url.host} gave no answer. {type(error).__name__}{detail}"
        ) from None
    finally:
        _posting.reset(token)
    if not response.is_success:
        raise _failure(url, response)


def _failure(url: httpx.URL, response: httpx.Response) -> DeliveryFailed:
    status, wait = response.status_code, retry_after.seconds(response.headers)
    answered = f"The webhook at {url.host} answered {status}"
    if status == _GONE or (status in _UNACCEPTABLE and wait is None):
        return DeliveryRefused(f"{answered}, which no retry can change. Check the URL and payload.")
    if wait is not None:
        retry_after.asked.set(wait)
        answered += f", and asked for a wait of {wait:.0f} s"
    hint = " Redirects are not followed: give the final URL." if response.is_redirect else ""
    return DeliveryFailed(f"{answered}.{hint}")


def _standard_headers(notice: str, body: bytes, key: bytes | None) -> dict[str, str]:
    now = str(int(time.time()))
    headers = {"content-type": "application/json", "webhook-id": notice, "webhook-timestamp": now}
    if key:
        signature = hmac.digest(key, f"{notice}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return headers


def _signing_key(secret: str | bytes) -> bytes:
    key = secret
    if isinstance(secret, str) and secret:
        if not secret.startswith("whsec_"):
            # The standard's libraries decode such a string as base64, and other receivers do not.
            raise UsageError(
                "secret must be whsec_ followed by a key in base64, or the key as bytes. If the "
                "receiver uses this text itself as the key, pass secret.encode(). If it gives the "
                "text to a Standard Webhooks library, put whsec_ in front."
            )
        try:
            encoded = secret.removeprefix("whsec_").rstrip("=")  # padding is optional
            key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            raise UsageError("A secret that starts with whsec_ must go on in base64.") from None
    if not key or not isinstance(key, bytes):
        raise UsageError("secret must hold a non-empty key, or be None for no signature.")
    return key


def _check_headers(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not all(isinstance(s, str) and s.isascii() and s.isprintable() for s in (name, value)):
            raise UsageError(f"The header {name!r} must be one line of ASCII text.")
    return dict(headers)


def _parse_url(text: object) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if isinstance(text, str) else "")
        if url.scheme in ("http", "https") and url.host:
            return url
    raise UsageError(
        "A webhook's URL must be a string that starts with https://host or http://host."
    )
