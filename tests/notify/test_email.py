"""The e-mail task, against a real SMTP server on loopback."""

import asyncio
import contextlib
import email
import email.policy
import shutil
import socket
import ssl
import subprocess

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from asyncq import UsageError, current_job, notify
from tests.support.notices import all_recorded, end_a_job
from tests.support.stores import sqlite_only
from tests.support.waiting import outcome

LOGIN = {"username": "site", "password": "hunter2-password"}
HEADERS = {
    *("From", "To", "Date", "Message-ID", "Auto-Submitted", "Subject"),
    *("Content-Type", "Content-Transfer-Encoding", "MIME-Version"),
}


class Mailbox:
    def __init__(self):
        self.mails, self.recipients, self.logins, self.refusals = [], [], [], []
        self.senders, self.answers = [], {}  # the answers are by address

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.senders.append(address)
        envelope.mail_from = address
        return self.answers.get(address, "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.answers:
            envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return self.refusals.pop() if self.refusals else "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.password.decode())
        return AuthResult(success=True)

    def task(self, **options):
        usual = {"to": "ann@example.org", "sender": "Site <site@example.org>", "security": "none"}
        return notify.email(port=self.port, **({"host": "127.0.0.1"} | usual | options))


@contextlib.asynccontextmanager
async def mail_server(tls=None, starttls=None):
    mailbox = Mailbox()
    options = {"authenticator": mailbox.authenticate, "auth_require_tls": False}
    async with await asyncio.get_running_loop().create_server(
        lambda: SMTP(mailbox, hostname="test", tls_context=starttls, **options),
        *("127.0.0.1", 0),
        ssl=tls,
    ) as server:
        mailbox.port = server.sockets[0].getsockname()[1]
        yield mailbox


@pytest.fixture
async def mailbox():
    async with mail_server() as mailbox:
        yield mailbox


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("Making a test certificate needs openssl on PATH.")
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout - -out -"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    path.write_bytes(
        subprocess.run(command.split() + names, capture_output=True, check=True).stdout
    )
    return path


async def test_each_session_of_a_merged_job_gets_its_own_mail(queue, box, runs, mailbox):
    async def address(info):
        return current_job().session and f"{current_job().session}@example.org"

    work = runs.task(unique=True, on_finished=mailbox.task(to=address))
    for session in ("ann", "bob"):
        job = await queue.enqueue(work(), session=session)
    await queue.enqueue(work("nobody's"))
    await box.run()
    assert sorted(mailbox.recipients) == [["ann@example.org"], ["bob@example.org"]]
    assert {mail["Subject"] for mail in mailbox.mails} == {f"Job {job.id} (work) succeeded"}
    assert len({mail["Message-ID"] for mail in mailbox.mails}) == 2
    assert await queue.count(task="notify_by_email", state="succeeded") == 3


async def test_a_refused_mail_is_retried_and_no_password_is_kept(queue, box, mailbox, caplog):
    mailbox.refusals = [f"451 Not now, {LOGIN['password']}"]
    notice = await end_a_job(queue, box, mailbox.task(**LOGIN, backoff=5), error="disk full")
    await box.advance(5)
    assert await outcome(notice) == ("succeeded", 2)
    first, second = mailbox.mails
    assert first["Message-ID"] == second["Message-ID"]
    assert "disk full" in second.get_content() and "private" not in second.get_content()
    recorded = await all_recorded(notice, caplog)
    assert "Not now" in recorded and LOGIN["password"] not in recorded


@sqlite_only
@pytest.mark.parametrize(
    "text",
    [
        "x\r\nBcc: eve@example.org\r\n\r\n.\r\nRCPT TO:<eve@example.org>",
        "x\u2028Bcc: eve@example.org\x0bX: y",
        "=?utf-8?q?x=0D=0ABcc:_eve@example.org?=",
        "é" * 100 + " =?utf-8?q?=0ABcc:_eve@example.org?=",
        "x" * 200,
    ],
    ids=range(5),
)
async def test_a_jobs_text_cannot_add_a_header(queue, box, mailbox, text):
    await end_a_job(queue, box, mailbox.task(subject=lambda info: info.error), error=text)
    (mail,) = mailbox.mails
    assert set(mail.keys()) == HEADERS and mailbox.recipients == [["ann@example.org"]]
    assert mail["Subject"] == " ".join(f"Fail: {text}".split())
    assert text in mail.get_content()


