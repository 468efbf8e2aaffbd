"""A throw-away PostgreSQL server, made from the binaries that are installed on this machine."""

import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

HOW_TO_INSTALL = "Install PostgreSQL (apt install postgresql, or brew install postgresql)"


def find_binaries() -> Path | None:
    """The folder that holds the server's programs, or None if they are not installed."""
    return next((folder for folder in _candidates() if (folder / "postgres").exists()), None)


def find_version(least: int) -> Path | None:
    """As `find_binaries`, for a major version of at least `least`."""
    for folder in (*_candidates(), Path(os.environ.get("ASYNCQ_TEST_NEW_POSTGRES", ""), "bin")):
        if (folder / "postgres").exists():
            version = subprocess.check_output([folder / "postgres", "--version"], text=True)
            if int(re.findall(r"\d+", version)[0]) >= least:
                return folder
    return None


def _candidates() -> Iterator[Path]:
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    if pg_config := shutil.which("pg_config"):
        answer = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True)
        if answer.returncode == 0:
            yield Path(answer.stdout.strip())
    yield from sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _run_as() -> dict[str, Any]:
    """Options for subprocess that drop root, which PostgreSQL refuses to run as."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class PostgresServer:
    """Runs a server on loopback for the length of a `with` block, then deletes its files.

    `durable=False` turns fsync off. `listen` names further local addresses to listen on; clients
    on their subnets are trusted. The superuser is `postgres`, and needs no password.
    """

    def __init__(
        self, durable: bool = True, *, listen: Iterable[str] = (), binaries: Path | None = None
    ) -> None:
        binaries = binaries or find_binaries()
        if binaries is None:
            raise FileNotFoundError(f"No PostgreSQL server binaries were found. {HOW_TO_INSTALL}.")
        self.binaries = binaries
        self.durable = durable
        self.listen = list(listen)
        self.port = free_port()

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="asyncq-postgres-"))
        try:
            self._initialize()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop("immediate")
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self) -> str:
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        """Create an empty database and return its URL."""
        name = f"test_{uuid.uuid4().hex}"
        self._run("createdb", f"--maintenance-db={self.url()}", name)
        return self.url(name)

    def start(self) -> None:
        """Start the server, on the same port and files as before, and wait until it answers."""
        self._run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log")

    def stop(self, mode: Literal["smart", "fast", "immediate"] = "fast") -> None:
        """Stop the server if it runs. To the data, `immediate` is the same as a crash."""
        if (self.folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--pgdata=data", f"--mode={mode}")

    def _initialize(self) -> None:
        if owner := _run_as():
            os.chown(self.folder, owner["user"], owner["group"])
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        self._run("initdb", "--pgdata=data", "--no-sync", *options)
        settings = {
            "port": self.port,
            "listen_addresses": ",".join(["127.0.0.1", *self.listen]),
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if self.durable else "off",
            "full_page_writes": "on" if self.durable else "off",
        }
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        if self.listen:
            with (self.folder / "data/pg_hba.conf").open("a") as file:
                file.write("host all all samenet trust\n")

    def _run(self, program: str, *arguments: str) -> None:
        # PGHOST and its kin would point these programs at some other server.
        environment = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        done = subprocess.run(
            [self.binaries / program, *arguments],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **_run_as(),
        )
        if done.returncode != 0:
            raise RuntimeError(f"{program} failed:\n{done.stderr}\n{self.log[-2000:]}")
