"""A streaming standby of a throw-away PostgreSQL server."""

import os

from tests.support.postgres import PostgresServer, _run_as


class Standby(PostgresServer):
    """Copies a running `primary` on entering its `with` block, and follows it from then on."""

    def __init__(self, primary: PostgresServer) -> None:
        super().__init__(primary.durable, listen=primary.listen, binaries=primary.binaries)
        self.primary = primary

    def promote(self) -> None:
        """Stop following, and wait until the server takes writes."""
        self._run("pg_ctl", "promote", "--wait", "--pgdata=data")

    def _initialize(self) -> None:
        if owner := _run_as():
            os.chown(self.folder, owner["user"], owner["group"])
        with (self.primary.folder / "data/pg_hba.conf").open("a") as file:
            file.write("host replication postgres 127.0.0.1/32 trust\n")
        self.primary._run("pg_ctl", "reload", "--pgdata=data")
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        self._run("pg_basebackup", "--pgdata=data", f"--dbname={self.primary.url()}", *options)
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nunix_socket_directories = ''\n")
