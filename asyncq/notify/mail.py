"""An e-mail about a job's ending."""

from collections.abc import Sequence
from contextlib import suppress
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from ssl import SSLContext
from typing import Literal, Unpack

import aiosmtplib
import idna

from asyncq import Fail, JobInfo, Task, TaskOptions, UsageError, task
from asyncq.notify.notices import (
    TIMEOUT,
    DeliveryFailed,
    DeliveryRefused,
    PerJob,
    notice_id,
    summary,
    value_for,
)

type Recipients = str | Sequence[str] | None

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_LONGEST_SUBJECT = 250


def _default_body(info: JobInfo) -> str:
    return f"{summary(info)}.\n\n{info.error}" if info.error else f"{summary(info)}."


def email(
    *,
    to: PerJob[Recipients],
    sender: str,
    host: str,
    port: int | None = None,
    username: str | None = None,
    password: str | None = None,
    security: Literal["starttls", "tls", "none"] = "starttls",
    tls_context: SSLContext | None = None,
    subject: PerJob[str | None] = summary,
    body: PerJob[str | None] = _default_body,
    **options: Unpack[TaskOptions],
) -> Task[[JobInfo], None]:
    """A task for `on_finished=` that sends a plain-text mail. `options` are task options.

    `to`, `subject` and `body` may be functions of the `JobInfo`, plain or async. If `to` gives
    nobody, nothing is sent. The settings stay in this process, and never reach the store.
    """
    if security not in _PORTS:
        raise UsageError(f'security must be "starttls", "tls" or "none", but got {security!r}.')
    if (username is None) != (password is None):
        raise UsageError("Give both username and password, or neither.")
    server = _server(host)
    author = _address(sender)
    if not callable(to):
        _addresses(to)

    async def notify_by_email(info: JobInfo) -> None:
        try:
            recipients = _addresses(await value_for(info, to))
        except UsageError as error:
            raise Fail(str(error)) from None
        if not recipients:
            return
        message = EmailMessage(SMTP)
        message["From"], message["To"] = author, recipients
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = f"<{notice_id(info)}@{author.domain}>"
        message["Auto-Submitted"] = "auto-generated"
        title: str | None = await value_for(info, subject)
        message.set_raw("Subject", _encode_subject(title or summary(info)))
        message.set_content(await value_for(info, body) or "", cte="quoted-printable")
        try:
            await aiosmtplib.send(
                message.as_bytes(policy=SMTP.clone(refold_source="none")),
                sender=author.addr_spec,
                recipients=[recipient.addr_spec for recipient in recipients],
                hostname=server,
                port=port or _PORTS[security],
                username=username,
                password=password,
                use_tls=security == "tls",
                start_tls=security == "starttls",
                tls_context=tls_context,
            )
        except (aiosmtplib.SMTPException, OSError) as error:
            reason = str(error).replace(password, "<password>") if password else error
            failure = DeliveryRefused if _is_permanent(error) else DeliveryFailed
            raise failure(
                f"The mail did not go through {host} (security={security!r}): {reason}"
            ) from None

    defaults: TaskOptions = {"timeout": TIMEOUT}
    return task(notify_by_email, **(defaults | options))


def _is_permanent(error: Exception) -> bool:
    """Whether the mail itself is refused. A refused connection or login may yet be mended."""
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        # RFC 5321 has clients take 552 for a recipient as temporary.
        return all(_is_final(each.code) and each.code != 552 for each in error.recipients)
    if isinstance(error, aiosmtplib.SMTPSenderRefused | aiosmtplib.SMTPDataError):
        return _is_final(error.code)
    return False


def _is_final(code: int) -> bool:
    return 500 <= code < 600 and code != 530  # which asks for a login


def _server(host: object) -> str:
    if host and isinstance(host, str):
        with suppress(UnicodeError):
            return _ascii_domain(host)
    raise UsageError("host must be the name of an SMTP server.")


def _ascii_domain(domain: str) -> str:
    """Python's own codec follows IDNA 2003, which turns faß into fass: somebody else's domain."""
    # The codec still suits ASCII, where the library would refuse an underscore or an address.
    return (domain.encode("idna") if domain.isascii() else idna.encode(domain, uts46=True)).decode()


def _addresses(given: Recipients) -> list[Address]:
    several = given if isinstance(given, list | tuple) else [given] if given else []
    return [_address(text) for text in several]


def _address(text: object) -> Address:
    """Exactly one mailbox, so that a user's text can add neither a header nor a recipient."""
    # The email package decodes "=?...?=", which can hide a line break.
    if isinstance(text, str) and text.isprintable() and "=?" not in text:
        try:
            header = SMTP.header_factory("To", text)
            (found,) = header.addresses
            if not header.defects and found.username and found.username.isascii() and found.domain:
                return Address(found.display_name, found.username, _ascii_domain(found.domain))
        except Exception:  # its parser meets odd text with errors of many kinds
            pass
    raise UsageError(
        f"{text!r:.100} is not one e-mail address. Write ann@example.org or "
        "Ann <ann@example.org>, and give several recipients as a list."
    )


def _encode_subject(text: str) -> str:
    """Encoded here, as `message["Subject"] = text` would decode a hidden line break in it."""
    line = " ".join(text.split())[:_LONGEST_SUBJECT]
    plain = line.isascii() and line.isprintable() and "=?" not in line
    return Header(line, "ascii" if plain else "utf-8", header_name="Subject").encode()