@sqlite_only
@pytest.mark.parametrize(
    "address",
    [
        "ann@example.org\r\nBcc: eve@example.org",
        "ann@example.org, eve@example.org",
        "=?utf-8?q?=0ABcc:_eve?= <ann@example.org>",
        "ann",
        "ann@",
        "zoë@example.org",
        "ann@a\u200db.example",
        7,
    ],
)
async def test_a_bad_recipient_fails_the_notice_at_once(queue, box, mailbox, address):
    notice = await end_a_job(queue, box, mailbox.task(to=lambda info: address))
    assert await outcome(notice) == ("failed", 1) and not mailbox.mails
    assert "is not one e-mail address" in (await notice.info()).error


@sqlite_only
async def test_several_recipients_with_names_and_international_domains(queue, box, mailbox):
    await end_a_job(queue, box, mailbox.task(to=["Zoë <zoe@bücher.example>", "bob@example.org"]))
    assert mailbox.recipients == [["zoe@xn--bcher-kva.example", "bob@example.org"]]
    assert mailbox.mails[0]["To"].addresses[0].display_name == "Zoë"


@sqlite_only
@pytest.mark.parametrize(
    ("domain", "encoded"),
    [
        ("faß.example", "xn--fa-hia.example"),
        ("Faß.Example", "xn--fa-hia.example"),
        ("βόλος.example", "xn--nxasmm1c.example"),
        ("mail_relay.example", "mail_relay.example"),
    ],
)
async def test_a_domain_is_not_changed_into_another(
    queue, box, mailbox, monkeypatch, domain, encoded
):
    looked_up, look_up = [], socket.getaddrinfo

    def resolve_to_loopback(host, *rest):
        looked_up.append(host.encode("idna").decode())  # as the socket module does
        return look_up("127.0.0.1", *rest)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_to_loopback)
    task = mailbox.task(to=f"ann@{domain}", sender=f"site@{domain}", host=domain)
    await end_a_job(queue, box, task)
    (mail,) = mailbox.mails
    assert looked_up == [encoded]
    assert mailbox.recipients == [[mail["To"]]] == [[f"ann@{encoded}"]]
    assert mailbox.senders == [mail["From"]] == [f"site@{encoded}"]


@sqlite_only
@pytest.mark.parametrize(
    ("answers", "state"),
    [
        ({"ann": "550 No such user", "bob": "553 Bad name"}, "failed"),
        ({"site": "550 Sender banned"}, "failed"),
        ({"data": "554 Spam"}, "failed"),
        ({"data": "552 Too large"}, "failed"),
        ({"ann": "550 No such user", "bob": "450 Greylisted"}, "scheduled"),
        ({"ann": "552 Mailbox full", "bob": "552 Mailbox full"}, "scheduled"),
        ({"site": "530 Log in first"}, "scheduled"),
        ({"site": "451 Not now"}, "scheduled"),
    ],
)
async def test_only_a_permanent_refusal_is_not_retried(queue, box, mailbox, answers, state):
    mailbox.answers = {f"{name}@example.org": answer for name, answer in answers.items()}
    mailbox.refusals = [answers["data"]] if "data" in answers else []
    notice = await end_a_job(queue, box, mailbox.task(to=["ann@example.org", "bob@example.org"]))
    assert await outcome(notice) == (state, 1)
    error = (await notice.info()).error
    assert all(answer[4:] in error for answer in answers.values())


@sqlite_only
@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("trusted", [True, False])
async def test_tls_checks_the_certificate(queue, box, certificate, security, trusted):
    theirs = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    theirs.load_cert_chain(certificate)
    ours = ssl.create_default_context(cafile=certificate) if trusted else None
    async with mail_server(**{security: theirs}) as mailbox:
        task = mailbox.task(security=security, tls_context=ours, **LOGIN)
        info = await (await end_a_job(queue, box, task)).info()
    assert mailbox.logins == ([LOGIN["password"]] if trusted else [])
    assert info.state == "succeeded" if trusted else "CERTIFICATE_VERIFY_FAILED" in info.error


@sqlite_only
async def test_by_default_nothing_is_sent_without_tls(queue, box, mailbox):
    addresses = {"to": "ann@example.org", "sender": "site@example.org"}
    task = notify.email(host="127.0.0.1", port=mailbox.port, **addresses, **LOGIN)
    assert "STARTTLS" in (await (await end_a_job(queue, box, task)).info()).error
    assert mailbox.logins == mailbox.mails == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"security": "ssl"}, "security must be"),
        ({"password": "x"}, "both username and password"),
        ({"host": ""}, "host must be"),
        ({"sender": "site"}, "not one e-mail address"),
        ({"to": "ann"}, "not one e-mail address"),
        ({"retrys": 1}, "Did you mean 'retries'"),
    ],
)
def test_bad_settings_are_refused_at_once(options, message):
    usual = {"to": "ann@example.org", "sender": "site@example.org", "host": "127.0.0.1"}
    with pytest.raises(UsageError, match=message):
        notify.email(**(usual | options))
