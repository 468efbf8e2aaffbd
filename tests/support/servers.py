"""Servers that a test may mistreat: a PostgreSQL of its own, and PgBouncer."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.network import with_parts
from tests.support.postgres import HOW_TO_INSTALL, PostgresServer, _run_as, find_binaries, free_port
from tests.support.processes import is_alive
from tests.support.stores import postgres_connection
from tests.support.waiting import until

# One row for each worker that shows that it lives.
PRESENT = (
    "FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


async def sql(url, statement):
    """Run one statement, and give the first value of its answer."""
    async with postgres_connection(url) as connection:
        return await connection.fetchval(statement)


async def has_workers(url, count):
    async def all_are_present():
        return await sql(url, f"SELECT count(DISTINCT (classid, objid)) {PRESENT}") == count

    await until(all_are_present)


class OwnServer(PostgresServer):
    """It also has a Unix socket. Roles but `postgres` need passwords, and `tls` offers TLS."""

    def __init__(self, *, listen=(), tls=False):
        if not find_binaries():
            pytest.skip(f"{HOW_TO_INSTALL}: this test needs a server of its own.")
        if tls and not shutil.which("openssl"):
            pytest.skip("Install openssl: this test needs a certificate.")
        super().__init__(durable=False, listen=listen)
        self.tls = tls

    @property
    def socket_url(self):
        return f"postgresql://postgres@/postgres?host={self.folder}&port={self.port}"

    async def kill(self):
        """SIGKILL all its processes, in such an order that none can say a word."""
        pid_file = self.folder / "data/postmaster.pid"
        leader = pid_file.read_text().split()[0]
        os.kill(int(leader), signal.SIGSTOP)
        children = subprocess.run(["pgrep", "-P", leader], capture_output=True, text=True)
        pids = [*children.stdout.split(), leader]
        for pid in pids:
            os.kill(int(pid), signal.SIGKILL)
        await until(lambda: not any(map(is_alive, pids)))
        for lock_file in (pid_file, self.folder / f".s.PGSQL.{self.port}.lock"):
            lock_file.unlink()  # a zombie would pass for a running server

    def _initialize(self):
        super()._initialize()
        data = self.folder / "data"
        with (data / "postgresql.conf").open("a") as file:
            file.write(f"unix_socket_directories = '{self.folder}'\nssl = {self.tls}\n")
        (data / "pg_hba.conf").write_text(
            "local all all trust\nhost all postgres all trust\nhost all all all scram-sha-256\n"
        )
        if self.tls:
            command = (
                "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 "
                "-subj /CN=localhost -addext subjectAltName=DNS:localhost "
                "-keyout server.key -out server.crt"
            )
            subprocess.run(command.split(), cwd=data, check=True, capture_output=True, **_run_as())


@contextlib.asynccontextmanager
async def pgbouncer(url, mode):
    """Yields the URL that leads to the same database through a pooler."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("Install PgBouncer (apt install pgbouncer).")
    server, port = urlsplit(url), free_port()
    database = server.path[1:]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if owner := _run_as():
            os.chown(folder, owner["user"], owner["group"])
        (folder / "users").write_text(f'"{server.username}" "{unquote(server.password or "")}"\n')
        (folder / "ini").write_text(
            f"[databases]\n{database} = host={server.hostname} port={server.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = {'plain' if server.password else 'trust'}\nauth_file = users\n"
            f"pool_mode = {mode}\n"
        )
        with subprocess.Popen([program, "-q", "ini"], cwd=folder, **owner) as process:
            try:
                await until(is_listening)
                yield with_parts(url, host="127.0.0.1", port=port, query="")
            finally:
                process.kill()
