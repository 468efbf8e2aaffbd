"""Throw-away stores on this machine. Each context manager yields a path or a URL."""

import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager

from benchmarks.relay import Relay
from tests.support.postgres import PostgresServer, free_port


class Stores(ExitStack):
    """Hands out empty stores. Its PostgreSQL server starts on first use."""

    _postgres: PostgresServer | None = None

    def new(self, kind: str):
        return {
            "sqlite": _sqlite,
            "postgres": self._database,
            "postgres-distant": self._distant_database,
            "redis": lambda: _redis("--appendonly", "yes", "--appendfsync", "always"),
            "redis-volatile": lambda: _redis("--appendonly", "no"),
        }[kind]()

    @contextmanager
    def _distant_database(self):
        with self._database() as url, Relay(url) as relay:
            yield relay.url

    @contextmanager
    def _database(self):
        if self._postgres is None:
            self._postgres = self.enter_context(PostgresServer())
        server = self._postgres
        url = server.new_database()
        try:
            yield url
        finally:
            # Left in place, it would be vacuumed and checkpointed during the next measurement.
            drop = [server.binaries / "dropdb", "--force", f"--maintenance-db={server.url()}"]
            subprocess.run([*drop, url.rpartition("/")[2]], check=True)


@contextmanager
def _sqlite():
    with tempfile.TemporaryDirectory(prefix="asyncq-bench-") as folder:
        yield f"{folder}/jobs.db"


@contextmanager
def _redis(*options: str):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
    with (
        tempfile.TemporaryDirectory(prefix="asyncq-bench-") as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            while not _accepts(port):
                if server.poll() is not None:
                    raise RuntimeError(f"redis-server exited with {server.returncode}.")
                time.sleep(0.01)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
