"""An option that asks for security is enforced or refused, wherever it is given."""

import asyncio
import re
import subprocess

import pytest

from asyncq import Queue, StoreError
from tests.support.postgres import _run_as
from tests.support.servers import OwnServer, sql
from tests.support.tasks import echo
from tests.support.waiting import drain, result

METHODS = {"scram": "scram-sha-256", "holder": "cert"}
NEW_CERTIFICATE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
AUTHORITY = "openssl ca -config ca.cnf -cert ca.crt -keyfile ca.key"


class Server(OwnServer):
    """Each role logs in by its own method. `holder.crt` is a client's certificate.

    `ca.crt` vouches for the server's certificate, and `revoked.crl` takes that back.
    """

    def _initialize(self):
        super()._initialize()
        data = self.folder / "data"
        (data / "index").touch()
        (data / "ca.cnf").write_text(
            "[ca]\ndefault_ca = ca\ndatabase = index\ndefault_md = sha256\n"
        )
        for command in (
            f"{NEW_CERTIFICATE} -subj /CN=holder -keyout holder.key -out holder.crt "
            "-passout pass:a+b",
            f"{NEW_CERTIFICATE} -subj /CN=ca -nodes -keyout ca.key -out ca.crt",
            f"{NEW_CERTIFICATE} -subj /CN=localhost -nodes -keyout server.key -out server.crt "
            "-addext subjectAltName=DNS:localhost -CA ca.crt -CAkey ca.key",
            f"{AUTHORITY} -revoke server.crt",
            f"{AUTHORITY} -gencrl -crldays 1 -out revoked.crl",
        ):
            subprocess.run(command.split(), cwd=data, check=True, capture_output=True, **_run_as())
        with (data / "postgresql.conf").open("a") as file:
            file.write("ssl_ca_file = 'holder.crt'\n")
        rules = "".join(f"hostssl all {role} all {method}\n" for role, method in METHODS.items())
        (data / "pg_hba.conf").write_text(rules + (data / "pg_hba.conf").read_text())

    def url_for(self, role, query):
        return f"postgresql://{role}:hunter2@localhost:{self.port}/postgres?{query}"


@pytest.fixture(scope="module")
def server():
    with Server(tls=True) as server:
        for role in METHODS:
            asyncio.run(sql(server.url(), f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD 'hunter2'"))
        yield server


@pytest.fixture(params=["url", "variable", "service", "PGSERVICE"])
def give(request, monkeypatch, tmp_path):
    """Sets an option in one of the places where libpq looks, and gives the URL's query."""

    def give(option):
        name, _, value = option.partition("=")
        (tmp_path / "services").write_text(f"[jobs]\n{option}\n")
        monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
        if request.param == "variable":
            monkeypatch.setenv(f"PG{name.replace('_', '').upper()}", value)
        if request.param == "PGSERVICE":
            monkeypatch.setenv("PGSERVICE", "jobs")
        return {"url": option, "service": "service=jobs"}.get(request.param, "")

    return give


async def run_a_job(url):
    async with Queue(url) as queue:
        queue.include(echo)
        job = await queue.enqueue(echo(1))
        await drain(queue)
        assert await result(job) == 1


async def refusal(url):
    with pytest.raises(StoreError) as caught:
        async with Queue(url) as queue:
            await queue.count()
    assert caught.type is StoreError and "hunter" not in str(caught.value)
    return str(caught.value)


async def test_the_refusal_of_channel_binding_gives_options_that_check_the_server(
    server, monkeypatch
):
    error = await refusal(server.url_for("scram", "sslmode=require&channel_binding=require"))
    advised = re.search(r"options with (\S+),", error)[1]
    url = server.url_for("scram", f"sslmode=require&{advised}")
    assert "certificate verify failed" in await refusal(url)
    monkeypatch.setenv("SSL_CERT_FILE", f"{server.folder}/data/ca.crt")
    await run_a_job(url)
    assert "certificate verify failed" in await refusal(url.replace("localhost", "127.0.0.1"))


async def test_the_systems_certificates_go_with_a_clients_own(server, give, monkeypatch):
    data = server.folder / "data"
    monkeypatch.setenv("SSL_CERT_FILE", str(data / "ca.crt"))
    query = f"sslrootcert=system&sslkey={data}/holder.key&{give(f'sslcert={data}/holder.crt')}"
    await run_a_job(server.url_for("holder", f"sslpassword=a+b&{query}"))
    assert "sslpassword" in await refusal(server.url_for("holder", query))


async def test_the_systems_certificates_go_with_a_revocation_list(server, monkeypatch):
    data = server.folder / "data"
    monkeypatch.setenv("SSL_CERT_FILE", str(data / "ca.crt"))
    url = server.url_for("scram", f"sslrootcert=system&sslcrl={data}/revoked.crl")
    assert "certificate revoked" in await refusal(url)


async def test_the_systems_certificates_can_be_asked_for_anywhere(server, give):
    url = server.url_for("scram", give("sslrootcert=system"))
    assert "certificate verify failed" in await refusal(url)


async def test_another_drivers_spelling_does_not_weaken_sslmode(server):
    query = f"sslmode=verify-full&sslrootcert={server.folder}/data/holder.crt&ssl=false"
    assert "certificate verify failed" in await refusal(server.url_for("scram", query))


async def test_requiressl_requires_tls(server, give):
    # The mode require checks the certificate against a given root, and the default does not.
    query = f"sslrootcert={server.folder}/data/holder.crt&{give('requiressl=1')}"
    assert "certificate verify failed" in await refusal(server.url_for("scram", query))


@pytest.mark.parametrize(
    "option",
    [
        *("gssencmode=require", "require_auth=scram-sha-256", "requirepeer=postgres"),
        *("sslcertmode=require", "sslcrldir=lists", "sslsni=0", "hostaddr=127.0.0.1"),
        *("min_protocol_version=3.2", "channel_binding=require"),
    ],
)
async def test_what_cannot_be_enforced_is_refused(server, give, option):
    error = await refusal(server.url_for("scram", give(option)))
    assert f"cannot enforce {option}" in error
