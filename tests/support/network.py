"""Faults between a client and its server: a proxy that misbehaves, and a firewall."""

import asyncio
import contextlib
import ctypes
import os
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest

CLAIM = b"attempts = attempts + 1"  # sent with a connection's first claim
_READY = b"Z\0\0\0\5I"  # from the server, when it is in no transaction
_WHOLE_TRANSACTIONS = (b"EXECUTE asyncq_step", b'[[],[[["')  # a call, and an appended job
_NEW_NETWORK = 0x40000000


def with_parts(url, *, user=None, host=None, port=None, query=None):
    """`url` with some of its parts replaced. `user` may end in `:password`."""
    parts = urlsplit(url)
    user = user or parts.netloc.rpartition("@")[0]
    netloc = f"{user}@{host or parts.hostname}:{port or parts.port or 5432}"
    return parts._replace(netloc=netloc, query=parts.query if query is None else query).geturl()


class Proxy:
    """Passes TCP on to the server at `url`, for clients that use `proxy.url`."""

    def __init__(self, url):
        self._target = url
        self._links = {}  # a client's writer, and that towards the server
        self._serving = set()
        self._mute = False
        self._trap = self._stall = self._held = None
        self._port = 0

    async def __aenter__(self):
        await self.open()
        self.url = with_parts(self._target, host="127.0.0.1", port=self._port)
        self.url += "&sslmode=disable" if "?" in self.url else "?sslmode=disable"
        return self

    async def __aexit__(self, *_):
        self.close()
        await asyncio.gather(*self._serving)

    async def open(self):
        self._mute = False
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self._port)
        self._port = self._server.sockets[0].getsockname()[1]

    def close(self):
        """End every connection, and refuse new ones."""
        self._server.close()
        for client, server in self._links.items():
            client.close()
            server.close()

    def mute(self):
        """Let the server see every connection end, while the clients hear nothing at all."""
        self._mute = True
        for server in self._links.values():
            server.close()

    def break_at_commit(self, *, delivered, containing=b"", then=None):
        """End the connection that next commits, with or without passing its COMMIT on.

        Only a transaction that has sent the bytes `containing` counts. The returned future is
        done once it has happened, and `then` is called at that moment.
        """
        self._trap = delivered, containing, then, asyncio.get_running_loop().create_future()
        return self._trap[-1]

    def stall_after(self, size):
        """Stall after that many more bytes. Gives a future for that, and an event to end it."""
        self._stall = [size, asyncio.get_running_loop().create_future(), asyncio.Event()]
        return self._stall[1:]

    def hold_back_commit(self):
        """End the client's side at the next commit. The function delivers that commit after all."""
        self._held = release, delivered = asyncio.Event(), asyncio.Event()

        async def deliver():
            release.set()
            await delivered.wait()

        return deliver

    async def _serve(self, from_client, client):
        self._serving.add(asyncio.current_task())
        target = urlsplit(self._target)
        with contextlib.closing(client), contextlib.suppress(OSError):
            from_server, server = await asyncio.open_connection(target.hostname, target.port)
            self._links[client] = server
            answers = asyncio.create_task(self._answer(from_server, client))
            try:
                if self._server.is_serving():
                    await self._forward(from_client, client, server, from_server, answers)
            finally:
                del self._links[client]
                server.close()
                await asyncio.wait([answers])

    async def _answer(self, from_server, client):
        with contextlib.suppress(OSError):
            while data := await from_server.read(65536):
                if not client.is_closing():
                    client.write(data)
        if not self._mute:
            client.close()

    async def _forward(self, from_client, client, server, from_server, answers):
        transaction = b""
        while data := await from_client.read(65536):
            is_call = any(sign in data for sign in _WHOLE_TRANSACTIONS)
            transaction = data if is_call or b"BEGIN" in data else transaction + data
            commits = is_call or data.endswith(b"COMMIT\0")
            if stall := self._stall:
                stall[0] -= len(data)
                if stall[0] < 0:
                    self._stall = None
                    stall[1].set_result(None)
                    await stall[2].wait()
            if self._held and commits:
                (release, done), self._held = self._held, None
                answers.cancel()
                client.close()
                await release.wait()
                server.write(data)
                await from_server.readuntil(_READY)
                return done.set()
            if self._trap and commits and self._trap[1] in transaction:
                (delivered, _, then, sprung), self._trap = self._trap, None
                answers.cancel()
                await asyncio.wait([answers])
                if delivered:
                    server.write(data)
                    await from_server.readuntil(_READY)
                if then:
                    then()
                return sprung.set_result(None)
            if not (self._mute or server.is_closing()):
                server.write(data)


@contextlib.contextmanager
def own_network():
    """Move this thread, and all that it starts, into a new network with nothing but loopback.

    Yields a function that adds an nftables rule there, or without a rule removes them all.
    """
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("A partition needs Linux, with iproute2 and nftables installed.")
    libc = ctypes.CDLL(None, use_errno=True)

    def firewall(rule=None):
        command = f"add rule ip test input {rule}" if rule else "flush chain ip test input"
        subprocess.run(["nft", command], check=True)

    with open("/proc/thread-self/ns/net") as original:
        # Going back takes more privilege than leaving, so try that first.
        if libc.setns(original.fileno(), _NEW_NETWORK) or libc.unshare(_NEW_NETWORK):
            why = os.strerror(ctypes.get_errno())
            pytest.skip(f"A partition needs a network namespace; run as root ({why}).")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            chain = "add chain ip test input { type filter hook input priority 0; }"
            subprocess.run(["nft", f"add table ip test; {chain}"], check=True)
            yield firewall
        finally:
            assert libc.setns(original.fileno(), _NEW_NETWORK) == 0
